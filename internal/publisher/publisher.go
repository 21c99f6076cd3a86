package publisher

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/platform/retry"
	"github.com/yarntrail/yarntrail/internal/publisher/excerpts"
	"github.com/yarntrail/yarntrail/internal/publisher/follow"
	"github.com/yarntrail/yarntrail/internal/publisher/spool"
	"github.com/yarntrail/yarntrail/internal/yarn/logzone"
)

const (
	maxSpoolBytes = 64 << 20
	// drainTimeout and farewellTimeout together stay under the 10 s that Docker gives a process to stop.
	drainTimeout    = 6 * time.Second
	farewellTimeout = 2 * time.Second
)

// Publisher follows one daemon.
type Publisher struct {
	config  Config
	dir     *stateDir
	state   state
	spool   *spool.Spool
	status  *status
	metrics *metrics
	// newPoller is nil without REST.
	newPoller func(host string) poller

	caughtUp     chan struct{}
	markCaughtUp func()

	// interim is the last heartbeat that was sent before the log and the host were known.
	interim events.Event

	// These are set once the host is known.
	sender      Sender
	poller      poller
	supplements []supplement
	source      events.Source
	subject     string
}

// Open checks the log's path and takes the state folder. It needs no Kafka. The caller must Close the publisher.
func Open(config Config) (_ *Publisher, err error) {
	if config.LogPath, err = filepath.Abs(config.LogPath); err != nil {
		return nil, err
	}
	if _, err := config.locate(); err != nil {
		return nil, err
	}
	config.Heartbeat = cmp.Or(config.Heartbeat, DefaultHeartbeat)
	p := &Publisher{config: config, caughtUp: make(chan struct{})}
	if p.metrics, err = newMetrics(); err != nil {
		return nil, err
	}
	p.status = &status{log: config.Log, metrics: p.metrics, failures: map[problem]setback{}, idleBecause: "starting"}
	p.markCaughtUp = sync.OnceFunc(func() { close(p.caughtUp) })
	if p.newPoller, err = config.pollerMaker(func() { p.metrics.countErrors(askingDaemon, 1) }); err != nil {
		return nil, err
	}
	if p.dir, err = lockStateDir(config.StateDir); err != nil {
		return nil, err
	}
	if p.state, err = p.dir.load(config.Role, config.Cluster); err == nil {
		p.spool, err = spool.Open(p.dir.path("spool"), maxSpoolBytes)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close gives up the state folder.
func (p *Publisher) Close() { p.dir.unlock() }

// CaughtUp is closed once Kafka has the events of all that the log held at the start.
func (p *Publisher) CaughtUp() <-chan struct{} { return p.caughtUp }

// Run publishes until ctx ends, which is no error, and then for a few seconds more if there is anything left to send.
func (p *Publisher) Run(ctx context.Context, sender Sender) error {
	p.sender = sender
	watch, err := p.identify(ctx)
	if p.withdraw(ctx, err != nil); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	reader, err := newReader(p.config, watch.zone, p.state.snapshot)
	if err != nil {
		return p.dir.damaged(err)
	}
	reader.watch = watch
	defer reader.close()
	relay := &relay{
		Publisher: p, reader: reader, saved: p.state.Position, saving: pace{interval: saveInterval},
		held:         heldEvents{pace: pace{interval: heldInterval}, changed: true},
		acknowledged: progress{position: p.state.Position, node: reader.node()},
	}
	p.status.advance(relay.acknowledged)
	gauges, err := p.observeBacklog()
	if err != nil {
		return err
	}
	defer func() { _ = gauges.Unregister() }() // at worst they go on showing the last values
	p.status.idle("")
	p.config.Log.Info("following", "log", p.config.LogPath, "source", p.source, "zone", watch.zone.Name(time.Now()))
	p.runTasks(ctx, relay)
	return nil
}

func (p *Publisher) runTasks(stop context.Context, relay *relay) {
	draining, giveUp := context.WithCancel(context.WithoutCancel(stop))
	defer giveUp()
	var tasks sync.WaitGroup
	polled := make(chan struct{})
	tasks.Go(func() {
		defer close(polled)
		var listening sync.WaitGroup
		for _, l := range p.supplements {
			listening.Go(func() { l.Run(stop, func(batch ...events.Event) { p.spool.Add(p.redacted(batch)...) }) })
		}
		listening.Wait()
		<-stop.Done()
	})
	tasks.Go(func() { p.forwardSpool(draining, polled) })
	tasks.Go(func() { p.beat(stop) })
	tasks.Go(func() { relay.run(draining, stop) })

	<-stop.Done()
	p.status.idle("stopping")
	deadline := time.AfterFunc(drainTimeout, giveUp)
	defer deadline.Stop()
	tasks.Wait()
	p.status.report(spoolProblem, p.syncSpool())
	if draining.Err() != nil {
		p.config.Log.Warn("stopped before all was sent; the next start sends the rest")
	}
	farewell, cancel := context.WithTimeout(context.WithoutCancel(stop), farewellTimeout)
	defer cancel()
	_ = p.sendHeartbeat(farewell, true) // without it the publisher reads as silent, which is true as well
}

// identify finds the log, its zone and the host, and waits for a daemon that has not started yet.
func (p *Publisher) identify(ctx context.Context) (*zoneWatch, error) {
	if err := p.awaitLog(ctx); err != nil {
		return nil, err
	}
	watch, err := p.watchZone(ctx)
	if err != nil {
		return nil, err
	}
	if len(p.state.Clues) == 0 && misread(p.state.Position, watch.zone) {
		p.config.Log.Warn("the log was read in the wrong zone so far; reading it again, which corrects the history", "zone", watch.zone.Name(time.Now()))
		p.state.snapshot, p.state.unsaved = snapshot{}, true
	}
	p.state.Clues = watch.clues
	if err := p.pinStart(ctx, watch.zone.Location); err != nil {
		return nil, err
	}
	return watch, p.findSource(ctx, watch.zone)
}

func (p *Publisher) findSource(ctx context.Context, zone logzone.Zone) error {
	machine, err := os.Hostname()
	if err != nil {
		return err
	}
	p.source = events.RMSource(p.config.Cluster)
	if p.config.Role == NM {
		if p.config.Host = cmp.Or(p.config.Host, p.state.Host); p.config.Host == "" {
			if p.config.Host, err = p.findHost(ctx, zone); err != nil {
				return err
			}
		}
		p.state.Host, p.source = p.config.Host, events.NMSource(p.config.Cluster, p.config.Host)
		if p.newPoller != nil || p.config.Excerpts.Mode == excerpts.On || p.config.Excerpts.Mode == excerpts.Off {
			p.supplements = append(p.supplements, p.config.excerptReader(p.source))
		} else {
			p.config.Log.Info("sending no excerpts of containers' logs, because only REST can tell that ACLs are off; --excerpts on sends them")
		}
	}
	p.subject = cmp.Or(p.config.Host, machine)
	if p.newPoller != nil {
		p.poller = p.newPoller(p.config.Host)
		p.supplements = append(p.supplements, p.poller)
		if !p.state.GapEnd.IsZero() { // the last run may have stopped before it had made up for the gap
			p.poller.Notice([]events.Event{{Type: events.GapFound, Time: p.state.GapEnd, Data: events.Gap{Kind: events.GapLogLost}}})
		}
	}
	return nil
}

func (p *Publisher) awaitLog(ctx context.Context) error {
	for {
		path, err := p.config.locate()
		if err != nil {
			return err
		}
		if path != "" {
			p.config.LogPath = path
			if _, err := os.Stat(path); err != nil {
				p.config.Log.Warn("the log does not exist yet; waiting for it", "log", path)
			}
			return nil
		}
		p.announceWait(ctx, "the folder has no "+p.config.Role.daemonName()+" log yet; waiting for one")
		if !retry.Sleep(ctx, 5*pollInterval) {
			return ctx.Err()
		}
	}
}

// pinStart saves where the first reading begins. Otherwise a restart before Kafka's first
// acknowledgement would choose again, and pass over what was rotated or deleted meanwhile.
func (p *Publisher) pinStart(ctx context.Context, zone *time.Location) error {
	for p.state.unsaved {
		start, err := follow.Start(p.config.followConfig(zone))
		if p.status.report(logProblem, err); err == nil {
			p.state.Position = start
			err = p.dir.save(p.state)
			p.state.unsaved = err != nil
			p.status.report(stateProblem, err)
			break
		}
		if !retry.Sleep(ctx, pollInterval) {
			return ctx.Err()
		}
	}
	p.config.SkipRotated = false
	return nil
}
