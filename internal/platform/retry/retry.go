// Package retry waits out the outage of a server.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const firstPause = 100 * time.Millisecond

// Next is what a try asks for.
type Next int

const (
	// Stop follows a success, or a failure that waiting cannot mend.
	Stop Next = iota
	// Later asks for a longer pause than the last.
	Later
	// Soon begins a new outage, whose pauses are short again.
	Soon
)

// Until calls try at least once, and again until it says Stop or ctx ends.
func Until(ctx context.Context, longestPause time.Duration, try func() Next) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = firstPause, longestPause
	for next := try(); next != Stop; next = try() {
		if next == Soon {
			pauses.Reset()
		}
		if !Sleep(ctx, pauses.NextBackOff()) {
			return
		}
	}
}

// Sleep reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
