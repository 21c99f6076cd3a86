package telemetry

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
)

// setEnvironment leaves no OTEL_* variable but the given ones.
func setEnvironment(t *testing.T, settings string) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv("OTEL_"+name, value)
	}
}

func start(t *testing.T, settings string) *Telemetry {
	setEnvironment(t, settings)
	started, err := Start(t.Context(), "collector", "v1", slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return started
}

func get(handler http.Handler, target string) (status int, body string) {
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, target, nil))
	return response.Code, response.Body.String()
}

func TestNothingIsExportedUnlessAskedFor(t *testing.T) {
	for settings, want := range map[string]bool{"": false, "EXPORTER_OTLP_PROTOCOL=grpc SERVICE_NAME=a": false, "TRACES_EXPORTER=otlp METRICS_EXPORTER=prometheus,otlp": true} {
		setEnvironment(t, settings)
		for _, s := range []signal{metricsSignal, tracesSignal} {
			got, err := s.exported()
			require.NoError(t, err)
			assert.Equal(t, want, got, "%s with %q", s, settings)
		}
	}
}

func TestShutdownSendsWhatTheEnvironmentAsksFor(t *testing.T) {
	for settings, want := range map[string][]string{
		"EXPORTER_OTLP_ENDPOINT=$URL":                             {"/v1/metrics", "/v1/traces"},
		"EXPORTER_OTLP_TRACES_ENDPOINT=$URL/spans":                {"/spans"},
		"EXPORTER_OTLP_ENDPOINT=$URL METRICS_EXPORTER=prometheus": {"/v1/traces"},
		"EXPORTER_OTLP_ENDPOINT=$URL TRACES_EXPORTER=none":        {"/v1/metrics"},
		"EXPORTER_OTLP_ENDPOINT=$URL TRACES_SAMPLER=always_off":   {"/v1/metrics"},
		"EXPORTER_OTLP_ENDPOINT=$URL SDK_DISABLED=TRUE":           nil,
	} {
		t.Run(settings, func(t *testing.T) {
			var mutex sync.Mutex
			var paths []string
			receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				mutex.Lock()
				defer mutex.Unlock()
				paths = append(paths, r.URL.Path)
			}))
			started := start(t, strings.ReplaceAll(settings, "$URL", receiver.URL))
			_, span := otel.Tracer("test").Start(t.Context(), "work")
			span.End()
			counter, err := otel.Meter("test").Int64Counter("test.work")
			require.NoError(t, err)
			counter.Add(t.Context(), 7)
			_, scraped := get(started.Handler(nil), "/metrics")
			assert.Contains(t, scraped, "\ntest_work_total 7\n")

			cancelled, cancel := context.WithCancel(t.Context())
			cancel()
			require.NoError(t, started.Shutdown(cancelled))
			receiver.Close()
			assert.ElementsMatch(t, want, paths)
		})
	}
}

func TestBothSignalsUseTheGivenCAAndHeaders(t *testing.T) {
	requests := make(chan string, 2)
	receiver := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests <- r.URL.Path + " " + r.Header.Get("Authorization") + " " + r.Header.Get("Content-Type")
	}))
	defer receiver.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: receiver.Certificate().Raw}), 0o600))
	started := start(t, "EXPORTER_OTLP_ENDPOINT="+receiver.URL+"/otlp/ EXPORTER_OTLP_CERTIFICATE="+ca+
		" EXPORTER_OTLP_HEADERS=team=a,authorization=Basic%20YQ==")
	_, span := otel.Tracer("test").Start(t.Context(), "work")
	span.End()
	require.NoError(t, started.Shutdown(t.Context()))
	require.Len(t, requests, 2)
	const headers = " Basic YQ== application/x-protobuf"
	assert.ElementsMatch(t, []string{"/otlp/v1/metrics" + headers, "/otlp/v1/traces" + headers}, []string{<-requests, <-requests})
}

func TestShutdownGivesUpOnASilentReceiver(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-t.Context().Done()
	}))
	t.Cleanup(receiver.Close)
	started := start(t, "EXPORTER_OTLP_TRACES_ENDPOINT="+receiver.URL+" EXPORTER_OTLP_TIMEOUT=3600000 BSP_EXPORT_TIMEOUT=3600000")
	_, span := otel.Tracer("test").Start(t.Context(), "work")
	span.End()
	assert.ErrorIs(t, started.Shutdown(t.Context()), context.DeadlineExceeded)
}

func TestSettingsThatWouldBeIgnoredAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"TRACES_EXPORTER=otlp EXPORTER_OTLP_PROTOCOL=grpc": `OTEL_EXPORTER_OTLP_PROTOCOL is "grpc", but only http/protobuf is supported`,
		"TRACES_EXPORTER=zipkin":                           `OTEL_TRACES_EXPORTER names "zipkin", which is not supported`,
		"EXPORTER_OTLP_METRICS_ENDPOINT=receiver:4318":     "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT must be a URL",
		"RESOURCE_ATTRIBUTES=team":                         "read OTEL_RESOURCE_ATTRIBUTES",

		"TRACES_EXPORTER=otlp EXPORTER_OTLP_HEADERS=team":               "OTEL_EXPORTER_OTLP_HEADERS must be a list",
		"TRACES_EXPORTER=otlp EXPORTER_OTLP_TIMEOUT=10s":                "OTEL_EXPORTER_OTLP_TIMEOUT must be a number of milliseconds",
		"TRACES_EXPORTER=otlp EXPORTER_OTLP_CERTIFICATE=telemetry.go":   "telemetry.go holds no PEM certificate",
		"TRACES_EXPORTER=otlp EXPORTER_OTLP_CLIENT_CERTIFICATE=missing": "and OTEL_EXPORTER_OTLP_CLIENT_KEY",
	} {
		setEnvironment(t, settings)
		_, err := Start(t.Context(), "collector", "v1", slog.New(slog.DiscardHandler))
		assert.ErrorContains(t, err, want)
	}
}

func TestTheEnvironmentOverridesTheIdentity(t *testing.T) {
	_, scraped := get(start(t, "").Handler(nil), "/metrics")
	assert.Regexp(t, `target_info\{host_name=".+",service_instance_id=".+",service_name="collector",service_version="v1"`, scraped)
	_, scraped = get(start(t, "SERVICE_NAME=mine RESOURCE_ATTRIBUTES=team=data").Handler(nil), "/metrics")
	assert.Regexp(t, `target_info\{.*service_name="mine",service_version="v1",team="data"`, scraped)
}

func TestAServiceThatIsNotReadyIsAliveAndSaysWhy(t *testing.T) {
	problem := errors.New("ClickHouse is down")
	handler := start(t, "").Handler(func(context.Context) error { return problem })
	status, body := get(handler, "/readyz")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.Equal(t, "not ready: ClickHouse is down\n", body)
	status, _ = get(handler, "/healthz")
	assert.Equal(t, http.StatusOK, status)
	problem = nil
	status, _ = get(handler, "/readyz")
	assert.Equal(t, http.StatusOK, status)
}

func TestRequestsCannotAddSeries(t *testing.T) {
	started, mux := start(t, ""), http.NewServeMux()
	mux.HandleFunc("GET /apps/{id}", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusConflict) })
	for _, target := range []string{"http://a:1/apps/1", "http://b:2/apps/2", "/one", "/two"} {
		get(Instrument(started, mux), target)
	}
	_, scraped := get(started.Handler(nil), "/metrics")
	const count = `http_server_request_duration_seconds_count{http_request_method="GET",`
	assert.Contains(t, scraped, count+`http_response_status_code="409",http_route="/apps/{id}"} 2`)
	assert.Contains(t, scraped, count+`http_response_status_code="404"} 2`)
}
