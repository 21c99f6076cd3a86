package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"

	"golang.org/x/sync/errgroup"

	"github.com/yarntrail/yarntrail/internal/platform/telemetry"
)

// Monitor is a process's log and telemetry.
type Monitor struct {
	Log       *slog.Logger
	telemetry *telemetry.Telemetry
}

// Monitor starts the telemetry. Call it before anything that records.
func (l Logging) Monitor(ctx context.Context, service string) (*Monitor, error) {
	log := l.Logger()
	started, err := telemetry.Start(ctx, service, Version(), log)
	return &Monitor{Log: log, telemetry: started}, err
}

// Stop sends what is left, also if ctx is cancelled.
func (m *Monitor) Stop(ctx context.Context) {
	if err := m.telemetry.Shutdown(ctx); err != nil {
		m.Log.Warn("the last telemetry was lost", "error", err)
	}
}

// Metrics is the flag of a service's own port for metrics and health.
type Metrics struct {
	MetricsListen Address `placeholder:"HOST:PORT" help:"Serve /metrics, /healthz and /readyz here, without authentication."`
}

// Run runs a service until it returns, with metrics and health beside it if they were asked for.
func (m *Monitor) Run(ctx context.Context, flags Metrics, ready, service func(context.Context) error) error {
	if flags.MetricsListen == "" {
		return service(ctx)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", string(flags.MetricsListen))
	if err != nil {
		return fmt.Errorf("%w; pass another --metrics-listen", err)
	}
	m.Log.Info("serving metrics and health", "url", "http://"+listener.Addr().String())
	// A service that is draining is still alive, and a probe must find it so.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return serve(serving, listener, m.telemetry.Handler(ready), m.Log) })
	tasks.Go(func() error {
		defer stopServing()
		return service(ctx)
	})
	return tasks.Wait()
}
