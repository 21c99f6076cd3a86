package fold

import (
	"slices"
	"strconv"
	"time"

	"github.com/go-faster/city"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
)

// BreakTypes are the types of event for which BreakOf can have a result.
var BreakTypes = []events.Type{events.RMActivated, events.AppRecovered, events.GapFound, history.KeptRecovery}

// BreakOf returns what an event says about a break in the record of its cluster's RMs.
func BreakOf(e *history.Input) (history.Break, bool) {
	b := history.Break{Cluster: e.App.Cluster, At: instant(e.Time)}
	if witness, _ := history.WitnessOf(e.Source); witness != history.RM {
		return b, false
	}
	switch e.Type {
	case events.RMActivated:
		b.Kind, b.Number = history.BreakActivated, uint64(payloadOf[events.Activation](e.Data).RecoveredApps)
		return b, true
	case events.AppRecovered:
		b.Kind, b.At, b.Number = history.BreakRecovered, instant(payloadOf[events.App](e.Data).ActivatedAt), city.CH64([]byte(e.Subject))
		return b, !b.At.IsZero()
	case history.KeptRecovery:
		hash, err := strconv.ParseUint(e.ID, 10, 64)
		b.Kind, b.Number = history.BreakRecovered, hash
		return b, err == nil
	case events.GapFound:
		gap := payloadOf[events.Gap](e.Data)
		if b.Kind = history.BreakLogLost; !gap.Until.IsZero() {
			b.At = instant(gap.Until)
		}
		return b, gap.Kind == events.GapLogLost
	default:
		return b, false
	}
}

// Breaks are the instants at which the record of one cluster's RMs breaks. The zero value has none.
type Breaks struct {
	activations, gapEnds []time.Time // oldest first
	// Inputs is the number of facts behind them.
	Inputs uint64
}

// BreaksOf returns each cluster's breaks. An activation counts only once all its recoveries have arrived,
// which may take other partitions a while. Until then, the apps that it recovered would read as abandoned.
func BreaksOf(tallies []history.BreakTally) map[string]Breaks {
	type activation struct {
		cluster string
		at      int64
	}
	recoveries := map[activation]uint64{}
	for _, t := range tallies {
		if t.Kind == history.BreakRecovered {
			recoveries[activation{t.Cluster, t.At.UnixMilli()}] = t.Count
		}
	}
	byCluster := map[string]Breaks{}
	for _, t := range slices.SortedFunc(slices.Values(tallies), func(a, b history.BreakTally) int { return a.At.Compare(b.At) }) {
		b := byCluster[t.Cluster]
		switch b.Inputs += t.Count; {
		case t.Kind == history.BreakLogLost:
			b.gapEnds = append(b.gapEnds, t.At)
		case t.Kind == history.BreakActivated && recoveries[activation{t.Cluster, t.At.UnixMilli()}] >= t.Largest:
			b.activations = append(b.activations, t.At)
		}
		byCluster[t.Cluster] = b
	}
	return byCluster
}

// activationAfter returns when an RM next became active, if one did.
func (b Breaks) activationAfter(t time.Time) time.Time { return firstAfter(b.activations, t) }

func (b Breaks) activatedSince(t time.Time) bool { return !b.activationAfter(t).IsZero() }

func firstAfter(instants []time.Time, t time.Time) time.Time {
	if i := slices.IndexFunc(instants, t.Before); i >= 0 {
		return instants[i]
	}
	return time.Time{}
}
