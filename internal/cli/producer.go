package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/yarntrail/yarntrail/events"
)

const lookupTimeout = 10 * time.Second

// Producer returns a producer, once Kafka has confirmed the topic. It creates none,
// because events sent to a misspelt topic would reach no collector.
func (k Kafka) Producer(ctx context.Context) (*events.Producer, error) {
	transport := k.transport()
	if err := k.checkTopic(ctx, transport); err != nil {
		transport.CloseIdleConnections()
		return nil, err
	}
	return k.producer(transport), nil
}

// LazyProducer returns a producer at once, for a command that outlasts Kafka's outages.
func (k Kafka) LazyProducer() *events.Producer { return k.producer(k.transport()) }

func (k Kafka) transport() *kafka.Transport {
	return &kafka.Transport{MetadataTopics: []string{string(k.Topic)}}
}

func (k Kafka) producer(transport *kafka.Transport) *events.Producer {
	return events.NewProducer(events.ProducerConfig{Brokers: k.Brokers, Topic: string(k.Topic), Transport: transport})
}

func (k Kafka) checkTopic(ctx context.Context, transport *kafka.Transport) error {
	client := kafka.Client{Addr: kafka.TCP(k.Brokers...), Transport: transport, Timeout: lookupTimeout}
	cluster, err := client.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{string(k.Topic)}})
	switch {
	case err != nil:
		return fmt.Errorf("cannot reach Kafka at %s (check --kafka): %w", client.Addr, err)
	case len(cluster.Topics) == 0 || errors.Is(cluster.Topics[0].Error, kafka.UnknownTopicOrPartition):
		return fmt.Errorf("there is no topic %q at %s: start the collector, which creates it, or check --topic", k.Topic, client.Addr)
	case cluster.Topics[0].Error != nil:
		return fmt.Errorf("look up topic %q at %s: %w", k.Topic, client.Addr, cluster.Topics[0].Error)
	}
	return nil
}
