// Package collector moves events from Kafka into the store, at least once: it commits an offset
// only after the insert that holds its record.
package collector

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/yarntrail/yarntrail/internal/store"
)

const (
	// sessionTimeout is how long a killed collector's partitions go unread.
	sessionTimeout    = 10 * time.Second
	heartbeatInterval = time.Second
	rejoinWait        = time.Second
	requestTimeout    = 10 * time.Second
)

// Collector is one member of the consumer group.
type Collector struct {
	config Config
	store  *store.Store
	dialer *kafka.Dialer
	health health
}

// New returns a collector, which connects to nothing yet.
func New(config Config, destination *store.Store) *Collector {
	return &Collector{
		config: config.withDefaults(),
		store:  destination,
		dialer: &kafka.Dialer{ClientID: clientID, Timeout: requestTimeout, TLS: config.TLS, SASLMechanism: config.SASL},
	}
}

// Prepare creates the topic and migrates the schema, where they are missing.
func (c *Collector) Prepare(ctx context.Context) error {
	if err := c.ensureTopic(ctx); err != nil {
		return err
	}
	return c.store.Migrate(ctx)
}

// Run collects until ctx is cancelled, and outlasts any outage of Kafka or ClickHouse. It then stores
// and commits what it has read. If that fails it says so, and the next collector reads those records again.
func (c *Collector) Run(ctx context.Context) error {
	group, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID:                    c.config.Group,
		Brokers:               c.config.Brokers,
		Topics:                []string{c.config.Topic},
		Dialer:                c.dialer,
		StartOffset:           kafka.FirstOffset,
		SessionTimeout:        sessionTimeout,
		HeartbeatInterval:     heartbeatInterval,
		JoinGroupBackoff:      rejoinWait,
		WatchPartitionChanges: true,
	})
	if err != nil {
		return fmt.Errorf("join group %s: %w", c.config.Group, err)
	}
	defer group.Close()

	joining := outage{log: c.config.Log, task: "join the consumer group"}
	for ctx.Err() == nil {
		generation, err := group.Next(ctx)
		if err != nil {
			joining.note(ctx, err)
			continue
		}
		joining.end()
		if err := c.serve(ctx, generation); err != nil {
			if ctx.Err() != nil {
				return fmt.Errorf("stopped with a batch unfinished, which will be read again: %w", err)
			}
			c.config.Log.Warn("rejoining the group; the last batch will be read again", "error", err)
		}
	}
	return nil
}

// serve collects one generation's partitions. The group does not rebalance until it returns.
func (c *Collector) serve(ctx context.Context, generation *kafka.Generation) error {
	result := make(chan error)
	generation.Start(func(membership context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(membership, cancel)()
		result <- c.collect(ctx, generation)
	})
	return <-result
}

func (c *Collector) collect(ctx context.Context, generation *kafka.Generation) error {
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	assignments := generation.Assignments[c.config.Topic]
	c.config.Log.Info("joined the consumer group", "group", c.config.Group, "topic", c.config.Topic, "partitions", len(assignments))
	c.health.setMember(true)
	defer c.health.setMember(false)
	chunks := make(chan []record)
	for _, assignment := range assignments {
		reader := c.newPartitionReader(assignment, chunks)
		readers.Go(func() { reader.run(ctx) })
	}
	return c.newBatcher(generation).run(ctx, chunks)
}
