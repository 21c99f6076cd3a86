package collector

import (
	"context"
	"log/slog"
	"time"

	"github.com/yarntrail/yarntrail/internal/platform/retry"
	"github.com/yarntrail/yarntrail/internal/store"
)

const (
	maxRetryWait = 3 * time.Second
	// quietPeriod keeps the blips of a new topic or a leader election out of the log.
	quietPeriod    = 2 * time.Second
	repeatInterval = 30 * time.Second
)

// outage retries one task and logs its failures sparingly.
type outage struct {
	collector *Collector
	log       *slog.Logger
	// step is empty for a task that is no part of collecting, and so of neither the metrics nor readiness.
	step step
	task string
	// hopeless, if set, ends the retries.
	hopeless        func(error) bool
	maxWait         time.Duration
	since, loggedAt time.Time
}

func (c *Collector) newOutage(s step, task string) *outage {
	return &outage{collector: c, log: c.config.Log, step: s, task: task, maxWait: maxRetryWait}
}

// retry tries at least once, and until ctx is cancelled. It returns the last try's error.
func (o *outage) retry(ctx context.Context, try func() error) (err error) {
	retry.Until(ctx, o.maxWait, func() retry.Next {
		if err = try(); err == nil {
			o.end()
		}
		if err == nil || o.hopeless != nil && o.hopeless(err) {
			return retry.Stop
		}
		begins := o.since.IsZero()
		if o.note(ctx, err); begins {
			return retry.Soon
		}
		return retry.Later
	})
	return err
}

func (o *outage) note(ctx context.Context, err error) {
	if o.since.IsZero() {
		o.since = time.Now()
	}
	err = store.WithCause(err)
	if o.step != "" && ctx.Err() == nil {
		o.collector.health.report(o, err)
		o.collector.metrics.countError(ctx, o.step)
	}
	if lasted := time.Since(o.since); ctx.Err() == nil && lasted >= quietPeriod && time.Since(o.loggedAt) >= repeatInterval {
		o.loggedAt = time.Now()
		o.log.Warn("cannot "+o.task+"; retrying", "for", lasted.Round(time.Second), "error", err)
	}
}

func (o *outage) end() {
	if o.step != "" && !o.since.IsZero() {
		o.collector.health.report(o, nil)
	}
	if !o.loggedAt.IsZero() {
		o.log.Info("can "+o.task+" again", "after", time.Since(o.since).Round(time.Second))
	}
	o.since, o.loggedAt = time.Time{}, time.Time{}
}
