package publisher

import (
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
)

// holds says how long a line that changes a held-back event can still come. Flush's other events
// stand in for lines that a live daemon has yet to write, so they are never sent.
var holds = map[events.Type]time.Duration{
	events.ContainerAllocated: rmlog.PlacementDelay + pollInterval,
	events.ContainerFinished:  rmlog.RemovalDelay,
}

// heldEvents sends early what the tracker holds until its next line. It flushes a copy, so
// that the tracker states the same facts later, under the same ids, however the log was timed.
type heldEvents struct {
	pace    pace
	changed bool
	waiting []heldEvent
}

type heldEvent struct {
	event events.Event
	since time.Time
	sent  bool
}

// due returns the events whose time has come. Call it only at the end of the log.
func (h *heldEvents) due(config Config, r *reader) (due []events.Event, err error) {
	if h.changed && h.pace.isDue() {
		h.pace.run(func() { err = h.refresh(config, r) })
	}
	if h.changed { // the newest lines may have changed them
		return nil, err
	}
	for i, held := range h.waiting {
		if !held.sent && time.Since(held.since) >= holds[held.event.Type] {
			h.waiting[i].sent = true
			due = append(due, held.event)
		}
	}
	return due, err
}

func (h *heldEvents) refresh(config Config, r *reader) error {
	before := map[string]heldEvent{}
	for _, held := range h.waiting {
		before[held.event.ID] = held
	}
	h.changed, h.waiting = false, nil
	if rm, ok := r.trackerState.(*rmlog.State); !ok || config.Containers == rmlog.Edge && len(rm.UnexplainedKills) == 0 {
		return nil
	}
	now, err := r.snapshot()
	if err != nil {
		return err
	}
	twin, _, err := config.newTracker(now.Tracker)
	if err != nil {
		return err
	}
	for _, e := range twin.Flush() {
		if _, early := holds[e.Type]; early {
			held, known := before[e.ID]
			if held.event = e; !known {
				held.since = time.Now()
			}
			h.waiting = append(h.waiting, held)
		}
	}
	return nil
}

func (h *heldEvents) allSent() bool {
	for _, held := range h.waiting {
		if !held.sent {
			return false
		}
	}
	return !h.changed
}

// pace spaces out a task whose cost grows with the cluster, so that it takes a twentieth of the time at most.
type pace struct {
	interval time.Duration
	next     time.Time
}

func (p *pace) isDue() bool { return !time.Now().Before(p.next) }

func (p *pace) run(task func()) {
	const restPerWork = 20
	start := time.Now()
	task()
	p.next = time.Now().Add(max(p.interval, restPerWork*time.Since(start)))
}
