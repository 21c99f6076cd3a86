package events_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/yarntrail/yarntrail/events"
)

func TestTracingAddsAHeaderAndChangesNoEvent(t *testing.T) {
	broker, err := kfake.NewCluster(kfake.SeedTopics(1, events.DefaultTopic))
	require.NoError(t, err)
	defer broker.Close()
	producer := events.NewProducer(events.ProducerConfig{Brokers: broker.ListenAddrs()})
	defer producer.Close()
	reader := kafka.NewReader(kafka.ReaderConfig{Brokers: broker.ListenAddrs(), Topic: events.DefaultTopic, MaxWait: 50 * time.Millisecond})
	defer reader.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	send := func(name string) kafka.Message {
		require.NoError(t, producer.Send(ctx, events.New(events.RMSource("prod"), events.AppDescribed, app, "", noon, events.App{Name: name})))
		message, err := reader.ReadMessage(ctx)
		require.NoError(t, err)
		_, err = events.Decode(message)
		require.NoError(t, err)
		return message
	}

	plain := send("a")
	require.Len(t, plain.Headers, 1)

	spans := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(trace.NewTracerProvider(trace.WithSpanProcessor(spans)))
	defer otel.SetTracerProvider(noop.NewTracerProvider())
	traced := send("a")
	span := spans.Ended()[0].SpanContext()
	parent := kafka.Header{Key: "traceparent", Value: []byte("00-" + span.TraceID().String() + "-" + span.SpanID().String() + "-" + span.TraceFlags().String())}
	assert.Equal(t, []kafka.Header{plain.Headers[0], parent}, traced.Headers)
	assert.Equal(t, plain.Value, traced.Value)

	room := events.MaxEventBytes - len(plain.Value) - len(plain.Headers[0].Key) - len(plain.Headers[0].Value)
	assert.Equal(t, plain.Headers, send(strings.Repeat("a", 1+room)).Headers, "the largest event")

	require.Error(t, producer.Send(ctx, events.Event{}))
	assert.Equal(t, codes.Error, spans.Ended()[2].Status().Code)
}
