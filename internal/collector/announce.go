package collector

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/collector/outcomes"
	"github.com/yarntrail/yarntrail/internal/platform/retry"
)

const announceInterval = 2 * time.Second

// OutcomesTopic returns the default topic of the outcomes, given that of the events.
func OutcomesTopic(topic string) string {
	if topic == events.DefaultTopic {
		return events.OutcomesTopic
	}
	return topic + ".outcomes"
}

// tellOutcomes runs in the one collector that has partition 0. Collecting does not depend on it.
func (c *Collector) tellOutcomes(ctx context.Context) {
	client, release := c.newClient(c.config.Outcomes)
	defer release()
	starting := c.newOutage("", "find or create the topic "+c.config.Outcomes)
	if starting.retry(ctx, func() error { return c.ensureOutcomesTopic(ctx, client) }) != nil {
		return
	}
	var feeds sync.WaitGroup
	defer feeds.Wait()
	for _, hook := range c.config.Webhooks {
		f := c.newFeed(client, hook)
		// A new webhook starts at the topic's end, so it must take its place before anything is sent.
		if f.reading.retry(ctx, func() error { return c.counted(ctx, f.resume(ctx)) }) != nil {
			return
		}
		feeds.Go(func() { f.run(ctx) })
	}

	transport := &kafka.Transport{ClientID: clientID, TLS: c.config.TLS, SASL: c.config.SASL, MetadataTopics: []string{c.config.Outcomes}}
	producer := events.NewProducer(events.ProducerConfig{Brokers: c.config.Brokers, Topic: c.config.Outcomes, Transport: transport, Compression: c.config.Compression})
	// Closing waits for a broker that is down, and the group must not.
	defer func() { go producer.Close() }()
	announcer := outcomes.Announcer{Store: c.store, Send: func(ctx context.Context, batch ...events.Event) error {
		err := producer.Send(ctx, batch...)
		if err == nil {
			c.metrics.outcomes.Add(ctx, int64(len(batch)))
		}
		return err
	}}
	announcing := c.newOutage("", "send outcomes to "+c.config.Outcomes)
	for retry.Sleep(ctx, announceInterval) {
		_ = announcing.retry(ctx, func() error { return c.counted(ctx, announcer.Round(ctx)) }) // only ever the cancellation
	}
}

// counted shows a failure in the metrics, and leaves readiness alone.
func (c *Collector) counted(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil {
		c.metrics.countError(ctx, stepAnnounce)
	}
	return err
}

// ensureOutcomesTopic gives it one partition, which is plenty and keeps all outcomes in order.
func (c *Collector) ensureOutcomesTopic(ctx context.Context, client *kafka.Client) error {
	cluster, err := client.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{c.config.Outcomes}})
	if err != nil {
		return c.counted(ctx, err)
	}
	if _, err = partitionsIn(cluster); errors.Is(err, kafka.UnknownTopicOrPartition) {
		return cmp.Or(c.counted(ctx, c.createTopic(ctx, client, c.config.Outcomes, 1, len(cluster.Brokers))), err)
	}
	return c.counted(ctx, err)
}
