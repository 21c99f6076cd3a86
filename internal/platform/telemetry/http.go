package telemetry

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
)

const readyTimeout = 3 * time.Second

// requestView drops the labels that come from the Host header, with which a client could add series at will.
var requestView = metric.NewView(
	metric.Instrument{Name: "http.server.*"},
	metric.Stream{AttributeFilter: attribute.NewAllowKeysFilter("http.request.method", "http.route", "http.response.status_code")},
)

// Handler serves /metrics, /healthz and /readyz. The last is a 503 with the reason while
// ready fails. A nil ready means always ready.
func (t *Telemetry) Handler(ready func(context.Context) error) http.Handler {
	mux := http.NewServeMux()
	// A compressor takes more memory than all the metrics.
	mux.Handle("GET /metrics", promhttp.HandlerFor(t.registry, promhttp.HandlerOpts{DisableCompression: true}))
	mux.Handle("GET /healthz", probe(nil))
	mux.Handle("GET /readyz", probe(ready))
	return mux
}

func probe(check func(context.Context) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if check != nil {
			ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
			defer cancel()
			if err := check(ctx); err != nil {
				http.Error(w, "not ready: "+err.Error(), http.StatusServiceUnavailable)
				return
			}
		}
		fmt.Fprintln(w, "ok")
	}
}

// Instrument times and traces each request. The route is the pattern of an http.ServeMux,
// which is lost if a handler between the two replaces the request, as WithContext does.
// It is no method, because the linker keeps those, and the publisher would carry it unused.
func Instrument(t *Telemetry, next http.Handler) http.Handler {
	return otelhttp.NewHandler(next, "", otelhttp.WithMeterProvider(t.meters))
}
