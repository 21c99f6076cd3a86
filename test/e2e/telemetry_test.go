package e2e

import (
	"encoding/hex"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

// otlpReceiver keeps what it is sent, by the name of the service.
type otlpReceiver struct {
	mutex   sync.Mutex
	metrics map[string]map[string]float64 // summed over attributes; a histogram's value is its count
	spans   map[string][]*tracepb.Span
}

func serviceOf(resource *resourcepb.Resource) string {
	for _, attribute := range resource.GetAttributes() {
		if attribute.GetKey() == "service.name" {
			return attribute.GetValue().GetStringValue()
		}
	}
	return ""
}

func (o *otlpReceiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var metrics metricspb.MetricsData
	var traces tracepb.TracesData
	message := map[string]proto.Message{"/v1/metrics": &metrics, "/v1/traces": &traces}[r.URL.Path]
	if body, err := io.ReadAll(r.Body); err != nil || message == nil || proto.Unmarshal(body, message) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for _, sent := range metrics.GetResourceMetrics() {
		values := map[string]float64{}
		for _, scope := range sent.GetScopeMetrics() {
			for _, m := range scope.GetMetrics() {
				for _, point := range append(m.GetSum().GetDataPoints(), m.GetGauge().GetDataPoints()...) {
					values[m.GetName()] += float64(point.GetAsInt()) + point.GetAsDouble()
				}
				for _, point := range m.GetHistogram().GetDataPoints() {
					values[m.GetName()] += float64(point.GetCount())
				}
			}
		}
		o.metrics[serviceOf(sent.GetResource())] = values
	}
	for _, sent := range traces.GetResourceSpans() {
		service := serviceOf(sent.GetResource())
		for _, scope := range sent.GetScopeSpans() {
			o.spans[service] = append(o.spans[service], scope.GetSpans()...)
		}
	}
}

func (o *otlpReceiver) metricsOf(service string) map[string]float64 {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return maps.Clone(o.metrics[service])
}

// spansOf returns the spans that have a name, by trace and span id.
func (o *otlpReceiver) spansOf(service, name string) map[string]*tracepb.Span {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	found := map[string]*tracepb.Span{}
	for _, span := range o.spans[service] {
		if span.GetName() == name {
			found[spanKey(span.GetTraceId(), span.GetSpanId())] = span
		}
	}
	return found
}

func spanKey(trace, span []byte) string { return hex.EncodeToString(trace) + hex.EncodeToString(span) }

// monitored is a service with its port for metrics and health.
type monitored struct {
	*rig.Process

	service, url string
}

func (m monitored) get(t require.TestingT, path string) (status int, body string) {
	response, err := http.Get(m.url + path)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

// scrape sums each metric over its labels.
func (m monitored) scrape(t require.TestingT) map[string]float64 {
	status, body := m.get(t, "/metrics")
	require.Equal(t, http.StatusOK, status, body)
	values := map[string]float64{}
	for line := range strings.Lines(body) {
		if !strings.HasPrefix(line, "#") {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			require.NoError(t, err)
			values[line[:strings.IndexAny(line, "{ ")]] += value
		}
	}
	return values
}

func (m monitored) awaitReadiness(t *testing.T, want int, reason string) {
	t.Helper()
	soon(t, func(c *assert.CollectT) {
		status, body := m.get(c, "/readyz")
		assert.Equal(c, want, status, m.service)
		assert.Contains(c, body, reason, m.service)
	})
	status, _ := m.get(t, "/healthz")
	assert.Equal(t, http.StatusOK, status, m.service)
}

func (m monitored) stop(t *testing.T) {
	t.Helper()
	m.Signal(t, syscall.SIGTERM)
	require.Zero(t, m.Wait(t))
	for line := range strings.Lines(m.Output()) {
		if !strings.HasPrefix(line, "ready: ") { // which is on standard output
			var record struct{ Time, Level, Msg string }
			require.NoError(t, json.Unmarshal([]byte(line), &record), line)
			assert.NotContains(t, []string{record.Time, record.Level, record.Msg}, "", line)
		}
	}
}

func soon(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, time.Minute, 100*time.Millisecond)
}

// A want of aboveZero stands for any such value.
const aboveZero = -1

type wantedMetric struct {
	otlp, prometheus string
	want             float64
}

func (o *otlpReceiver) awaitMetrics(t *testing.T, from monitored, wanted ...wantedMetric) {
	t.Helper()
	soon(t, func(c *assert.CollectT) {
		scraped, received := from.scrape(c), o.metricsOf(from.service)
		for _, m := range wanted {
			for name, values := range map[string]map[string]float64{m.prometheus: scraped, m.otlp: received} {
				if m.want == aboveZero {
					assert.Positive(c, values[name], name)
				} else {
					assert.Subset(c, values, map[string]float64{name: m.want}, name)
				}
			}
		}
	})
	manual, err := os.ReadFile("../../docs/operators/monitoring.md")
	require.NoError(t, err)
	for _, m := range wanted {
		assert.Contains(t, string(manual), "`"+strings.TrimSuffix(m.prometheus, "_count")+"`")
	}
}

func TestServicesReportMetricsTracesLogsAndHealth(t *testing.T) {
	rig.Slow(t)
	topic, server := rig.Kafka(t), rig.StartClickHouse(t)
	dsn, broker := server.Database().DSN, strings.Join(topic.Brokers, ",")
	otlp := &otlpReceiver{metrics: map[string]map[string]float64{}, spans: map[string][]*tracepb.Span{}}
	receiver := httptest.NewServer(otlp)
	t.Cleanup(receiver.Close)
	start := func(service, binary string, args ...string) monitored {
		command := exec.Command(rig.Binary(t, binary), append(args, "--metrics-listen", "127.0.0.1:0", "--log-format", "json")...)
		command.Env = append(os.Environ(), "OTEL_EXPORTER_OTLP_ENDPOINT="+receiver.URL,
			"OTEL_METRIC_EXPORT_INTERVAL=200", "OTEL_BSP_SCHEDULE_DELAY=200")
		process := rig.Start(t, command)
		return monitored{Process: process, service: service, url: process.WaitFor(t, `"serving metrics and health","url":"([^"]+)"`)[1]}
	}
	log, state := filepath.Join(t.TempDir(), "hadoop-yarn-nodemanager-n1.log"), t.TempDir()
	// publish replaces the log with one that has a damaged line and three events, to which its span adds one.
	publish := func(app int) monitored {
		const logger = "org.apache.hadoop.yarn.server.nodemanager.containermanager.container.ContainerImpl"
		var text strings.Builder
		steps("NEW LOCALIZING SCHEDULED RUNNING EXITED_WITH_SUCCESS DONE", func(from, to string) {
			text.WriteString(time.Now().UTC().Format("2006-01-02 15:04:05,000") + " INFO " + logger + ": Container " +
				containerID(app, 1, 1) + " transitioned from " + from + " to " + to + "\n")
		})
		damaged := strings.Replace(strings.SplitAfter(text.String(), "\n")[0], "to LOCALIZING", "to LOCALI", 1)
		require.NoError(t, os.RemoveAll(log))
		require.NoError(t, os.WriteFile(log, []byte(text.String()+damaged), 0o600))
		return start("yarntrail-publisher-nm", "publisher", "nm", "--kafka", broker, "--topic", topic.Name, "--log", log,
			"--state", state, "--host", "n1", "--rest", "none", "--timezone", "UTC", "--heartbeat", "200ms")
	}

	collector := start("yarntrail-collector", "collector", "--kafka", broker, "--topic", topic.Name, "--group", topic.Name,
		"--partitions", "1", "--clickhouse", dsn)
	collector.awaitReadiness(t, http.StatusOK, "ok")
	query := start("yarntrail-query", "query", "--clickhouse", dsn, "--listen", "127.0.0.1:0")
	query.awaitReadiness(t, http.StatusOK, "ok")
	api := stack.Client{URL: query.WaitFor(t, `^ready: (\S+)`)[1]}

	publisher := publish(1)
	publisher.awaitReadiness(t, http.StatusOK, "ok")
	otlp.awaitMetrics(t, publisher,
		wantedMetric{"yarntrail.publisher.events", "yarntrail_publisher_events_total", 4},
		wantedMetric{"yarntrail.publisher.unparsed_lines", "yarntrail_publisher_unparsed_lines_total", 1},
		wantedMetric{"yarntrail.publisher.lag", "yarntrail_publisher_lag_bytes", 0},
		wantedMetric{"yarntrail.publisher.gaps", "yarntrail_publisher_gaps_total", 0},
		wantedMetric{"yarntrail.publisher.spooled_events", "yarntrail_publisher_spooled_events", 0},
		wantedMetric{"yarntrail.publisher.errors", "yarntrail_publisher_errors_total", 0},
		wantedMetric{"process.memory.usage", "process_memory_usage_bytes", aboveZero},
		wantedMetric{"process.cpu.time", "process_cpu_time_seconds_total", aboveZero})
	publisher.stop(t)
	publisher = publish(2) // the end of the first log is gone
	otlp.awaitMetrics(t, publisher, wantedMetric{"yarntrail.publisher.gaps", "yarntrail_publisher_gaps_total", 1})

	writer := kafka.Writer{Addr: kafka.TCP(topic.Brokers...), Topic: topic.Name, Transport: &kafka.Transport{},
		RequiredAcks: kafka.RequireAll, BatchTimeout: time.Millisecond}
	defer writer.Close()
	require.NoError(t, writer.WriteMessages(t.Context(), kafka.Message{Value: []byte("not an event")}))
	otlp.awaitMetrics(t, collector,
		wantedMetric{"yarntrail.collector.rejects", "yarntrail_collector_rejects_total", 1},
		wantedMetric{"yarntrail.collector.events", "yarntrail_collector_events_total", aboveZero},
		wantedMetric{"yarntrail.collector.delay", "yarntrail_collector_delay_seconds_count", aboveZero},
		wantedMetric{"yarntrail.collector.batch_size", "yarntrail_collector_batch_size_count", aboveZero},
		wantedMetric{"yarntrail.collector.insert_duration", "yarntrail_collector_insert_duration_seconds_count", aboveZero},
		wantedMetric{"yarntrail.collector.gaps", "yarntrail_collector_gaps_total", 0})

	status, _ := api.Fetch(t, "/containers/"+containerID(1, 1, 1))
	assert.Equal(t, http.StatusOK, status)
	otlp.awaitMetrics(t, query, wantedMetric{"http.server.request.duration", "http_server_request_duration_seconds_count", 1})
	_, scraped := query.get(t, "/metrics")
	assert.Contains(t, scraped, `http_response_status_code="200",http_route="/api/v1/containers/{id}"`)

	soon(t, func(c *assert.CollectT) {
		assert.Len(c, otlp.spansOf(query.service, "GET /api/v1/containers/{id}"), 1)
		sends, linked := otlp.spansOf(publisher.service, "send "+topic.Name), 0
		for _, insert := range otlp.spansOf(collector.service, "insert") {
			for _, link := range insert.GetLinks() {
				if sends[spanKey(link.GetTraceId(), link.GetSpanId())] != nil {
					linked++
				}
			}
		}
		assert.Positive(c, linked, "inserts that link to a send")
	})

	server.Kill() // and heartbeats go on
	collector.awaitReadiness(t, http.StatusServiceUnavailable, "ClickHouse")
	query.awaitReadiness(t, http.StatusServiceUnavailable, "not ready")
	publisher.awaitReadiness(t, http.StatusOK, "ok")
	otlp.awaitMetrics(t, collector,
		wantedMetric{"yarntrail.collector.lag", "yarntrail_collector_lag", aboveZero},
		wantedMetric{"yarntrail.collector.errors", "yarntrail_collector_errors_total", aboveZero})
	publisher.stop(t)

	server.Restart()
	collector.awaitReadiness(t, http.StatusOK, "ok")
	query.awaitReadiness(t, http.StatusOK, "ok")
	otlp.awaitMetrics(t, collector, wantedMetric{"yarntrail.collector.lag", "yarntrail_collector_lag", 0})
	collector.stop(t)
	query.stop(t)
}
