package folder

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/history/fold"
	"github.com/yarntrail/yarntrail/internal/platform/retry"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/store/migrate"
	"github.com/yarntrail/yarntrail/internal/store/write"
	"github.com/yarntrail/yarntrail/internal/yarn/failure"
)

const (
	// appsInAStep is what is folded again after a kill. A step takes a second or so, and thus fits between the outages of a shaky cluster.
	appsInAStep = 500
	// patience is how long a Rebuild goes on failing without progress.
	patience = 5 * time.Minute
	// lease is how long after a worker's last step another takes over. Two at once only waste time.
	lease = 10 * time.Second
)

// worker tells this process's steps from another's.
var worker = rand.Text()

// Progress is how far a refold has got.
type Progress struct {
	// Events of Total have been read. Repeats and events about no app count only in Total.
	Events, Total uint64
	// Setback is why the last step failed, if it did. It will be tried again.
	Setback error
}

// Percent stays below 100, which is for the end.
func (p Progress) Percent() uint64 { return min(99, 100*p.Events/max(1, p.Total)) }

// AskForRefold has all records made anew, by whoever calls Refold. Each replaces its old self, so answers stay whole meanwhile.
func (f *Folder) AskForRefold(ctx context.Context) error {
	_, err := f.beginEpoch(ctx, true)
	return err
}

// AdoptCauseRules makes a site's rules for causes those of the database, and asks for a refold if they have changed.
func (f *Folder) AdoptCauseRules(ctx context.Context, rules *failure.Rules) error {
	last, err := f.epoch(ctx)
	if err != nil || last.CauseRules == rules.Source() {
		return err
	}
	return write.Epoch(ctx, f.store, last.Number+1, fold.Rules, true, rules.Source())
}

// AdoptRules asks for a refold if the records follow older rules, or are missing after an upgrade.
func (f *Folder) AdoptRules(ctx context.Context) error {
	epoch, err := f.epoch(ctx)
	if err != nil {
		return err
	}
	if epoch.Rules == fold.Rules {
		// In this order, because a refold shows the history before it says that it has finished.
		progress, _, err := f.latestRefold(ctx)
		if err != nil || !progress.Finished {
			return err
		}
		if whole, err := f.reader.Whole(ctx); err != nil || whole {
			return err
		}
	}
	return f.AskForRefold(ctx)
}

func (f *Folder) latestRefold(ctx context.Context) (progress history.RefoldProgress, taken bool, err error) {
	epoch, err := f.epoch(ctx)
	if err != nil || epoch.Refold == 0 {
		return history.RefoldProgress{Finished: true}, false, err
	}
	progress, ageMS, err := f.reader.RefoldProgress(ctx, epoch.Refold)
	return progress, progress.Step > 0 && progress.Worker != worker && ageMS < lease.Milliseconds(), err
}

// Refold returns once no refold is pending. It carries on where the last worker stopped, and watches while another is at it.
func (f *Folder) Refold(ctx context.Context, report func(Progress)) error {
	for {
		progress, taken, err := f.latestRefold(ctx)
		if err != nil || progress.Finished {
			return err
		}
		total, err := f.reader.EventCount(ctx)
		if err != nil {
			return err
		}
		report(Progress{Events: progress.Events, Total: total})
		if taken {
			if !retry.Sleep(ctx, time.Second) {
				return ctx.Err()
			}
			continue
		}
		if err := f.step(ctx, &progress); err != nil {
			return err
		}
		progress.Step, progress.Worker = progress.Step+1, worker
		if err := write.RefoldProgress(ctx, f.store, progress); err != nil {
			return err
		}
	}
}

func (f *Folder) step(ctx context.Context, progress *history.RefoldProgress) error {
	if progress.Step == 0 {
		return f.prepareRefold(ctx)
	}
	apps, err := f.reader.AppsAfter(ctx, progress.LastApp, appsInAStep)
	if err != nil {
		return err
	}
	f.last = nil // or the first step would be done twice
	events, err := f.fold(ctx, wholeApps(apps))
	if err != nil {
		return err
	}
	// A step that is not full has met the end. Later apps are their collectors' to fold, and on a busy cluster never stop coming.
	if progress.Finished = len(apps) < appsInAStep; progress.Finished {
		return f.finishRefold(ctx, progress.Epoch)
	}
	progress.LastApp, progress.Events = apps[len(apps)-1].ID, progress.Events+events
	return nil
}

// prepareRefold indexes the facts anew, and finishes any deletion, whose apps may be half gone.
func (f *Folder) prepareRefold(ctx context.Context) error {
	facts := set[history.Fact]{}
	err := f.reader.InputsOfTypes(ctx, fold.FactTypes, func(e *history.Input) {
		if fact, found := fold.FactOf(e); found {
			facts.add(fact)
		}
	})
	if err == nil {
		err = write.Facts(ctx, f.store, slices.Collect(maps.Keys(facts)))
	}
	if err != nil {
		return err
	}
	return f.finishRounds(ctx)
}

// finishRefold folds the nodes and gaps, and deletes each record that the refold has not replaced, since no event backs it.
func (f *Folder) finishRefold(ctx context.Context, epoch uint32) error {
	clusters, err := f.reader.ClusterNames(ctx)
	if err != nil {
		return err
	}
	work := NewWork()
	for _, cluster := range clusters {
		if err := f.addAppless(ctx, work, cluster); err != nil {
			return err
		}
	}
	if err := f.Fold(ctx, work); err != nil {
		return err
	}
	if err := f.keeper.DeleteOlder(ctx, epoch); err != nil {
		return err
	}
	if err := f.keeper.DeleteVoid(ctx, epoch); err != nil {
		return err
	}
	return f.keeper.ShowHistory(ctx)
}

// Rebuild makes all records anew, and returns when it is done. It waits out an outage, because another Rebuild would start over.
// If it is cut short, a collector finishes it.
func (f *Folder) Rebuild(ctx context.Context, report func(Progress)) error {
	if err := f.AskForRefold(ctx); err != nil {
		return err
	}
	var (
		last         Progress
		err          error
		failingSince time.Time
	)
	retry.Until(ctx, time.Second, func() retry.Next {
		err = f.Refold(ctx, func(p Progress) {
			if p.Events > last.Events {
				failingSince = time.Time{}
			}
			last = p
			report(p)
		})
		failingSince = cmp.Or(failingSince, time.Now())
		if err == nil || ctx.Err() != nil || time.Since(failingSince) > patience || errors.Is(err, migrate.ErrTooNew) || errors.Is(store.Denial(err), store.ErrDenied) {
			return retry.Stop
		}
		report(Progress{Events: last.Events, Total: last.Total, Setback: store.WithCause(err)})
		return retry.Later
	})
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}
