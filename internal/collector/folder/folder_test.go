package folder_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/history/fold"
	"github.com/yarntrail/yarntrail/internal/store/migrate"
	"github.com/yarntrail/yarntrail/internal/store/upkeep"
	"github.com/yarntrail/yarntrail/internal/store/write"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

func storeUnfolded(t *testing.T, r *stack.Reader, all ...events.Event) *folder.Work {
	work, err := stack.BatchOf(t, all...).Store(t.Context(), r.Store)
	require.NoError(t, err)
	return work
}

func text(t *testing.T, r *stack.Reader, query string) (answer string) {
	t.Helper()
	require.NoError(t, r.SQL.QueryRow(t.Context(), "SELECT toString(groupArray(tuple(*))) FROM ("+query+")").Scan(&answer))
	return answer
}

func activation(at time.Time, recovered uint32) events.Event {
	return events.New(events.RMSource("a"), events.RMActivated, "rm", "", at, events.Activation{RecoveredApps: recovered})
}

func TestASlowFoldDoesNotWriteBackWhatWasDeleted(t *testing.T) {
	rig.Slow(t)
	for name, remove := range map[string]func(context.Context, *folder.Folder) error{
		"retention": func(ctx context.Context, f *folder.Folder) error { _, err := f.Expire(ctx, day(10)); return err },
		"a cluster": func(ctx context.Context, f *folder.Folder) error { return f.DeleteCluster(ctx, "a") },
	} {
		t.Run(name, func(t *testing.T) {
			r, whole := stack.StartReader(t), life("a", 1, day(1), day(2))
			r.Insert(t, whole...)
			slow := folder.New(r.Store)
			slow.Stall(func() {
				require.NoError(t, remove(t.Context(), folder.New(r.Store)))
				r.Insert(t, whole[0]) // a late event, whose record has fewer inputs than the one about to be written
			})
			require.NoError(t, slow.Fold(t.Context(), storeUnfolded(t, r, whole...)))
			assert.Equal(t, "[(NULL,['nm'])]", text(t, r, "SELECT state, seen_by FROM apps"))
			assert.Equal(t, "[]", text(t, r, "SELECT id FROM attempts"))
		})
	}
}

func TestAnActivationReachesAnAppThatIsBeingFolded(t *testing.T) {
	r := stack.StartReader(t)
	slow := folder.New(r.Store)
	slow.Stall(func() { r.Insert(t, activation(day(2), 0)) })
	require.NoError(t, slow.Fold(t.Context(), storeUnfolded(t, r, life("a", 1, day(1), time.Time{})...)))
	assert.Equal(t, "[('ABANDONED')]", text(t, r, "SELECT state FROM apps"))
}

func TestTheEventLogAloneStillSaysWhatARestartImpliedAfterRetention(t *testing.T) {
	rig.Slow(t)
	r, ctx := stack.StartReader(t), t.Context()
	r.Insert(t, life("a", 1, day(1), day(3))...)
	r.Insert(t, life("a", 2, day(1), time.Time{})...)
	r.Insert(t, activation(day(2), 1), events.New(events.RMSource("a"), events.AppRecovered, appID(1), "", day(2), events.App{ActivatedAt: day(2)}))
	removed, err := folder.New(r.Store).Expire(ctx, day(10))
	require.NoError(t, err)
	require.EqualValues(t, 1, removed)

	require.NoError(t, r.SQL.Exec(ctx, "TRUNCATE TABLE cluster_facts"))
	require.NoError(t, folder.New(r.Store).Rebuild(ctx, quietly))
	assert.Equal(t, "[('ABANDONED')]", text(t, r, "SELECT state FROM apps"))
	assert.Equal(t, "[('yarntrail.rm.activated.v1')]", text(t, r, "SELECT type FROM events WHERE app_id = ''"))
}

func TestNewRulesRefoldWhileReadsGoOn(t *testing.T) {
	rig.Slow(t)
	r, ctx := stack.StartReader(t), t.Context()
	const apps = 625
	var all []events.Event
	for n := range apps {
		all = append(all, life("a", n+1, day(1), day(2))...)
	}
	r.Insert(t, all...)
	// No rules are on record, as if an older release had folded these, and had got them wrong.
	require.NoError(t, r.SQL.Exec(ctx, "ALTER TABLE app_records UPDATE state = 'WRONG' WHERE 1 SETTINGS mutations_sync = 1"))
	require.NoError(t, folder.New(r.Store).AdoptRules(ctx))

	killed, kill := context.WithCancel(ctx)
	err := folder.New(r.Store).Refold(killed, func(p folder.Progress) {
		if p.Events > 0 {
			kill()
		}
	})
	require.Error(t, err)
	assert.Equal(t, "[('FINISHED',500),('WRONG',125)]", text(t, r, "SELECT state, count() FROM apps GROUP BY state ORDER BY state"))

	require.NoError(t, folder.New(r.Store).AdoptRules(ctx))
	var percents []uint64
	require.NoError(t, folder.New(r.Store).Refold(ctx, func(p folder.Progress) { percents = append(percents, p.Percent()) }))
	assert.Equal(t, []uint64{80}, percents, "it carries on where it was")
	assert.Equal(t, "[('FINISHED',625)]", text(t, r, "SELECT state, count() FROM apps GROUP BY state"))

	require.NoError(t, write.Epoch(ctx, r.Store, 100, fold.Rules+1, true, ""))
	assert.ErrorIs(t, folder.New(r.Store).Fold(ctx, storeUnfolded(t, r, all[0])), migrate.ErrTooNew)
}

func TestARebuildWaitsOutAnOutage(t *testing.T) {
	r, ctx := stack.StartReader(t), t.Context()
	storeUnfolded(t, r, life("a", 1, day(1), day(2))...)
	var breaking sync.Once
	var setback error
	require.NoError(t, folder.New(r.Store).Rebuild(ctx, func(p folder.Progress) {
		breaking.Do(func() { require.NoError(t, r.SQL.Exec(ctx, "RENAME TABLE refolds TO away")) })
		if p.Setback != nil {
			setback = p.Setback
			require.NoError(t, r.SQL.Exec(ctx, "RENAME TABLE away TO refolds"))
		}
	}))
	assert.ErrorContains(t, setback, "refolds")
	assert.Equal(t, "[(1)]", text(t, r, "SELECT count() FROM apps"))
}

func TestARefoldEndsWhileAppsKeepComing(t *testing.T) {
	r, apps := stack.StartReader(t), 0
	require.NoError(t, folder.New(r.Store).Rebuild(t.Context(), func(folder.Progress) {
		apps++
		require.Less(t, apps, 5, "the refold runs after the new apps")
		r.Insert(t, life("a", apps, day(1), day(2))...)
	}))
	assert.Equal(t, fmt.Sprintf("[(%d)]", apps), text(t, r, "SELECT count() FROM apps WHERE state = 'FINISHED'"))
}

func TestAFoldEndsWhileALogIsReadOn(t *testing.T) {
	r, writes := stack.StartReader(t), 0
	readOn := func() {
		writes++
		require.Less(t, writes, 5, "the fold is repeated for each span")
		until := day(1).Add(time.Duration(writes) * time.Minute)
		r.Insert(t, events.New(events.RMSource("a"), events.LogRead, "rm", fmt.Sprint("0/", writes), until, events.LogSpan{Since: day(1), Until: until}))
	}
	readOn()
	slow := folder.New(r.Store)
	var stall func()
	stall = func() {
		readOn()
		slow.Stall(stall)
	}
	slow.Stall(stall)
	require.NoError(t, slow.Fold(t.Context(), storeUnfolded(t, r, life("a", 1, day(1), time.Time{})...)))
}

func TestNothingButReadsByIDAnswersUntilAnUpgradeHasFoldedAll(t *testing.T) {
	r, ctx := stack.StartReader(t), t.Context()
	require.NoError(t, r.SQL.Exec(ctx, "INSERT INTO hidden_apps SELECT '', '', 0"))
	storeUnfolded(t, r, life("a", 1, day(1), day(2))...)
	const period = "(since = '2025-01-01', until = '2026-01-01')"
	for _, view := range []string{"apps", "attempts", "containers", "waits", "nodes", "node_events", "gaps", "job_runs", "app_usage" + period, "held_containers" + period} {
		assert.ErrorContains(t, r.SQL.Exec(ctx, "SELECT count() FROM "+view), "not whole", view)
	}
	for _, path := range []string{
		"/apps", "/containers", "/nodes", "/clusters", "/queues", "/gaps", "/apps/" + appID(1) + "/explanation",
		"/reports/usage", "/reports/holders", "/reports/occupancy", "/reports/waits", "/reports/preemption", "/reports/nodes", "/reports/memory",
	} {
		status, body := r.Fetch(t, path)
		assert.Equal(t, http.StatusServiceUnavailable, status, path)
		assert.Contains(t, body, "after an upgrade", path)
	}
	assert.Equal(t, new(history.Finished), stack.Get[history.App](t, r.Client, "/apps/"+appID(1)).State)

	require.NoError(t, folder.New(r.Store).AdoptRules(ctx))
	require.NoError(t, folder.New(r.Store).Refold(ctx, quietly))
	assert.Len(t, stack.All[history.App](t, r.Client, "/apps"), 1)
}

func TestTheSecondToFinishARoundVoidsWhatItDeleted(t *testing.T) {
	rig.Slow(t)
	r, ctx := stack.StartReader(t), t.Context()
	whole, keeper := life("a", 1, day(1), day(2)), upkeep.New(r.Store)
	r.Insert(t, whole...)
	_, err := keeper.HideExpired(ctx, day(10))
	require.NoError(t, err)
	rounds, err := keeper.Rounds(ctx)
	require.NoError(t, err)
	_, err = folder.New(r.Store).Expire(ctx, day(10))
	require.NoError(t, err)

	// The second deleted a late event just before the first ended the round.
	r.Insert(t, whole[1])
	require.NoError(t, r.SQL.Exec(ctx, "TRUNCATE TABLE event_log"))
	require.NoError(t, keeper.VoidRound(ctx, rounds[0], 100))
	require.NoError(t, keeper.DeleteVoid(ctx, 100))
	assert.Equal(t, "[]", text(t, r, "SELECT id FROM apps"))
}
