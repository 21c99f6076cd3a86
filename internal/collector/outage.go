package collector

import (
	"context"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	firstRetryWait = 100 * time.Millisecond
	maxRetryWait   = 3 * time.Second
	// quietPeriod keeps the blips of a new topic or a leader election out of the log.
	quietPeriod    = 2 * time.Second
	repeatInterval = 30 * time.Second
)

// outage retries one task and logs its failures sparingly.
type outage struct {
	log             *slog.Logger
	task            string
	health          *health // nil if the task does not decide readiness
	since, loggedAt time.Time
}

// retry tries at least once, and until ctx is cancelled. It returns the last try's error.
func (o *outage) retry(ctx context.Context, try func() error) (err error) {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.MaxInterval = firstRetryWait, maxRetryWait
	for {
		if err = try(); err == nil {
			o.end()
			return nil
		}
		if o.since.IsZero() {
			waits.Reset()
		}
		o.note(ctx, err)
		select {
		case <-ctx.Done():
			return err
		case <-time.After(waits.NextBackOff()):
		}
	}
}

func (o *outage) note(ctx context.Context, err error) {
	if o.since.IsZero() {
		o.since = time.Now()
	}
	if o.health != nil && ctx.Err() == nil {
		o.health.report(o, err)
	}
	if lasted := time.Since(o.since); ctx.Err() == nil && lasted >= quietPeriod && time.Since(o.loggedAt) >= repeatInterval {
		o.loggedAt = time.Now()
		o.log.Warn("cannot "+o.task+"; retrying", "for", lasted.Round(time.Second), "error", err)
	}
}

func (o *outage) end() {
	if o.health != nil && !o.since.IsZero() {
		o.health.report(o, nil)
	}
	if !o.loggedAt.IsZero() {
		o.log.Info("can "+o.task+" again", "after", time.Since(o.since).Round(time.Second))
	}
	o.since, o.loggedAt = time.Time{}, time.Time{}
}
