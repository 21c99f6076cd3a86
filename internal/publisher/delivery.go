package publisher

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/platform/retry"
	"github.com/yarntrail/yarntrail/internal/publisher/spool"
	"github.com/yarntrail/yarntrail/internal/yarn/yarntext"
)

const (
	longestPause = 5 * time.Second
	// gatherFor lets a busy node's spooled events share a file and a request.
	gatherFor = 250 * time.Millisecond
)

// deliver returns once Kafka has the events, or ctx ends. An attempt has no deadline of
// its own, because the producer would keep each abandoned batch queued.
func (p *Publisher) deliver(ctx context.Context, job problem, batch []events.Event) (err error) {
	if len(batch) == 0 {
		return nil
	}
	checked := false
	retry.Until(ctx, longestPause, func() retry.Next {
		if err = p.sender.Send(ctx, batch...); err != nil && !checked {
			var replaced bool
			if batch, replaced = p.replaceInvalid(batch); replaced {
				err = p.sender.Send(ctx, batch...)
			}
			checked = true
		}
		if p.noteSent(ctx, job, err); err != nil {
			return retry.Later
		}
		return retry.Stop
	})
	if err != nil {
		return ctx.Err()
	}
	p.metrics.countEvents(len(batch))
	return nil
}

func (p *Publisher) sendHeartbeat(ctx context.Context, stopping bool) error {
	err := p.sender.Send(ctx, p.redact(p.heartbeat(stopping)))
	p.noteSent(ctx, heartbeatProblem, err)
	return err
}

func (p *Publisher) redact(e events.Event) events.Event {
	if p.config.Redact == nil {
		return e
	}
	return p.config.Redact(e)
}

func (p *Publisher) redacted(batch []events.Event) []events.Event {
	clean := make([]events.Event, len(batch))
	for i, e := range batch {
		clean[i] = p.redact(e)
	}
	return clean
}

func (p *Publisher) noteSent(ctx context.Context, job problem, err error) {
	if errors.Is(err, kafka.UnknownTopicOrPartition) {
		err = fmt.Errorf("there is no such topic: start the collector, which creates it, or check --topic (%w)", err)
	}
	if ctx.Err() == nil {
		p.status.report(job, err)
	}
}

// replaceInvalid puts a gap in place of each event that could never be sent, and would hold up all others.
func (p *Publisher) replaceInvalid(batch []events.Event) (valid []events.Event, replaced bool) {
	for _, e := range batch {
		if _, err := e.Record(events.Structured); err != nil {
			replaced = true
			e = p.gap(events.Gap{Kind: events.GapEventInvalid, Events: new(uint64(1)), Detail: "left out an invalid event: " + err.Error()})
		}
		valid = append(valid, e)
	}
	return valid, replaced
}

// gap logs a loss and returns its event, whose id is the same whenever the same loss is found.
func (p *Publisher) gap(gap events.Gap) events.Event {
	p.config.Log.Warn("events may have been lost", "kind", gap.Kind, "since", gap.Since, "until", gap.Until, "detail", gap.Detail)
	p.metrics.countGaps(gap.Kind, 1)
	gap.Since, gap.Until, gap.Detail = storable(gap.Since), storable(gap.Until), yarntext.Clip(gap.Detail)
	sum := sha256.Sum256(fmt.Appendln(nil, gap.Kind, gap.Since, gap.Until, gap.Detail))
	at := gap.Until
	if at.IsZero() {
		at = gap.Since
	}
	if at.IsZero() {
		at = time.Now()
	}
	return p.redact(events.New(p.source, events.GapFound, p.subject, hex.EncodeToString(sum[:8]), at, gap))
}

// storable drops the time of a machine whose clock was not set, which would make an event invalid.
func storable(t time.Time) time.Time {
	if t.Year() < 2000 || t.Year() > 2100 {
		return time.Time{}
	}
	return t.UTC().Truncate(time.Millisecond)
}

// forwardSpool sends what the poller spools until stop ends, and then what is left until ctx does.
func (p *Publisher) forwardSpool(ctx context.Context, stop <-chan struct{}) {
	send := func(batch []events.Event, loss spool.Loss) error {
		if loss.Events > 0 {
			batch = append(batch, p.gap(events.Gap{
				Kind: events.GapSpoolLost, Since: loss.Since, Until: loss.Until, Events: &loss.Events,
				Detail: "the spool was full or damaged while Kafka was out of reach",
			}))
		}
		return p.deliver(ctx, forwardProblem, batch)
	}
	for stopped := false; !stopped; {
		select {
		case <-p.spool.Ready():
		case <-stop:
			stopped = true
		}
		if p.spool.Drain(send) != nil {
			return
		}
		select {
		case <-time.After(gatherFor):
		case <-stop:
		}
	}
}
