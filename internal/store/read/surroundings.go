package read

import (
	"context"
	"fmt"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
)

// Neighbour counts the containers of an app that ended on a host.
type Neighbour struct {
	AppID  string  `column:"app_id"`
	User   *string `column:"max(user)"`
	Ended  uint64  `column:"count()"`
	Failed uint64  `column:"countIf(suspects_node) AS failed"`
}

// Neighbours returns the other apps that had a container end on a container's host in a period, with the most failures first.
func (s *Reader) Neighbours(ctx context.Context, c history.Container, since, until time.Time) ([]Neighbour, error) {
	q := records("container_records").
		where("cluster = ? AND host = ? AND app_id != ? AND finished_at BETWEEN ? AND ?", c.Cluster, *c.Host, c.AppID, since, until).
		where("app_id GLOBAL IN (SELECT app_id FROM container_records WHERE over_at BETWEEN ? AND ? AND host = ?)", since, until, *c.Host)
	return all[Neighbour](ctx, s, q.then("GROUP BY app_id ORDER BY failed DESC, app_id LIMIT 1000"))
}

// LastNodeChanges returns the last change of state of each host up to an instant. A zero instant means the end of the record.
func (s *Reader) LastNodeChanges(ctx context.Context, cluster string, at time.Time) ([]history.NodeEvent, error) {
	return all[history.NodeEvent](ctx, s, from("node_events").
		where("cluster = ? AND state IS NOT NULL", cluster).whereGiven("time <= ?", at).
		then("ORDER BY host, time DESC, ifNull(previous_state, '') = 'NEW', event_id LIMIT 1 BY host"))
}

// Run is a run of a recurring job.
type Run struct {
	AppID       string              `column:"app_id"`
	FinalStatus *events.FinalStatus `column:"final_status"`
}

// RunsBefore returns the last runs of an app's job by its user that finished between a time and its submission, newest first.
func (s *Reader) RunsBefore(ctx context.Context, app history.AppRow, since time.Time, limit int) ([]Run, error) {
	const earlier = "finished_at BETWEEN ? AND ? AND user = ? AND job = ? AND cluster = ? AND app_id != ?"
	values := []any{since, app.Listed, *app.User, *app.Job, app.Cluster, app.ID}
	// Unmerged rows repeat, so there are more candidates than are wanted.
	candidates := fmt.Sprintf("app_id GLOBAL IN (SELECT app_id FROM app_records WHERE active_until >= ? AND active_from <= ? AND %s ORDER BY finished_at DESC, app_id LIMIT %d)",
		earlier, 10*limit)
	q := records("app_records").where(earlier, values...).where(candidates, append([]any{since, app.Listed}, values...)...)
	return all[Run](ctx, s, q.then(fmt.Sprint("ORDER BY finished_at DESC, app_id LIMIT ", limit)))
}

// RoleMemory is the most that any of an app's AMs, or any of its workers, was given and used.
type RoleMemory struct {
	IsAM    bool    `column:"is_am"`
	AskedMB *uint32 `column:"max(memory_mb)"`
	PeakMB  *uint32 `column:"max(peak_memory_mb)"`
}

// MemoryByRole leaves out the containers whose role is unknown.
func (s *Reader) MemoryByRole(ctx context.Context, app history.AppRef) ([]RoleMemory, error) {
	return all[RoleMemory](ctx, s, records("container_records").ofApp(app).where("is_am IS NOT NULL").then("GROUP BY is_am"))
}
