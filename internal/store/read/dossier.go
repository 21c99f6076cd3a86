package read

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/history/explain"
)

// Dossier gathers what an app's explanation needs. Its size does not grow with the app's.
func (s *Reader) Dossier(ctx context.Context, key AppKey) (*explain.Dossier, error) {
	d := &explain.Dossier{}
	if err := s.readOwnRecord(ctx, key, d); err != nil {
		return nil, err
	}
	return d, s.readSurroundings(ctx, d)
}

// readOwnRecord needs no cluster for the app's rows, because App fails if two have the id.
func (s *Reader) readOwnRecord(ctx context.Context, key AppKey, d *explain.Dossier) error {
	own := func(view string) *query {
		return from(view).where("app_id = ?", key.ID.String()).whereGiven("cluster = ?", key.Cluster)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		d.App, err = s.App(ctx, key)
		return err
	})
	group.Go(func() (err error) {
		d.Attempts, err = all[history.Attempt](ctx, s, own("attempts").then("ORDER BY number DESC LIMIT 100"))
		slices.Reverse(d.Attempts)
		return err
	})
	group.Go(func() (err error) {
		d.Samples, err = all[history.Container](ctx, s, own("containers").then(`
			ORDER BY attempt_id DESC, is_am DESC, finished_at, id
			LIMIT 1 BY attempt_id, is_am, outcome, nm_outcome, exit_status LIMIT 1000`))
		return err
	})
	group.Go(func() error {
		tallies, err := all[tally](ctx, s, own("containers").then("GROUP BY outcome, nm_outcome"))
		for _, t := range tallies {
			d.Tallies = append(d.Tallies, explain.Tally(t))
		}
		return err
	})
	return group.Wait()
}

type tally struct {
	Outcome       *events.Outcome `column:"outcome"`
	NMOutcome     *events.Outcome `column:"nm_outcome"`
	Containers    uint64          `column:"count()"`
	Started       uint64          `column:"countIf(ifNull(started, false))"`
	Unwitnessed   uint64          `column:"countIf(ifNull(started, true) AND NOT has(seen_by, 'nm'))"`
	HeldSeconds   *uint64         `column:"if(count(abs(dateDiff('millisecond', allocated_at, finished_at)) AS ms) = count(), intDiv(sum(ms), 1000), NULL)"`
	MemorySeconds *uint64         `column:"if(count(ms * memory_mb) = count(), intDiv(sum(ms * memory_mb), 1000), NULL)"`
}

func (s *Reader) readSurroundings(ctx context.Context, d *explain.Dossier) error {
	suspects, inquiry, wantsRuns := d.Suspects(), d.Inquiry(), d.WantsRuns()
	scenes := make([]explain.Scene, len(suspects))
	group, ctx := errgroup.WithContext(ctx)
	for i, c := range suspects {
		group.Go(func() (err error) {
			scenes[i], err = s.scene(ctx, c)
			return err
		})
	}
	group.Go(func() error { return s.readWait(ctx, d, inquiry) })
	if wantsRuns {
		group.Go(func() (err error) {
			d.Runs, err = s.previousRuns(ctx, d.App)
			return err
		})
	}
	group.Go(func() error {
		var until time.Time
		if d.App.FinishedAt != nil {
			until = d.App.LastSeenAt
		}
		gaps, err := s.Gaps(ctx, d.App.Cluster, d.App.ListedAt(), until, Paging{})
		d.Gaps = gaps.Items
		return err
	})
	err := group.Wait()
	d.Scenes = map[string]explain.Scene{}
	for i, c := range suspects {
		d.Scenes[c.ID] = scenes[i]
	}
	return err
}
