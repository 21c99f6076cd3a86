package read

import (
	"context"
	"strconv"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
)

// Bar is as much of a container as a picture of it needs.
type Bar struct {
	ID          string          `column:"id"`
	Host        *string         `column:"host"`
	IsAM        *bool           `column:"is_am"`
	Started     *bool           `column:"started"`
	Outcome     *events.Outcome `column:"outcome"`
	AllocatedAt *time.Time      `column:"allocated_at"`
	StartedAt   *time.Time      `column:"started_at"`
	FinishedAt  *time.Time      `column:"finished_at"`
	FirstSeenAt time.Time       `column:"first_seen_at"`
	LastSeenAt  time.Time       `column:"last_seen_at"`
}

// AppBars returns an app's newest containers, up to a limit.
func (s *Reader) AppBars(ctx context.Context, app history.AppRef, limit int) ([]Bar, error) {
	return s.newestBars(ctx, records("container_records").ofApp(app), limit)
}

// Bars returns the newest containers of all apps, up to a limit. An empty cluster means all.
func (s *Reader) Bars(ctx context.Context, cluster string, filter ContainerFilter, limit int) ([]Bar, error) {
	q := filter.restrict(records("container_records").whereGiven("cluster = ?", cluster))
	return s.newestBars(ctx, q.ofAppsAlive(filter.Since, earliest(history.EndOfTime, filter.Until)), limit)
}

func (s *Reader) newestBars(ctx context.Context, q *query, limit int) ([]Bar, error) {
	return all[Bar](ctx, s, q.then("ORDER BY listed_at DESC, id DESC LIMIT "+strconv.Itoa(limit)))
}
