package publisher

import (
	"context"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/platform/retry"
)

// scoutDelay is how long Kafka may hold up the log before a scout is sent ahead.
const scoutDelay = time.Second

// scout is a second reading of the log, which sends nothing. It keeps the poller informed while
// the first waits for Kafka and catches up, because a daemon soon forgets what the poller asks for.
type scout struct {
	cancel context.CancelFunc
	done   chan struct{}
}

func startScout(ctx context.Context, config Config, ahead *reader, notice func([]events.Event)) (*scout, error) {
	from, err := ahead.snapshot()
	if err != nil {
		return nil, err
	}
	r, err := newReader(config, ahead.zone, from)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	s := &scout{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(s.done)
		defer r.close()
		for ctx.Err() == nil {
			step, err := r.read() // the first reading reports errors and gaps when it gets here
			if len(step.events) > 0 {
				notice(append(step.hints, step.events...))
			}
			if err != nil || step.isIdle() {
				retry.Sleep(ctx, pollInterval)
			}
		}
	}()
	return s, nil
}

func (s *scout) stop() {
	s.cancel()
	<-s.done
}
