package collector

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const (
	traceHeader = "traceparent"
	maxLinks    = 128
)

// startInsertSpan links the span to the sends that produced the records.
func (c *Collector) startInsertSpan(ctx context.Context, records []record) (context.Context, trace.Span) {
	ctx, span := c.tracer.Start(ctx, "insert", trace.WithNewRoot(), trace.WithSpanKind(trace.SpanKindConsumer), trace.WithAttributes(
		attribute.String("messaging.system", "kafka"),
		attribute.String("messaging.destination.name", c.config.Topic),
		attribute.Int("messaging.batch.message_count", len(records))))
	if span.IsRecording() {
		linkSends(ctx, span, records)
	}
	return ctx, span //nolint:spancheck // the caller ends it
}

func linkSends(ctx context.Context, span trace.Span, records []record) {
	linked := map[string]bool{}
	ctx = trace.ContextWithSpanContext(ctx, trace.SpanContext{})
	for i := 0; i < len(records) && len(linked) < maxLinks; i++ {
		for _, header := range records[i].message.Headers {
			if header.Key != traceHeader || linked[string(header.Value)] {
				continue
			}
			parent := string(header.Value)
			linked[parent] = true
			if link := trace.LinkFromContext(propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{traceHeader: parent})); link.SpanContext.IsValid() {
				span.AddLink(link)
			}
			break
		}
	}
}
