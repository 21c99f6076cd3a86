// Package collector moves events from Kafka into the store, at least once: it commits an offset
// only after its event is in the log, and folded into the records.
package collector

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/yarntrail/yarntrail/internal/platform/retry"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/store/migrate"
)

const (
	// sessionTimeout is how long a killed collector's partitions go unread.
	sessionTimeout    = 10 * time.Second
	heartbeatInterval = time.Second
	rejoinWait        = time.Second
	requestTimeout    = 10 * time.Second
	// watchInterval is how often the schema and the notes are checked.
	watchInterval = 2 * time.Second
)

// Collector is one member of the consumer group.
type Collector struct {
	config  Config
	store   *store.Store
	dialer  *kafka.Dialer
	health  health
	metrics *metrics
	tracer  trace.Tracer
	// hasRead says that the group should have offsets: it has committed some, or the database has a history.
	hasRead atomic.Bool
	// careful is set once ClickHouse has refused an event. Batches then keep their records, to find the one and set it aside.
	careful       atomic.Bool
	expiryWarning rate.Sometimes
}

// New returns a collector, which connects to nothing yet.
func New(config Config, destination *store.Store) *Collector {
	return &Collector{
		config:        config.withDefaults(),
		store:         destination,
		dialer:        &kafka.Dialer{ClientID: clientID, Timeout: requestTimeout, TLS: config.TLS, SASLMechanism: config.SASL},
		metrics:       newMetrics(),
		tracer:        otel.Tracer(scope),
		expiryWarning: rate.Sometimes{Interval: time.Minute},
	}
}

// Run collects until ctx is cancelled, and outlasts any outage of Kafka or ClickHouse. It then stores
// and commits what it has read. If that fails it says so, and the next collector reads those records again.
// It ends early only if a later release migrates the database.
func (c *Collector) Run(ctx context.Context) error {
	lag, err := c.metrics.meter.RegisterCallback(c.metrics.observeLag, c.metrics.lagGauge)
	if err != nil {
		return err
	}
	defer func() { _ = lag.Unregister() }()

	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return c.watchSchema(ctx) })
	tasks.Go(func() error { return c.watchRefolds(ctx) })
	tasks.Go(func() error { return c.runMember(ctx) })
	if !c.config.Private {
		tasks.Go(func() error {
			c.keepNotes(ctx)
			return nil
		})
	}
	return tasks.Wait()
}

// runMember is in the group only while the topic exists, because kafka-go's member asks the brokers to create it.
func (c *Collector) runMember(ctx context.Context) error {
	joining := c.newOutage(stepJoin, "join the consumer group")
	for ctx.Err() == nil {
		if partitions := c.awaitTopic(ctx, joining); partitions > 0 {
			if err := c.stayInGroup(ctx, partitions, joining); err != nil {
				return err
			}
		}
	}
	return nil
}

// stayInGroup returns when the topic is gone or has other partitions.
func (c *Collector) stayInGroup(ctx context.Context, partitions int, joining *outage) error {
	group, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID:                c.config.Group,
		Brokers:           c.config.Brokers,
		Topics:            []string{c.config.Topic},
		Dialer:            c.dialer,
		StartOffset:       kafka.FirstOffset,
		SessionTimeout:    sessionTimeout,
		HeartbeatInterval: heartbeatInterval,
		JoinGroupBackoff:  rejoinWait,
	})
	if err != nil {
		return fmt.Errorf("join group %s: %w", c.config.Group, err)
	}
	defer group.Close()

	stop := ctx
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	go func() {
		c.awaitChange(ctx, partitions)
		leave()
	}()
	for ctx.Err() == nil {
		generation, err := group.Next(ctx)
		if err != nil {
			joining.note(ctx, err)
			continue
		}
		switch err := c.serve(ctx, generation, joining); {
		case err == nil:
		case errors.Is(err, migrate.ErrTooNew):
			return err
		case stop.Err() != nil:
			// Not wrapped, or the end of its time would pass for the interrupt itself.
			return errors.New("stopped with a batch unfinished, which will be read again: " + err.Error())
		default:
			c.config.Log.Warn("rejoining the group; the last batch will be read again", "error", err)
		}
	}
	return nil
}

// awaitTopic returns the number of partitions, or 0 if ctx ends. A deleted topic is not created here,
// because whoever deleted it may be about to create it with other settings.
func (c *Collector) awaitTopic(ctx context.Context, joining *outage) (partitions int) {
	client, release := c.newClient(c.config.Topic)
	defer release()
	_ = joining.retry(ctx, func() error { // only ever the cancellation
		ranges, err := rangesOf(ctx, client, c.config.Topic)
		if partitions = len(ranges); errors.Is(err, kafka.UnknownTopicOrPartition) {
			return fmt.Errorf("topic %q was deleted: create it, or restart a collector", c.config.Topic)
		}
		return err
	})
	return partitions
}

// awaitChange returns when the topic no longer has so many partitions, or ctx ends.
func (c *Collector) awaitChange(ctx context.Context, partitions int) {
	client, release := c.newClient(c.config.Topic)
	defer release()
	for retry.Sleep(ctx, metadataTTL) {
		if cluster, err := client.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{c.config.Topic}}); err == nil {
			if now, err := partitionsIn(cluster); err == nil && len(now) != partitions || errors.Is(err, kafka.UnknownTopicOrPartition) {
				return
			}
		}
	}
}

// serve collects one generation's partitions. The group does not rebalance until it returns.
func (c *Collector) serve(ctx context.Context, generation *kafka.Generation, joining *outage) error {
	result := make(chan error)
	generation.Start(func(lifetime context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(lifetime, cancel)()
		client, release := c.newClient(c.config.Topic)
		defer release()
		result <- membership{Collector: c, generation: generation, client: client}.collect(ctx, joining)
	})
	return <-result
}

func (m membership) collect(ctx context.Context, joining *outage) error {
	defer m.metrics.lag.reset()
	var starts map[int]position
	committer := m.newCommitter()
	resume := func() (err error) {
		if starts, err = m.resume(ctx); err != nil {
			return err
		}
		// The partitions may be those of a collector that was killed.
		return committer.folder.Recover(ctx)
	}
	if joining.retry(ctx, resume) != nil {
		return nil // the generation has ended, and nothing was read
	}
	m.config.Log.Info("joined the consumer group", "group", m.config.Group, "topic", m.config.Topic, "partitions", len(starts))
	m.metrics.lag.advance(starts)
	committer.committed = maps.Clone(starts)
	m.health.setMember(true)
	defer m.health.setMember(false)

	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	readers.Go(func() { m.watchEnds(ctx) })
	if _, hasFirst := starts[0]; hasFirst && m.config.Outcomes != "" {
		readers.Go(func() { m.tellOutcomes(ctx) })
	}
	chunks := make(chan []record)
	for partition, start := range starts {
		readers.Go(func() { m.newPartitionReader(m.client, partition, start, chunks).run(ctx) })
	}
	batcherDone, committed := make(chan struct{}), make(chan error)
	go func() {
		err := committer.run(ctx, batcherDone)
		cancel()
		committed <- err
	}()
	err := m.newBatcher(committer).run(ctx, chunks)
	close(batcherDone)
	return errors.Join(err, <-committed)
}
