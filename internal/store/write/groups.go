package write

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
)

// Group is the events of one app in one cluster, or those about no app.
type Group struct {
	AppID, Cluster string
	Events         []PlacedEvent
}

// PlacedEvent is an event whose subject has been parsed.
type PlacedEvent struct {
	*Event

	Place history.Place
}

// Groups returns the events that go to the event log, which heartbeats do not, in the order of its key.
func (b *Batch) Groups() []*Group {
	if b.groups != nil {
		return b.groups
	}
	type key struct {
		app     events.AppID
		inApp   bool
		cluster string
	}
	byKey := map[key]*Group{}
	for _, e := range b.events {
		place := history.PlaceOf(e.Subject)
		k := key{app: place.App, inApp: place.InApp}
		k.cluster, _ = events.Source(e.Source).Cluster()
		group := byKey[k]
		if group == nil {
			group = &Group{Cluster: k.cluster}
			if byKey[k] = group; k.inApp {
				group.AppID = k.app.String()
			}
		}
		group.Events = append(group.Events, PlacedEvent{e, place})
	}
	b.groups = slices.SortedFunc(maps.Values(byKey), func(a, b *Group) int {
		return cmp.Or(len(a.AppID)-len(b.AppID), strings.Compare(a.AppID, b.AppID), strings.Compare(a.Cluster, b.Cluster))
	})
	return b.groups
}
