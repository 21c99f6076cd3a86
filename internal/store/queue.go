package store

import (
	"context"
	"time"
)

// maxWaitingReads bounds the memory and the delay of a queue that only grows.
const maxWaitingReads = 1000

// queue lets as many reads run as there are connections, and has the others wait their turn.
type queue struct {
	running, present chan struct{}
	patience         time.Duration
}

func newQueue(running, waiting int, patience time.Duration) *queue {
	return &queue{running: make(chan struct{}, running), present: make(chan struct{}, running+waiting), patience: patience}
}

// enter returns once the read may run. Unless it fails, leave must follow.
func (q *queue) enter(ctx context.Context) error {
	select {
	case q.present <- struct{}{}:
	default:
		return ErrBusy
	}
	select {
	case q.running <- struct{}{}:
		return nil
	case <-time.After(q.patience):
		<-q.present
		return ErrBusy
	case <-ctx.Done():
		<-q.present
		return readError(ctx.Err())
	}
}

func (q *queue) leave() {
	<-q.running
	<-q.present
}
