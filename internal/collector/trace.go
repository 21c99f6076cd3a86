package collector

import (
	"context"
	"maps"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const (
	traceHeader = "traceparent"
	maxLinks    = 128
)

// startInsertSpan links the span to the sends that produced the records.
func (c *Collector) startInsertSpan(ctx context.Context, l *load) (context.Context, trace.Span) {
	ctx, span := c.tracer.Start(ctx, "insert", trace.WithNewRoot(), trace.WithSpanKind(trace.SpanKindConsumer), trace.WithAttributes(
		attribute.String("messaging.system", "kafka"),
		attribute.String("messaging.destination.name", c.config.Topic),
		attribute.Int("messaging.batch.message_count", l.records)))
	unrelated := trace.ContextWithSpanContext(ctx, trace.SpanContext{})
	for _, parent := range slices.Sorted(maps.Keys(l.sends)) {
		if link := trace.LinkFromContext(propagation.TraceContext{}.Extract(unrelated, propagation.MapCarrier{traceHeader: parent})); link.SpanContext.IsValid() {
			span.AddLink(link)
		}
	}
	return ctx, span
}
