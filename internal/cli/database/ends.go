package database

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/store/read"
)

// ObserveEnds exports how apps ended in the last hour. It is a gauge by their own times, and no counter,
// so that imports, corrections and a second query service change nothing.
func ObserveEnds(source *store.Store, log *slog.Logger) error {
	observe := func(ctx context.Context, observer metric.Int64Observer) error {
		ctx, cancel := context.WithTimeout(ctx, observeTimeout)
		defer cancel()
		ends, err := read.New(source).EndsSince(ctx, time.Now().Add(-time.Hour))
		if err != nil {
			log.Debug("the gauge of ended applications is left out", "error", err)
		}
		for _, e := range ends {
			observer.Observe(int64(e.Apps), metric.WithAttributes(
				attribute.String("yarn_cluster", e.Cluster), attribute.String("result", e.Result),
				attribute.String("blame", e.Blame), attribute.String("cause_category", cmp.Or(e.Category, "none"))))
		}
		return nil
	}
	_, err := otel.Meter("yarntrail").Int64ObservableGauge("yarntrail.apps.ended_last_hour", metric.WithInt64Callback(observe),
		metric.WithDescription("Applications that ended in the last hour."))
	return err
}
