package collector

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

// stallLimit is how long an insert may go unanswered before the collector counts as stuck.
const stallLimit = 30 * time.Second

// health follows the collector's progress, of which the group's heartbeats say nothing.
type health struct {
	mutex          sync.Mutex
	member         bool
	failures       map[*outage]error
	insertingSince time.Time
}

// Ready returns nil while the collector is in its group and neither reads nor inserts are failing.
func (c *Collector) Ready() error {
	h := &c.health
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for o, err := range h.failures {
		return fmt.Errorf("cannot %s: %w", o.task, err)
	}
	if !h.member {
		return errors.New("not in the consumer group")
	}
	if waited := time.Since(h.insertingSince); !h.insertingSince.IsZero() && waited > stallLimit {
		return fmt.Errorf("ClickHouse has not answered an insert for %s", waited.Round(time.Second))
	}
	return nil
}

// setMember also forgets the failures, whose tasks end with a generation.
func (h *health) setMember(member bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.member, h.failures = member, nil
}

func (h *health) setInsertingSince(start time.Time) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.insertingSince = start
}

func (h *health) report(o *outage, err error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if err == nil {
		delete(h.failures, o)
		return
	}
	if h.failures == nil {
		h.failures = map[*outage]error{}
	}
	h.failures[o] = err
}
