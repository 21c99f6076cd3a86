package poll

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/yarnrest"
)

// NM asks a NodeManager about the containers that its log names.
type NM struct {
	client    *yarnrest.Client
	out       outlet
	agenda    *agenda
	rest, jmx health
	node      atomic.Pointer[string]
	// emptyFor is the greatest age at which a bean was still empty. It keeps the reading from its container's
	// creation for one period of the site's metrics, which nothing else tells.
	emptyFor  atomic.Int64
	live      *lru.Cache[events.ContainerID, *life]
	recovered *lru.Cache[string, struct{}]
}

// NewNM returns a poller for the NodeManager on a host. It calls onFailure for each request that fails.
func NewNM(cluster, host string, client *yarnrest.Client, log *slog.Logger, onFailure func()) *NM {
	log = cmp.Or(log, slog.New(slog.DiscardHandler))
	return &NM{
		client:    client,
		out:       outlet{source: events.NMSource(cluster, host)},
		agenda:    newAgenda(),
		rest:      health{endpoint: "NodeManager REST", log: log, onFailure: onFailure},
		jmx:       health{endpoint: "NodeManager JMX", log: log, onFailure: onFailure},
		live:      newCache[events.ContainerID, *life](),
		recovered: newCache[string, struct{}](),
	}
}

// Notice takes events from the NodeManager's log. It never blocks, and ignores repeats and old events.
// A container's use is left out if a ContainerRecovered comes before its end.
func (p *NM) Notice(batch []events.Event) {
	ended := map[string]bool{}
	for _, e := range batch {
		if e.Type == events.ContainerFinished {
			ended[e.Subject] = true
		}
	}
	for _, e := range batch {
		if e.Type == events.ContainerRecovered {
			p.recovered.Add(e.Subject, struct{}{})
		}
		if e.Type != events.ContainerCreated && e.Type != events.ContainerFinished || !isFresh(e.Time) {
			continue
		}
		id, err := events.ParseContainerID(e.Subject)
		if err != nil {
			continue
		}
		var over func()
		plan := func(topic string, due time.Time, try func(context.Context) result) {
			p.agenda.add(task{key: taskKey{e.Subject, topic}, about: e.Time, due: due, try: try, over: over})
		}
		logged, _ := e.Data.(events.Container)
		if e.Type == events.ContainerCreated {
			begun := &life{id: id, createdAt: e.Time}
			incomplete := begun.Created(logged)
			// The answer about its end has all that this one has.
			if repeated, _ := p.live.ContainsOrAdd(id, begun); incomplete && !repeated && !ended[e.Subject] {
				plan("created", time.Time{}, func(ctx context.Context) result { return p.describeCreated(ctx, begun) })
			}
			continue
		}
		known, _ := p.live.Peek(id)
		p.live.Remove(id)
		end := containerEnd{life: cmp.Or(known, &life{id: id}), at: e.Time, logged: logged, recovered: p.recovered.Contains(e.Subject)}
		end.Ended(logged)
		over = func() { p.tell(id, "rest-end", end.at, end.Over()) }
		plan("ended", time.Time{}, func(ctx context.Context) result { return p.describeEnded(ctx, end) })
		plan("usage", end.createdAt.Add(time.Duration(p.emptyFor.Load())), func(ctx context.Context) result { return p.describeUsage(ctx, end) })
	}
}

// Run polls until ctx ends. It calls emit from one goroutine at a time.
func (p *NM) Run(ctx context.Context, emit func(...events.Event)) {
	p.out.emit = emit
	var group sync.WaitGroup
	group.Go(func() { p.agenda.work(ctx) })
	repeat(ctx, p.identify)
	group.Wait()
}

// Status returns the NodeManager's id and the state of its REST endpoint.
func (p *NM) Status() Status {
	return Status{Node: *cmp.Or(p.node.Load(), new("")), Err: p.rest.current()}
}

func (p *NM) identify(ctx context.Context) time.Duration {
	node, err := p.client.NodeID(ctx)
	p.rest.note(ctx, err)
	if err != nil {
		p.emptyFor.Store(0) // it may come back with another period
		return beat
	}
	p.node.Store(&node)
	return checkEvery
}
