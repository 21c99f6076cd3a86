// Package up runs the importer or publishers, the collector and the query service in one process.
package up

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/api"
	"github.com/yarntrail/yarntrail/internal/cli"
	"github.com/yarntrail/yarntrail/internal/collector"
	"github.com/yarntrail/yarntrail/internal/importer"
	"github.com/yarntrail/yarntrail/internal/publisher"
	"github.com/yarntrail/yarntrail/internal/store"
)

// Config says what to import and which servers to use.
type Config struct {
	// Data is the folder of the embedded servers.
	Data string
	// Import may be nil, to serve what is there already.
	Import *importer.Import
	// Follow, if set, takes the place of Import.
	Follow *Following
	// Cluster and Zone are those of the logs.
	Cluster string
	Zone    *time.Location
	// Listener is the HTTP API's. The caller closes it.
	Listener net.Listener

	// Brokers and DSN, where set, replace the embedded servers.
	Brokers []string
	DSN     string
	// Library is the embedded ClickHouse's, if it is not to be downloaded.
	Library      string
	Topic, Group string

	// Out gets the addresses and the ready line. Notices gets progress and the import's summary.
	Out, Notices io.Writer
	Log          *slog.Logger
}

// keepsZone reports whether logs are read into the data folder's own database.
func (c Config) keepsZone() bool { return (c.Import != nil || c.Follow != nil) && c.DSN == "" }

// Run imports, and serves until ctx is cancelled, which is no error at any stage.
func Run(ctx context.Context, config Config) (err error) {
	if config.keepsZone() {
		if err := checkZone(config.Data, config.Cluster, config.Zone); err != nil {
			return err
		}
	}
	var publishers []*publisher.Publisher
	if config.Follow != nil {
		publishers, err = config.Follow.open(config.Data)
		for _, p := range publishers {
			defer p.Close()
		}
		if err != nil {
			return err
		}
	}
	servers, err := startServers(ctx, config)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer func() {
		// If ClickHouse died, any other error only follows from that.
		if died := servers.stop(); died != nil {
			err = died
		}
	}()
	servers.describe(config.Out, config.Topic)

	history, err := store.Open(store.Config{DSN: servers.dsn})
	if err != nil {
		return err
	}
	defer history.Close()
	group, err := groupFor(config)
	if err != nil {
		return err
	}
	p := pipeline{config: config, servers: servers, history: history, publishers: publishers, collector: collector.New(
		collector.Config{Brokers: servers.brokers, Topic: config.Topic, Group: group, Log: config.Log}, history)}
	if err := p.collector.Prepare(ctx); err != nil {
		return unlessStopped(ctx, err)
	}
	return p.run(ctx)
}

type pipeline struct {
	config     Config
	servers    *servers
	history    *store.Store
	collector  *collector.Collector
	publishers []*publisher.Publisher
}

func (p pipeline) run(ctx context.Context) error {
	if p.config.keepsZone() {
		if err := recordZone(p.config.Data, p.config.Cluster, p.config.Zone); err != nil {
			return err
		}
	}
	tasks, ctx := errgroup.WithContext(ctx)
	if len(p.publishers) > 0 {
		// The producer is not closed, because that would wait for a broker that is down.
		producer := cli.Kafka{Brokers: p.servers.brokers, Topic: cli.Topic(p.config.Topic)}.LazyProducer()
		for _, follower := range p.publishers {
			tasks.Go(func() error { return follower.Run(ctx, producer) })
		}
	}
	tasks.Go(func() error { return p.servers.watch(ctx) })
	tasks.Go(func() error { return p.collector.Run(ctx) })
	tasks.Go(func() error {
		if err := p.load(ctx); err != nil {
			if ctx.Err() != nil && p.config.Import != nil {
				fmt.Fprintln(p.config.Notices, "stopped before the import was complete; run the same command to finish it")
			}
			return unlessStopped(ctx, err)
		}
		// Requests wait until now, so that none is answered from half an import.
		handler := api.New(api.Config{Store: p.history, Version: cli.Version(), Log: p.config.Log})
		fmt.Fprintf(p.config.Out, "ready: http://%s\n", p.config.Listener.Addr())
		return cli.Serve(ctx, p.config.Listener, handler, p.config.Log)
	})
	return tasks.Wait()
}

// load returns once the logs, and whatever else the topic held, can be queried.
func (p pipeline) load(ctx context.Context) error {
	if p.config.Import != nil {
		if err := p.importLogs(ctx); err != nil {
			return err
		}
	}
	for _, follower := range p.publishers {
		select {
		case <-follower.CaughtUp():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return p.collector.CaughtUp(ctx)
}

func (p pipeline) importLogs(ctx context.Context) error {
	producer := events.NewProducer(events.ProducerConfig{Brokers: p.servers.brokers, Topic: p.config.Topic})
	_, err := p.config.Import.Run(ctx, producer, p.config.Notices)
	return errors.Join(err, producer.Close())
}

// unlessStopped drops the error of a step that was cut short on purpose.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	return nil
}
