package write

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/store"
)

// Heartbeats has the latest of each publisher, as the table will. Its zero value is empty.
type Heartbeats struct{ latest map[publisher]heartbeat }

type publisher struct{ source, host, log string }

type heartbeat struct {
	Cluster string         `column:"cluster"`
	Origin  history.Daemon `column:"origin"`
	Host    string         `column:"host"`
	Time    time.Time      `column:"time"`
	Data    string         `column:"data"`
}

// add copies an event's text, which would keep a whole fetch in memory.
func (h *Heartbeats) add(e Event) {
	from := publisher{strings.Clone(e.Source), strings.Clone(e.Subject), logOf(e.Data)}
	beat := heartbeat{Host: from.host, Time: e.Time, Data: strings.Clone(e.Data)}
	beat.Cluster, _ = events.Source(from.source).Cluster()
	beat.Origin, _ = history.WitnessOf(from.source)
	h.keep(from, beat)
}

// logOf reads a valid payload only as far as it must, and the publishers put the log first.
func logOf(payload string) string {
	fields, log := jx.DecodeStr(payload), ""
	members, err := fields.ObjIter()
	for err == nil && members.Next() {
		if string(members.Key()) == "log" {
			log, _ = fields.Str()
			break
		}
		err = fields.Skip()
	}
	return log
}

func (h *Heartbeats) keep(from publisher, beat heartbeat) {
	if h.latest == nil {
		h.latest = map[publisher]heartbeat{}
	}
	if !beat.Time.Before(h.latest[from].Time) {
		h.latest[from] = beat
	}
}

// Merge takes in others.
func (h *Heartbeats) Merge(others Heartbeats) {
	for from, beat := range others.latest {
		h.keep(from, beat)
	}
}

// Len returns the number of publishers.
func (h *Heartbeats) Len() int { return len(h.latest) }

// Clusters returns the cluster of each publisher.
func (h *Heartbeats) Clusters() (names []string) {
	for _, beat := range h.latest {
		names = append(names, beat.Cluster)
	}
	return names
}

// Store inserts them.
func (h *Heartbeats) Store(ctx context.Context, s *store.Store) error {
	return insertRecords(ctx, s, "heartbeats", slices.Collect(maps.Values(h.latest)))
}
