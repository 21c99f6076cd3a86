package collector

import (
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric/noop"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/test/rig"
)

// meter measures the collectors that are made after the call.
func meter(t *testing.T) sdkmetric.Reader {
	t.Setenv("OTEL_SDK_DISABLED", "false") // panics in a parallel test, since the provider is global too
	reader := sdkmetric.NewManualReader()
	otel.SetMeterProvider(noop.NewMeterProvider()) // takes the instruments of earlier tests
	otel.SetMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)))
	t.Cleanup(func() { otel.SetMeterProvider(noop.NewMeterProvider()) })
	return reader
}

// measure returns each series' value, which for a histogram is its sum.
func measure(t *testing.T, reader sdkmetric.Reader) map[string]float64 {
	var collected metricdata.ResourceMetrics
	require.NoError(t, reader.Collect(t.Context(), &collected))
	values := map[string]float64{}
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			set := func(attributes attribute.Set, value float64) {
				values[strings.TrimSpace(strings.TrimPrefix(m.Name, "yarntrail.collector.")+" "+attributes.Encoded(attribute.DefaultEncoder()))] = value
			}
			var points []metricdata.DataPoint[int64]
			switch data := m.Data.(type) {
			case metricdata.Sum[int64]:
				points = data.DataPoints
			case metricdata.Gauge[int64]:
				points = data.DataPoints
			case metricdata.Histogram[int64]:
				set(data.DataPoints[0].Attributes, float64(data.DataPoints[0].Sum))
			case metricdata.Histogram[float64]:
				set(data.DataPoints[0].Attributes, data.DataPoints[0].Sum)
			}
			for _, point := range points {
				set(point.Attributes, float64(point.Value))
			}
		}
	}
	return values
}

func (f *fixture) write(messages ...kafka.Message) {
	f.t.Helper()
	writer := kafka.Writer{Addr: kafka.TCP(f.config.Brokers...), Topic: f.config.Topic, Transport: &kafka.Transport{},
		RequiredAcks: kafka.RequireAll, BatchTimeout: time.Millisecond}
	defer writer.Close()
	require.NoError(f.t, writer.WriteMessages(f.t.Context(), messages...))
}

func TestMetricsFollowAnOutage(t *testing.T) {
	rig.Slow(t)
	reader := meter(t)
	f := prepared(t, Config{Partitions: 1})
	assert.Subset(t, measure(t, reader), map[string]float64{"events": 0, "rejects kind=refused": 0, "gaps kind=topic_reset": 0, "errors step=commit": 0})
	awaitLag := func(want float64) {
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.Subset(c, measure(t, reader), map[string]float64{"lag partition=0": want})
		}, patience, 20*time.Millisecond)
	}

	mend := f.breakInserts()
	f.send(10, events.Structured)
	f.start()
	f.awaitLog("cannot insert into ClickHouse", 1)
	awaitLag(10)
	f.send(1000, events.Structured)
	f.write(kafka.Message{Value: []byte("text")}, kafka.Message{Value: []byte("{}")}, kafka.Message{Value: make([]byte, events.MaxEventBytes+1)})
	awaitLag(1013)
	mend()
	awaitLag(0)

	got := measure(t, reader)
	assert.Subset(t, got, map[string]float64{
		"events": 1010, "batch_size": 1013, "rejects kind=not_json": 1, "rejects kind=invalid": 1, "rejects kind=too_large": 1,
	})
	assert.Positive(t, got["errors step=insert"])
	assert.Positive(t, got["insert_duration"])
	assert.Greater(t, got["delay"], time.Since(time.UnixMilli(1700000001000)).Seconds())
}

func TestAnInsertLinksToEachSendOnce(t *testing.T) {
	f := prepared(t, Config{Partitions: 1})
	spans := tracetest.NewSpanRecorder()
	f.tracer = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)).Tracer(scope)
	from := func(span string) kafka.Message {
		return kafka.Message{Headers: []kafka.Header{{Key: traceHeader, Value: []byte("00-0af7651916cd43dd8448eb211c80319c-" + span + "-01")}}}
	}
	f.write(from("1111111111111111"), from("1111111111111111"), from("damaged"), kafka.Message{}, from("2222222222222222"))
	f.start()
	require.NoError(t, f.caughtUpWithin(patience))

	var linked []string
	for _, span := range spans.Ended() {
		for _, link := range span.Links() {
			linked = append(linked, link.SpanContext.SpanID().String())
		}
	}
	assert.Equal(t, []string{"1111111111111111", "2222222222222222"}, linked)
}
