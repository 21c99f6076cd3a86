// Package retention removes old applications from the store, again and again.
package retention

import (
	"context"
	"log/slog"
	"time"

	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/platform/retry"
	"github.com/yarntrail/yarntrail/internal/store"
)

// Run removes the ended apps that are older than keep, at once and then until ctx is cancelled.
func Run(ctx context.Context, history *store.Store, keep time.Duration, log *slog.Logger) {
	// Each round rewrites the oldest parts, so long retentions get one a day.
	interval := min(max(keep/20, time.Second), 24*time.Hour)
	for {
		wait := interval
		switch apps, err := folder.New(history).Expire(ctx, time.Now().Add(-keep)); {
		case ctx.Err() != nil:
			return
		case err != nil:
			wait = min(interval, time.Minute)
			log.Warn("retention failed and will be tried again", "error", err)
		case apps > 0:
			log.Info("retention removed applications", "count", apps)
		}
		if !retry.Sleep(ctx, wait) {
			return
		}
	}
}
