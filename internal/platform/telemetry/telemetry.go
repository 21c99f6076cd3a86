// Package telemetry sets up OpenTelemetry for a service, and serves its metrics and health.
// Other packages record through OpenTelemetry's global API and do not import this one.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace/noop"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
)

const flushTimeout = 3 * time.Second

// Telemetry holds a process's metrics and traces.
type Telemetry struct {
	registry *prometheus.Registry
	meters   *metric.MeterProvider
	tracers  *trace.TracerProvider // nil unless traces are exported
}

// Start installs the global providers and the W3C propagator. Call it once, before anything
// makes an instrument. It contacts nothing unless the OTEL_* variables ask for OTLP.
func Start(ctx context.Context, service, version string, log *slog.Logger) (*Telemetry, error) {
	sendMetrics, err := metricsSignal.exported()
	if err != nil {
		return nil, err
	}
	sendTraces, err := tracesSignal.exported()
	if err != nil {
		return nil, err
	}
	warnings := rate.Sometimes{First: 3, Interval: time.Minute}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		warnings.Do(func() { log.Warn("telemetry failed", "error", err) })
	}))

	identity, err := identify(ctx, service, version)
	if err != nil {
		return nil, fmt.Errorf("read OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	t := &Telemetry{registry: prometheus.NewRegistry()}
	if err := t.startMetrics(ctx, identity, sendMetrics); err != nil {
		return nil, fmt.Errorf("set up metrics: %w", err)
	}
	if err := t.startTraces(ctx, identity, sendTraces); err != nil {
		return nil, errors.Join(fmt.Errorf("set up traces: %w", err), t.Shutdown(ctx))
	}
	return t, nil
}

// identify lets the environment override everything. Without the host and the instance,
// a receiver could not tell one node's publisher from another's.
func identify(ctx context.Context, service, version string) (*resource.Resource, error) {
	return resource.New(ctx,
		resource.WithService(),
		resource.WithAttributes(attribute.String("service.name", service), attribute.String("service.version", version)),
		resource.WithHost(),
		resource.WithTelemetrySDK(),
		resource.WithFromEnv(),
	)
}

func (t *Telemetry) startMetrics(ctx context.Context, identity *resource.Resource, send bool) error {
	scraped, err := otelprometheus.New(otelprometheus.WithRegisterer(t.registry), otelprometheus.WithoutScopeInfo())
	if err != nil {
		return err
	}
	options := []metric.Option{metric.WithResource(identity), metric.WithReader(scraped), metric.WithView(requestView)}
	if send {
		exporter, err := otlpmetrichttp.New(ctx, otlpmetrichttp.WithEndpointURL(metricsSignal.url()))
		if err != nil {
			return err
		}
		options = append(options, metric.WithReader(metric.NewPeriodicReader(exporter)))
	}
	t.meters = metric.NewMeterProvider(options...)
	otel.SetMeterProvider(t.meters)
	return observeProcess(t.meters)
}

func (t *Telemetry) startTraces(ctx context.Context, identity *resource.Resource, send bool) error {
	otel.SetTextMapPropagator(propagation.TraceContext{})
	if !send {
		otel.SetTracerProvider(noop.NewTracerProvider())
		return nil
	}
	if err := errors.Join(tracesSignal.checkHeaders(), tracesSignal.checkTimeout(), tracesSignal.checkCertificates()); err != nil {
		return err
	}
	// Retries and a compressor would both cost memory on every node.
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(tracesSignal.url()),
		otlptracehttp.WithRetry(otlptracehttp.RetryConfig{Enabled: false}), otlptracehttp.WithCompression(otlptracehttp.NoCompression))
	if err != nil {
		return err
	}
	t.tracers = trace.NewTracerProvider(trace.WithResource(identity), trace.WithBatcher(exporter))
	otel.SetTracerProvider(t.tracers)
	return nil
}

// Shutdown sends what is left. It has a deadline of its own, so ctx may already be cancelled.
// An error means that some telemetry was lost, which is no reason for a command to fail.
func (t *Telemetry) Shutdown(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
	defer cancel()
	var flushes errgroup.Group
	flushes.Go(func() error { return t.meters.Shutdown(ctx) })
	if t.tracers != nil {
		flushes.Go(func() error { return t.tracers.Shutdown(ctx) })
	}
	if err := flushes.Wait(); err != nil {
		return fmt.Errorf("flush telemetry: %w", err)
	}
	return nil
}
