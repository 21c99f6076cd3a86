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
	apps  piecewise.Changes
	nodes set[history.NodeRef]
	// broken are the clusters with a new fact about a break, which can change any node and any open app.
	broken set[string]
}

type set[T comparable] map[T]struct{}

func (s set[T]) add(member T) { s[member] = struct{}{} }

// NewWork returns none.
func NewWork() *Work {
	return &Work{apps: piecewise.Changes{}, nodes: set[history.NodeRef]{}, broken: set[string]{}}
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

// Size is the number of apps, nodes and clusters in it.
func (w *Work) Size() int { return len(w.apps) + len(w.nodes) + len(w.broken) }

// Merge takes in other work, which must not be used afterwards.
func (w *Work) Merge(other *Work) {
	w.apps.Merge(other.apps)
	for node := range other.nodes {
		w.nodes.add(node)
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
			case kind == events.NodeRegistered || kind == events.NodeChanged:
				work.nodes.add(history.NodeRef{Cluster: cluster, ID: strings.Clone(e.Subject)})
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
