package read

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/yarntrail/yarntrail/internal/history"
)

// attemptTally sums up the attempts of one app.
type attemptTally struct {
	AppID      string `column:"app_id"`
	Cluster    string `column:"cluster"`
	Recorded   uint64 `column:"count()"`
	LastNumber uint64 `column:"max(number)"`
	Whole      uint64 `column:"countIf(ifNull(complete, false))"`
	Lacking    uint64 `column:"countIf(ifNull(NOT complete, false))"`
}

// addDetails adds what a row of the apps view cannot hold, or would cost every reader of it too much.
func (s *Reader) addDetails(ctx context.Context, apps []history.App) error {
	if len(apps) == 0 {
		return nil
	}
	ids := make([]string, len(apps))
	for i, app := range apps {
		ids[i] = app.ID
	}
	var (
		waits   []history.Wait
		tallies []attemptTally
	)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		waits, err = all[history.Wait](ctx, s,
			from("waits").where("app_id IN ?", ids).then("ORDER BY attempt_id, since, until NULLS LAST, reason"))
		return err
	})
	group.Go(func() (err error) {
		tallies, err = all[attemptTally](ctx, s, from("attempts").where("app_id IN ?", ids).then("GROUP BY app_id, cluster"))
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}

	type key struct{ cluster, id string }
	waitsOf, tallyOf := map[key][]history.Wait{}, map[key]attemptTally{}
	for _, wait := range waits {
		waitsOf[key{wait.Cluster, wait.AppID}] = append(waitsOf[key{wait.Cluster, wait.AppID}], wait)
	}
	for _, tally := range tallies {
		tallyOf[key{tally.Cluster, tally.AppID}] = tally
	}
	for i := range apps {
		app := &apps[i]
		app.Waits = append([]history.Wait{}, waitsOf[key{app.Cluster, app.ID}]...)
		app.Complete = tallyOf[key{app.Cluster, app.ID}].complete(*app)
		if !app.TagsKnown {
			app.Tags = nil
		}
	}
	return nil
}

func (t attemptTally) complete(app history.App) *bool {
	switch {
	case t.Lacking > 0 || t.Recorded < t.LastNumber:
		return new(false)
	case app.Ended() && app.Attempts != nil && t.Whole == t.Recorded:
		return new(true)
	}
	return nil
}
