package events_test

import (
	"context"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/yarntrail/yarntrail/events"
)

func ExampleProducer() {
	broker, err := kfake.NewCluster(kfake.SeedTopics(1, events.DefaultTopic)) // stands in for your Kafka
	if err != nil {
		log.Fatal(err)
	}
	defer broker.Close()

	producer := events.NewProducer(events.ProducerConfig{Brokers: broker.ListenAddrs()})
	defer producer.Close()

	tagged := events.New(events.NewSource("prod", "workflows"), events.AppDescribed,
		"application_1700000000000_0042", "tags", time.Now(), events.App{Tags: []string{"nightly"}})
	fmt.Println(tagged.ID, producer.Send(context.Background(), tagged))
	// Output: application_1700000000000_0042/app.described/tags <nil>
}

func TestProducerSendsNothingOfABatchWithAnInvalidEvent(t *testing.T) {
	broker, err := kfake.NewCluster(kfake.SeedTopics(1, events.DefaultTopic))
	require.NoError(t, err)
	defer broker.Close()
	producer := events.NewProducer(events.ProducerConfig{Brokers: broker.ListenAddrs(), Mode: events.Binary})
	defer producer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	ended := func(id string, state events.State) events.Event {
		return events.New(events.RMSource("prod"), events.AppFinished, app, id, noon, events.App{State: state})
	}
	require.ErrorContains(t, producer.Send(ctx, ended("a", "FAILED"), ended("b", "GONE")), `state is "GONE"`)
	require.NoError(t, producer.Send(ctx, ended("c", "FAILED")))

	reader := kafka.NewReader(kafka.ReaderConfig{
		Brokers: broker.ListenAddrs(), Topic: events.DefaultTopic, MaxWait: 50 * time.Millisecond,
	})
	defer reader.Close()
	first, err := reader.ReadMessage(ctx)
	require.NoError(t, err)
	assert.JSONEq(t, `{"state":"FAILED"}`, string(first.Value))
	got, err := events.Decode(first)
	require.NoError(t, err)
	assert.Equal(t, app+"/app.finished/c", got.ID())
}
