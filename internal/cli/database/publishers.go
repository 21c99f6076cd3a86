package database

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/store/read"
)

// observeTimeout is half of the time that Prometheus gives a scrape.
const observeTimeout = 5 * time.Second

type publisherGauges struct {
	count, lag      metric.Int64ObservableGauge
	silence, gapAge metric.Float64ObservableGauge
}

// ObservePublishers exports what the store knows of all publishers, so that alerts need no scrape of the nodes.
// While the store cannot be read the gauges are absent, and not zero.
func ObservePublishers(source *store.Store, log *slog.Logger) error {
	meter := otel.Meter("yarntrail")
	var g publisherGauges
	var errs [4]error
	g.count, errs[0] = meter.Int64ObservableGauge("yarntrail.publishers",
		metric.WithDescription("Publishers, by the status of their last heartbeat."))
	g.lag, errs[1] = meter.Int64ObservableGauge("yarntrail.publishers.lag", metric.WithUnit("By"),
		metric.WithDescription("The largest lag of a live publisher."))
	g.silence, errs[2] = meter.Float64ObservableGauge("yarntrail.publishers.silence", metric.WithUnit("s"),
		metric.WithDescription("Time since the last heartbeat of a silent publisher."))
	g.gapAge, errs[3] = meter.Float64ObservableGauge("yarntrail.gaps.latest_age", metric.WithUnit("s"),
		metric.WithDescription("Time since the newest gap."))
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	_, err := meter.RegisterCallback(func(ctx context.Context, observer metric.Observer) error {
		ctx, cancel := context.WithTimeout(ctx, observeTimeout)
		defer cancel()
		if err := g.read(ctx, source, observer); err != nil {
			log.Debug("the publishers' gauges are left out", "error", err)
		}
		return nil
	}, g.count, g.lag, g.silence, g.gapAge)
	return err
}

func (g publisherGauges) read(ctx context.Context, source *store.Store, observer metric.Observer) error {
	gaps, err := read.New(source).Gaps(ctx, "", time.Time{}, time.Time{}, read.Paging{Limit: 1})
	if err != nil {
		return err
	}
	for _, gap := range gaps.Items {
		observer.ObserveFloat64(g.gapAge, time.Since(gap.FoundAt).Seconds())
	}

	type fleet struct {
		cluster string
		daemon  history.Daemon
	}
	fleets := map[fleet][]history.Publisher{}
	for cursor := new(""); cursor != nil; {
		page, err := read.New(source).Publishers(ctx, read.PublisherFilter{}, read.Paging{Limit: 1000, Cursor: *cursor})
		if err != nil {
			return err
		}
		for _, p := range page.Items {
			key := fleet{p.Cluster, p.Daemon}
			fleets[key] = append(fleets[key], p)
		}
		cursor = page.Next
	}
	for key, members := range fleets {
		// Many sites give "cluster" to every target, and Prometheus would rename ours.
		g.observe(observer, members, metric.WithAttributes(attribute.String("yarn_cluster", key.cluster), attribute.String("daemon", key.daemon)))
	}
	return nil
}

func (g publisherGauges) observe(observer metric.Observer, members []history.Publisher, fleet metric.MeasurementOption) {
	counts := map[history.PublisherStatus]int64{history.Live: 0, history.Silent: 0, history.Stopped: 0}
	var lag uint64
	for _, p := range members {
		counts[p.Status]++
		switch {
		case p.Status == history.Silent:
			observer.ObserveFloat64(g.silence, time.Since(p.HeartbeatAt).Seconds(), fleet, metric.WithAttributes(attribute.String("host", p.Host)))
		case p.Status == history.Live && p.LagBytes != nil:
			lag = max(lag, *p.LagBytes)
		}
	}
	if counts[history.Live] > 0 {
		observer.ObserveInt64(g.lag, int64(lag), fleet)
	}
	for status, count := range counts {
		observer.ObserveInt64(g.count, count, fleet, metric.WithAttributes(attribute.String("status", string(status))))
	}
}
