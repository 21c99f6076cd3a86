package folder

import (
	"context"
	"slices"
	"strings"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/history/fold"
	"github.com/yarntrail/yarntrail/internal/history/piecewise"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/store/write"
)

// Work is what stored events have left to fold.
type Work struct {
	apps piecewise.Changes
	// appless are nodes, and the places of gaps.
	appless set[subject]
	// broken are the clusters with a new fact about a break, which can change any node and any open app.
	broken set[string]
	// heartbeats wait for the fold only because an insert of few costs as much as one of many.
	heartbeats []write.Event
}

type subject struct{ cluster, id string }

type set[T comparable] map[T]struct{}

func (s set[T]) add(member T) { s[member] = struct{}{} }

// NewWork returns none.
func NewWork() *Work {
	return &Work{apps: piecewise.Changes{}, appless: set[subject]{}, broken: set[string]{}}
}

func wholeApps(apps []history.AppRef) *Work {
	work := NewWork()
	work.addWhole(apps)
	return work
}

func (w *Work) addWhole(apps []history.AppRef) {
	for _, app := range apps {
		w.apps.Of(app).Whole = true
	}
}

// Size is the number of apps, other subjects, clusters and heartbeats in it.
func (w *Work) Size() int { return len(w.apps) + len(w.appless) + len(w.broken) + len(w.heartbeats) }

// Merge takes in other work, which must not be used afterwards.
func (w *Work) Merge(other *Work) {
	w.apps.Merge(other.apps)
	w.heartbeats = append(w.heartbeats, other.heartbeats...)
	for s := range other.appless {
		w.appless.add(s)
	}
	for cluster := range other.broken {
		w.broken.add(cluster)
	}
}

// Append stores a batch, and adds what it leaves to fold to some work. After an error some of it may be stored: append it again.
func Append(ctx context.Context, s *store.Store, batch *write.Batch, work *Work) error {
	if err := write.Events(ctx, s, batch); err != nil {
		return err
	}
	work.heartbeats = append(work.heartbeats, batch.Heartbeats()...)
	var breaks []history.Break
	for _, group := range batch.Groups() {
		// The text of an event lies in its Kafka record, which must not stay in memory for the sake of a name.
		cluster := strings.Clone(group.Cluster)
		var change *piecewise.Change
		if group.AppID != "" {
			change = work.apps.Of(history.AppRef{Cluster: cluster, ID: group.AppID})
		}
		for _, e := range group.Events {
			switch kind := events.Type(e.Type); {
			case change != nil:
				change.Note(kind, e.Place)
			case slices.Contains(piecewise.ApplessTypes, kind):
				work.appless.add(subject{cluster, strings.Clone(e.Subject)})
			}
			if b, breaksRecord := breakOf(cluster, e.Event); breaksRecord {
				breaks = append(breaks, b)
				work.broken.add(cluster)
			}
		}
	}
	// Not before the events, or an app would read as abandoned until its app.recovered is in the log.
	return write.Breaks(ctx, s, breaks)
}

func breakOf(cluster string, e *write.Event) (history.Break, bool) {
	if !slices.Contains(fold.BreakTypes, events.Type(e.Type)) {
		return history.Break{}, false
	}
	input := history.Input{Source: e.Source, ID: e.ID, Type: events.Type(e.Type), Subject: e.Subject, Time: e.Time, Data: e.Data}
	input.App.Cluster = cluster
	return fold.BreakOf(&input)
}
