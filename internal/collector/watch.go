package collector

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"

	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/platform/retry"
	"github.com/yarntrail/yarntrail/internal/store/migrate"
)

// refoldWatchInterval is how soon a collector takes up a refold that somebody else asked for.
const refoldWatchInterval = 10 * time.Second

func (c *Collector) watchSchema(ctx context.Context) error {
	for retry.Sleep(ctx, watchInterval) {
		if err := c.store.CheckSchema(ctx); errors.Is(err, migrate.ErrTooNew) { // the inserts report any other
			return err
		}
	}
	return nil
}

// watchRefolds works through each refold beside the collecting.
func (c *Collector) watchRefolds(ctx context.Context) error {
	refolding := c.newOutage("", "refold the history")
	refolding.hopeless = func(err error) bool { return errors.Is(err, migrate.ErrTooNew) }
	for {
		if err := refolding.retry(ctx, func() error { return c.refold(ctx) }); err != nil && ctx.Err() == nil {
			return err
		}
		if !retry.Sleep(ctx, refoldWatchInterval) {
			return nil
		}
	}
}

func (c *Collector) refold(ctx context.Context) error {
	logging, logged := rate.Sometimes{Interval: 10 * time.Second}, false
	err := folder.New(c.store).Refold(ctx, func(p folder.Progress) {
		c.metrics.refolded.Record(ctx, float64(p.Percent())/100)
		logging.Do(func() {
			logged = true
			c.config.Log.Info("refolding the history", "percent", p.Percent(), "events", p.Total)
		})
	})
	if err != nil {
		return err
	}
	if c.metrics.refolded.Record(ctx, 1); logged {
		c.config.Log.Info("refolded the history")
	}
	return nil
}
