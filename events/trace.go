package events

import (
	"context"

	"github.com/segmentio/kafka-go"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const (
	tracerName = "github.com/yarntrail/yarntrail/events"
	// traceHeader is not ce_traceparent, which would make one event differ each time it is sent.
	traceHeader = "traceparent"
)

func startSend(ctx context.Context, topic string, count int) (context.Context, trace.Span) {
	return otel.Tracer(tracerName).Start(ctx, "send "+topic,
		trace.WithSpanKind(trace.SpanKindProducer),
		trace.WithAttributes(
			attribute.String("messaging.system", "kafka"),
			attribute.String("messaging.operation.name", "send"),
			attribute.String("messaging.destination.name", topic),
			attribute.Int("messaging.batch.message_count", count),
		))
}

func endSend(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
	}
	span.End()
}

// addTraceParent leaves out a span that nobody records, and a record that the header would push over the limit.
func addTraceParent(ctx context.Context, messages []kafka.Message) {
	if !trace.SpanContextFromContext(ctx).IsSampled() {
		return
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	header := kafka.Header{Key: traceHeader, Value: []byte(carrier[traceHeader])}
	for i := range messages {
		if sizeOf(messages[i])+len(header.Key)+len(header.Value) <= MaxEventBytes {
			messages[i].Headers = append(messages[i].Headers, header)
		}
	}
}
