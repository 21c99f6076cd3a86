package lookup

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/history/explain"
	"github.com/yarntrail/yarntrail/internal/history/piecewise"
	"github.com/yarntrail/yarntrail/internal/store/read"
)

// Record is all of an app's own that an explanation needs.
type Record struct {
	history.AppRow

	// Attempts are oldest first.
	Attempts []history.Attempt
	survey   *explain.Survey
}

// Record reads an app for its explanation.
func (h *History) Record(ctx context.Context, key read.AppKey) (Record, error) {
	r, err := h.read(ctx, key, piecewise.Want{Survey: true})
	if err != nil {
		return Record{}, err
	}
	row, attempts := r.App.Records()
	return Record{row, attempts, &r.Survey}, nil
}

// Explain gathers what happened around an app, and says what happened to it.
func (h *History) Explain(ctx context.Context, record Record) (history.Explanation, error) {
	d := explain.NewDossier(record.App, record.Attempts, record.survey)
	suspects, inquiry, wantsRuns := d.Suspects(), d.Inquiry(), d.WantsRuns()
	scenes := make([]explain.Scene, len(suspects))
	group, ctx := errgroup.WithContext(ctx)
	for i, c := range suspects {
		group.Go(func() (err error) {
			scenes[i], err = h.scene(ctx, c)
			return err
		})
	}
	group.Go(func() error { return h.readWait(ctx, d, inquiry) })
	if wantsRuns {
		group.Go(func() (err error) {
			d.Runs, err = h.previousRuns(ctx, record.AppRow)
			return err
		})
	}
	group.Go(func() error {
		var until time.Time
		if d.App.FinishedAt != nil {
			until = d.App.LastSeenAt
		}
		gaps, err := h.Gaps(ctx, d.App.Cluster, d.App.ListedAt(), until, read.Paging{})
		d.Gaps = gaps.Items
		return err
	})
	if err := group.Wait(); err != nil {
		return history.Explanation{}, err
	}
	d.Scenes = map[string]explain.Scene{}
	for i, c := range suspects {
		d.Scenes[c.ID] = scenes[i]
	}
	return explain.Explain(d), nil
}

func (h *History) scene(ctx context.Context, c history.Container) (scene explain.Scene, err error) {
	since, until := c.FinishedAt.Add(-explain.Vicinity), c.FinishedAt.Add(explain.Vicinity)
	changes, err := h.NodeEvents(ctx, read.NodeFilter{Cluster: c.Cluster, Node: *c.Host}, since, c.FinishedAt.Add(explain.NodeExpiry), read.Paging{})
	if err != nil {
		return scene, err
	}
	scene.Events = changes.Items
	neighbours, err := h.Neighbours(ctx, c, since, until)
	for _, n := range neighbours {
		scene.Neighbours = append(scene.Neighbours, explain.Neighbour(n))
	}
	return scene, err
}

func (h *History) readWait(ctx context.Context, d *explain.Dossier, inquiry explain.Inquiry) (err error) {
	if inquiry.Nodes {
		d.Nodes, err = h.LastNodeChanges(ctx, d.App.Cluster, inquiry.At)
	}
	if err != nil || (inquiry.Queue == "" && !d.AllNodesDown()) {
		return err
	}
	holders, err := h.Holders(ctx, d.App.Cluster, inquiry.Queue, inquiry.At, read.Paging{Limit: 1000})
	d.Holders = holders.Items
	return err
}

// previousRuns looks back far enough for a monthly job.
func (h *History) previousRuns(ctx context.Context, app history.AppRow) ([]explain.Run, error) {
	found, err := h.RunsBefore(ctx, app, app.Listed.AddDate(0, 0, -35), 5)
	runs, measured := make([]explain.Run, len(found)), false
	for i, run := range found {
		runs[i] = explain.Run{AppID: run.AppID, FinalStatus: run.FinalStatus}
		if !measured && run.FinalStatus != nil && *run.FinalStatus == events.FinalStatusSucceeded {
			measured, err = true, h.readMemory(ctx, app.Cluster, &runs[i])
		}
	}
	return runs, err
}

func (h *History) readMemory(ctx context.Context, cluster string, run *explain.Run) error {
	roles, err := h.MemoryByRole(ctx, history.AppRef{Cluster: cluster, ID: run.AppID})
	for _, role := range roles {
		if memory := (explain.Memory{AskedMB: role.AskedMB, PeakMB: role.PeakMB}); role.IsAM {
			run.AM = memory
		} else {
			run.Workers = memory
		}
	}
	return err
}
