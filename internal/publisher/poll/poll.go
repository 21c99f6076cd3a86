// Package poll adds what only a daemon's REST and JMX endpoints know to what its log says.
//
// The log leads: a poller is told the log's events, and asks about what they name. Every event that
// it emits has the time of the fact and an id made from its payload, so asking twice changes nothing.
package poll

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"log/slog"
	"sync"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/platform/retry"
	"github.com/yarntrail/yarntrail/internal/yarn/yarnrest"
)

// Status is what a poller knows of its daemon.
type Status struct {
	// Node is the NodeManager's id, or "" until it has answered.
	Node string
	// Active is whether the ResourceManager is the active one, or nil while that is unknown.
	Active *bool
	// Err is why REST fails now, or nil if it works.
	Err error
	// Hidden says that the ResourceManager hides apps from this caller, or is nil.
	Hidden error
}

const (
	// FreshFor is the age up to which a log event is worth a request of its own.
	FreshFor = 2 * time.Minute
	// beat is the pause between looks at something that is expected to change.
	beat = time.Second
	// checkEvery is how often a daemon that answers is asked about itself.
	checkEvery = 5 * time.Second
)

// isFresh also turns down the far future, which is what a wrong time zone makes of old lines.
func isFresh(at time.Time) bool { return time.Since(at).Abs() < FreshFor }

// outlet makes events and hands them on, one call at a time.
type outlet struct {
	source events.Source
	mu     sync.Mutex
	emit   func(...events.Event)
}

func (o *outlet) event(kind events.Type, subject fmt.Stringer, topic string, at time.Time, data events.Payload) events.Event {
	return Answer(o.source, kind, subject.String(), topic, at, data)
}

// Answer ends the id with a hash of the time and payload, because a daemon can answer differently when asked again.
func Answer(source events.Source, kind events.Type, subject, topic string, at time.Time, data events.Payload) events.Event {
	hash := fnv.New32a()
	_ = json.NewEncoder(hash).Encode(data) // a payload that cannot be encoded is refused when it is sent
	_, _ = fmt.Fprint(hash, at.UnixMilli())
	return events.New(source, kind, subject, fmt.Sprintf("%s/%08x", topic, hash.Sum32()), at, data)
}

func (o *outlet) send(batch ...events.Event) {
	if len(batch) == 0 {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.emit(batch...)
}

// health remembers whether an endpoint's last request failed, and logs each change.
type health struct {
	endpoint  string
	log       *slog.Logger
	onFailure func()
	mu        sync.Mutex
	err       error
}

func (h *health) note(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		h.onFailure()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case err != nil && h.err == nil:
		h.log.Warn("requests fail; the log is still followed", "endpoint", h.endpoint, "error", err)
	case err == nil && h.err != nil:
		h.log.Info("requests work again", "endpoint", h.endpoint)
	}
	h.err = err
}

// judge notes the result of a request about one entity, and says what becomes of its task.
func (h *health) judge(ctx context.Context, err error) result {
	if errors.Is(err, yarnrest.ErrNotFound) {
		return done
	}
	h.note(ctx, err)
	switch {
	case err == nil:
		return done
	case errors.Is(err, yarnrest.ErrDenied):
		return dropped
	}
	return again
}

func (h *health) current() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.err
}

// repeat calls step until ctx ends. Each call returns the pause before the next.
func repeat(ctx context.Context, step func(context.Context) time.Duration) {
	for ctx.Err() == nil {
		retry.Sleep(ctx, step(ctx))
	}
}
