package publisher

import (
	"context"
	"slices"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/platform/retry"
	"github.com/yarntrail/yarntrail/internal/publisher/follow"
)

const (
	pollInterval = 100 * time.Millisecond
	saveInterval = time.Second
	heldInterval = 250 * time.Millisecond
)

// relay carries the log's events to Kafka, one batch at a time.
type relay struct {
	*Publisher

	reader *reader
	scout  *scout
	held   heldEvents
	saving pace
	crash  crashWatch

	acknowledged progress
	saved        follow.Position
	warnedAt     time.Time
	stall        stallWatch
	// spanSent is how far the last event about the open span reached, and grewAt when the log last went further.
	spanSent, grewAt time.Time
}

// run goes on until stop ends, and then until it has sent what the log held, or ctx ends too.
func (r *relay) run(ctx, stop context.Context) {
	defer r.recallScout()
	for draining := false; ; {
		if stop.Err() != nil && !draining {
			draining = true
			r.reader.follower.MarkEnd()
		}
		step, err := r.reader.read()
		r.status.report(logProblem, err)
		if r.publish(ctx, step, draining) != nil {
			return // the reader is past what Kafka has, so its state must not be saved
		}
		caughtUp := r.reader.follower.CaughtUp()
		if ctx.Err() != nil || draining && (caughtUp || err != nil) {
			r.save()
			return
		}
		if r.saving.isDue() {
			r.save()
		}
		if step.AtEnd {
			r.recallScout()
		}
		if caughtUp && r.held.allSent() {
			r.markCaughtUp()
		}
		if err != nil || step.isIdle() {
			retry.Sleep(ctx, pollInterval)
		}
	}
}

func (r *relay) publish(ctx context.Context, step step, draining bool) error {
	step.Gaps = append(r.checkStall(step), step.Gaps...)
	batch := slices.Concat(step.events, r.unstartedIfCrashed(step))
	r.held.changed = r.held.changed || len(step.Entries) > 0 || len(step.Gaps) > 0
	if step.AtEnd {
		due, err := r.held.due(r.config, r.reader)
		if err != nil {
			r.config.Log.Error("cannot look at the events that wait for a later line", "error", err)
		}
		batch = append(batch, due...)
	}
	var gaps []events.Event
	for _, gap := range step.Gaps {
		found := r.gap(events.Gap{Kind: events.GapLogLost, Since: gap.Since, Until: gap.Until, Detail: gap.Reason})
		gaps, r.state.GapEnd = append(gaps, found), found.Time
	}
	if len(r.supplements) > 0 && len(batch)+len(gaps) > 0 {
		r.notice(slices.Concat(step.hints, batch, gaps))
	}
	batch = slices.Concat(r.spanEvents(step, draining), r.redacted(batch), gaps)
	for i := range batch {
		batch[i].Reading = r.reader.zone.Reading
	}
	r.warnOfBadLines(step)
	r.metrics.countUnparsed(len(step.unparsed))
	if len(batch) > 0 {
		if err := r.deliverScouting(ctx, batch); err != nil {
			return err
		}
	}
	r.acknowledged.position, r.acknowledged.node = r.reader.follower.Position(), r.reader.node()
	r.acknowledged.unparsed += uint64(len(step.unparsed))
	r.status.advance(r.acknowledged)
	return nil
}

func (r *relay) deliverScouting(ctx context.Context, batch []events.Event) error {
	if len(r.supplements) == 0 || r.scout != nil {
		return r.deliver(ctx, relayProblem, batch)
	}
	delivered := make(chan error, 1)
	go func() { delivered <- r.deliver(ctx, relayProblem, batch) }()
	select {
	case err := <-delivered:
		return err
	case <-time.After(scoutDelay):
	}
	var err error
	if r.scout, err = startScout(ctx, r.config, r.reader, r.notice); err != nil {
		r.config.Log.Error("cannot read ahead for the poller", "error", err)
	}
	return <-delivered
}

func (r *relay) recallScout() {
	if r.scout != nil {
		r.scout.stop()
		r.scout = nil
	}
}

// warnOfBadLines names a line now and then, and leaves its text out: that may hold secrets.
func (r *relay) warnOfBadLines(step step) {
	switch {
	case time.Since(r.warnedAt) < repeatInterval:
		return
	case len(step.unparsed) > 0:
		first := step.unparsed[0]
		r.config.Log.Warn("cannot parse a lifecycle line", "file", first.file, "line", first.line, "error", first.err)
	case len(step.damage) > 0:
		first := step.damage[0]
		r.config.Log.Warn(string(first.Kind), "file", first.File, "line", first.Line)
	default:
		return
	}
	r.warnedAt = time.Now()
}

// save may be called only while Kafka has all that the reader has returned.
func (r *relay) save() {
	if r.acknowledged.position == r.saved && !r.state.unsaved {
		return
	}
	r.saving.run(func() {
		now, err := r.reader.snapshot()
		if err == nil {
			r.state.snapshot, r.state.Clues = now, r.reader.watch.clues
			err = r.dir.save(r.state)
			r.state.Tracker = nil
		}
		if r.status.report(stateProblem, err); err == nil {
			r.saved, r.state.unsaved = now.Position, false
		}
	})
}
