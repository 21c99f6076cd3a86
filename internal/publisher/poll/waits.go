package poll

import (
	"context"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/waittext"
	"github.com/yarntrail/yarntrail/internal/yarn/yarnrest"
)

// listLag is how long a new attempt may be missing from the RM's list, which can be cached for 30 seconds.
const listLag = time.Minute

// waiter is an attempt without an AM container.
type waiter struct {
	id        events.AttemptID
	createdAt time.Time

	// These belong to the goroutine that calls watchWaits.
	reason   events.WaitReason
	since    time.Time
	lastText string
	request  *yarnrest.Request
}

// waitingList holds the latest waiting attempt of each app.
type waitingList struct {
	mu      sync.Mutex
	waiters *lru.Cache[events.AppID, *waiter]
}

// begin starts afresh for an attempt that a newly active RM creates again, which voids the reason given before.
func (l *waitingList) begin(id events.AttemptID, at time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known, ok := l.waiters.Peek(id.App); !ok || known.id.Number < id.Number || known.id == id && at.After(known.createdAt) {
		l.waiters.Add(id.App, &waiter{id: id, createdAt: at})
	}
}

func (l *waitingList) end(id events.AttemptID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known, ok := l.waiters.Peek(id.App); ok && known.id.Number <= id.Number {
		l.waiters.Remove(id.App)
	}
}

// watchWaits reads the reasons of all waiting apps from one list.
func (p *RM) watchWaits(ctx context.Context) time.Duration {
	// Taken before the request, so that no attempt gets the text of the one before it.
	waiters := p.waiting.waiters.Values()
	if len(waiters) == 0 || !p.isActive() {
		return beat
	}
	began := time.Now()
	apps, err := p.client.Apps(ctx, "ACCEPTED")
	if p.judge(ctx, &p.rest, err); err != nil {
		return checkEvery
	}
	// A list that is slow to make is asked for less often.
	const restPerWork, longestPause = 4, 30 * time.Second
	pause := min(max(beat, restPerWork*time.Since(began)), longestPause)

	texts := make(map[string]string, len(apps))
	for _, app := range apps {
		texts[string(app.ID)] = string(app.Diagnostics)
	}
	clusterIsEmpty := sync.OnceValues(func() (bool, error) {
		total, err := p.client.TotalMB(ctx)
		return total != nil && *total == 0, err
	})
	for _, w := range waiters {
		text, accepted := texts[w.id.App.String()]
		reading := waittext.Parse(text)
		if !accepted || reading.Wait.Reason == events.WaitAMStarting {
			if time.Since(w.createdAt) > listLag {
				p.waiting.end(w.id)
			}
			continue
		}
		// An app that is about to end or to try again shows the cause for a moment. That is no wait.
		steady := text == w.lastText && !strings.HasPrefix(text, recoveryNote)
		if w.lastText = text; !reading.FromScheduler && !steady {
			continue
		}
		if err := p.complete(ctx, w, &reading.Wait, clusterIsEmpty); err != nil {
			p.judge(ctx, &p.rest, err)
			continue
		}
		p.out.send(p.waitChange(w, reading)...)
	}
	return pause
}

// complete settles the two kinds of text that lack the one number which would name their reason.
func (p *RM) complete(ctx context.Context, w *waiter, wait *events.Wait, clusterIsEmpty func() (bool, error)) error {
	switch {
	case wait.QueueAMLimitMB != nil && *wait.QueueAMLimitMB == 0 &&
		(wait.Reason == events.WaitQueueAMLimit || wait.Reason == events.WaitUserAMLimit):
		// A queue with no capacity has this limit too.
		empty, err := clusterIsEmpty()
		if empty {
			wait.Reason = events.WaitClusterEmpty
		}
		return err
	case wait.Reason == events.WaitNoReasonGiven && wait.NodeAvailableMB != nil:
		if w.request == nil {
			app, err := p.client.App(ctx, w.id.App)
			if err != nil {
				return err
			}
			if w.request = new(yarnrest.Request); app.State == "ACCEPTED" && len(app.Requests) > 0 {
				*w.request = app.Requests[0] // without an AM, all requests are for it
			}
		}
		if needed := w.request.Capability.MemoryMB.Uint64(); needed != nil && *needed > *wait.NodeAvailableMB {
			wait.Reason = events.WaitNoNodeFits
			wait.AMRequestMB, wait.AMRequestVcores = needed, w.request.Capability.Vcores.Uint64()
		}
	}
	return nil
}

func (p *RM) waitChange(w *waiter, reading waittext.Reading) []events.Event {
	reason, previous := reading.Wait.Reason, w.reason
	if reason == previous {
		return nil
	}
	at := observedAt(reading)
	if !at.After(w.since) {
		at = w.since.Add(time.Millisecond)
	}
	w.reason, w.since = reason, at
	var batch []events.Event
	if previous != "" && previous != events.WaitNoReasonGiven && (reason == "" || reason == events.WaitNoReasonGiven) {
		batch = append(batch, p.out.event(events.WaitEnded, w.id, "rest", at, events.Wait{Reason: previous}))
	}
	if reason != "" {
		batch = append(batch, p.out.event(events.WaitStarted, w.id, "rest/"+string(reason), at, reading.Wait))
	}
	return batch
}

// observedAt returns the end of the second in which the text was written. That puts it after the
// log's lines that led to it, and does not depend on when it was read.
func observedAt(reading waittext.Reading) time.Time {
	switch {
	case reading.Stamp.IsZero():
		return time.Now().Truncate(time.Millisecond)
	case reading.Activated:
		return reading.Stamp.Add(time.Second - time.Millisecond)
	}
	return reading.Stamp.Add(time.Second - 2*time.Millisecond) // before an activation in the same second
}
