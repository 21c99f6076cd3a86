package publisher

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/platform/retry"
	"github.com/yarntrail/yarntrail/internal/publisher/follow"
	"github.com/yarntrail/yarntrail/internal/yarn/yarntext"
)

// retryHeartbeat brings a publisher back into view soon after an outage.
const retryHeartbeat = 2 * time.Second

// beat sends heartbeats until ctx ends. One that fails is not sent again, because only the latest counts.
func (p *Publisher) beat(ctx context.Context) {
	for {
		p.status.report(spoolProblem, p.syncSpool())
		wait, told := p.config.Heartbeat, p.standing()
		if p.sendHeartbeat(ctx, false) != nil {
			wait = min(wait, retryHeartbeat)
		}
		for ; wait > 0 && p.standing() == told; wait -= time.Second {
			if !retry.Sleep(ctx, min(wait, time.Second)) {
				return
			}
		}
	}
}

// standing is the part of a heartbeat whose change is told at once.
type standing struct {
	node                        string
	active, stalled, restricted bool
}

func (p *Publisher) standing() standing {
	at, _ := p.status.current()
	if p.poller == nil {
		return standing{node: at.node, stalled: p.status.stalled()}
	}
	rest := p.poller.Status()
	return standing{node: cmp.Or(rest.Node, at.node), active: rest.Active != nil && *rest.Active, stalled: p.status.stalled(), restricted: rest.Hidden != nil}
}

func (p *Publisher) syncSpool() error {
	waiting, err := p.spool.Status()
	if waiting > 0 && err == nil {
		return p.spool.Sync()
	}
	return err
}

func (p *Publisher) heartbeat(stopping bool) events.Event {
	at, problems := p.status.current()
	waiting, _ := p.spool.Status()
	data := events.Heartbeat{
		Log:           p.config.LogPath,
		Node:          at.node,
		Version:       p.config.Version,
		IntervalMS:    uint32(p.config.Heartbeat.Milliseconds()),
		Stopping:      stopping,
		Stalled:       p.status.stalled(),
		File:          at.position.File,
		LastRecordAt:  storable(at.position.Time()),
		UnparsedLines: &at.unparsed,
		SpooledEvents: new(uint64(waiting)),
	}
	if p.config.Role == RM {
		data.Containers = string(p.config.Containers)
	}
	if data.File != "" {
		data.Offset = new(uint64(at.position.Offset))
	}
	if unread, err := follow.Unread(p.config.followConfig(time.UTC), at.position); err == nil {
		data.LagBytes = new(uint64(unread))
	}
	if p.poller != nil {
		rest := p.poller.Status()
		data.Node, data.Active = cmp.Or(rest.Node, data.Node), rest.Active
		if rest.Err != nil {
			problems = append(problems, "REST: "+rest.Err.Error())
		}
		if data.Restricted = rest.Hidden != nil; data.Restricted {
			problems = append(problems, "REST: "+rest.Hidden.Error())
		}
	}
	if data.Stalled {
		problems = slices.Insert(problems, 0, "delivering nothing from the log")
	}
	data.Problem = yarntext.Clip(strings.Join(problems, "; "))
	now := time.Now()
	return events.New(p.source, events.PublisherHeartbeat, p.subject, strconv.FormatInt(now.UnixMilli(), 10), now, data)
}
