package read

import (
	"context"
	"fmt"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/history/explain"
)

// during returns the text that reads a parameterized view for a period.
func (q *query) during(view string, since, until time.Time) string {
	return fmt.Sprintf("%s(since = %s, until = %s)", view, q.bind(since), q.bind(until))
}

type neighbour struct {
	AppID  string  `column:"app_id"`
	User   *string `column:"max(user)"`
	Ended  uint64  `column:"count()"`
	Failed uint64  `column:"countIf(ifNull(outcome IN ('failed', 'localization_failed', 'node_lost') OR (outcome = 'killed' AND exit_status = 137), false)) AS failed"`
}

func (s *Reader) scene(ctx context.Context, c history.Container) (scene explain.Scene, err error) {
	since, until := c.FinishedAt.Add(-explain.Vicinity), c.FinishedAt.Add(explain.Vicinity)
	changes, err := s.NodeEvents(ctx, NodeFilter{Cluster: c.Cluster, Node: *c.Host}, since, c.FinishedAt.Add(explain.NodeExpiry), Paging{})
	if err != nil {
		return scene, err
	}
	scene.Events = changes.Items

	q := &query{}
	q.from = q.during("held_containers", since, until)
	q.where("cluster = ? AND host = ? AND app_id != ? AND finished_at BETWEEN ? AND ?", c.Cluster, *c.Host, c.AppID, since, until)
	neighbours, err := all[neighbour](ctx, s, q.then("GROUP BY app_id ORDER BY failed DESC, app_id LIMIT 1000"))
	for _, n := range neighbours {
		scene.Neighbours = append(scene.Neighbours, explain.Neighbour(n))
	}
	return scene, err
}

func (s *Reader) readWait(ctx context.Context, d *explain.Dossier, inquiry explain.Inquiry) (err error) {
	if inquiry.Nodes {
		d.Nodes, err = all[history.NodeEvent](ctx, s, from("node_events").
			where("cluster = ? AND state IS NOT NULL", d.App.Cluster).whereGiven("time <= ?", inquiry.At).
			then("ORDER BY host, time DESC, ifNull(previous_state, '') = 'NEW', event_id LIMIT 1 BY host"))
	}
	if err != nil || (inquiry.Queue == "" && !d.AllNodesDown()) {
		return err
	}
	holders, err := s.Holders(ctx, d.App.Cluster, inquiry.Queue, inquiry.At, Paging{Limit: 1000})
	d.Holders = holders.Items
	return err
}

// previousRuns looks back far enough for a monthly job.
func (s *Reader) previousRuns(ctx context.Context, app history.App) ([]explain.Run, error) {
	type run struct {
		ID          string              `column:"id"`
		FinalStatus *events.FinalStatus `column:"final_status"`
	}
	q := from("job_runs")
	q.where(`id GLOBAL IN (SELECT app_id FROM summarized_runs WHERE user = ? AND finished_at BETWEEN ? AND ? AND cluster = ?
		AND job GLOBAL IN (SELECT job FROM summarized_runs WHERE app_id = ?) ORDER BY finished_at DESC, app_id LIMIT 20)`,
		*app.User, app.ListedAt().AddDate(0, 0, -35), app.ListedAt(), app.Cluster, app.ID).
		where("cluster = ? AND user = ? AND finished_at <= ? AND id != ?", app.Cluster, *app.User, app.ListedAt(), app.ID)
	found, err := all[run](ctx, s, q.then("ORDER BY finished_at DESC, id LIMIT 5"))
	if err != nil {
		return nil, err
	}
	runs, measured := make([]explain.Run, len(found)), false
	for i, row := range found {
		runs[i] = explain.Run{AppID: row.ID, FinalStatus: row.FinalStatus}
		if !measured && row.FinalStatus != nil && *row.FinalStatus == events.FinalStatusSucceeded {
			measured, err = true, s.readMemory(ctx, app.Cluster, &runs[i])
		}
	}
	return runs, err
}

func (s *Reader) readMemory(ctx context.Context, cluster string, run *explain.Run) error {
	type role struct {
		IsAM    bool    `column:"is_am"`
		AskedMB *uint32 `column:"max(memory_mb)"`
		PeakMB  *uint32 `column:"max(peak_memory_mb)"`
	}
	roles, err := all[role](ctx, s, from("containers").where("app_id = ? AND cluster = ? AND is_am IS NOT NULL", run.AppID, cluster).then("GROUP BY is_am"))
	for _, r := range roles {
		if memory := (explain.Memory{AskedMB: r.AskedMB, PeakMB: r.PeakMB}); r.IsAM {
			run.AM = memory
		} else {
			run.Workers = memory
		}
	}
	return err
}
