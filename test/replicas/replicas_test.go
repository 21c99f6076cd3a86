package replicas

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/store/migrate"
	"github.com/yarntrail/yarntrail/internal/yarn/redact"
	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
	"github.com/yarntrail/yarntrail/test/release"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
	"github.com/yarntrail/yarntrail/test/workload"
)

// despite kills a server as soon as a task has changed something on a host, and repeats the task until it succeeds.
func despite(t *testing.T, victim rig.Mortal, watched *rig.ReleaseServer, task func() error) {
	t.Helper()
	changes := func() string {
		return rig.SQL(t, watched, "SELECT (SELECT count() FROM system.mutations), (SELECT max(epoch) FROM yarntrail_local.fold_epochs)")
	}
	before, ended := changes(), make(chan error, 1)
	go func() { ended <- task() }()
	require.Eventually(t, func() bool { return changes() != before }, patience, 5*time.Millisecond)
	require.Empty(t, ended, "the fault came too late")
	victim.Kill()
	time.Sleep(time.Second)
	victim.Restart()
	err := <-ended
	for deadline := time.Now().Add(patience); err != nil && time.Now().Before(deadline); err = task() {
		t.Logf("to be repeated: %.200s", err)
		time.Sleep(time.Second)
	}
	require.NoError(t, err)
}

func TestTwoShardsOfTwoReplicas(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, 2, 2)
	cluster.CreateUsers(t)
	s, hosts, ctx := newSite(t, cluster.Hosts...), cluster.Hosts, t.Context()
	step := func(name string, test func(t *testing.T)) { require.True(t, t.Run(name, test)) }

	step("a migration outlasts a replica and ZooKeeper", func(t *testing.T) {
		s.launchCollector()
		for i, victim := range []rig.Mortal{hosts[3], cluster.ZooKeeper} {
			table := []string{"positions", "announcer"}[i] // the last of two migrations
			require.Eventually(t, func() bool {
				found, _ := rig.TrySQL(hosts[3], "default", "EXISTS yarntrail."+table)
				return found == "1"
			}, patience, 5*time.Millisecond)
			victim.Restart()
		}
		s.collector.WaitFor(t, "joined the consumer group")
		s.requireSame(t, hosts...)
		doctor(t, "", "--clickhouse", s.database().DSN)
		doctor(t, "", "--clickhouse", rig.SiteDSN(rig.Reader, hosts[3]))
	})

	step("every route answers as on one server", func(t *testing.T) {
		logged := slices.Collect(workload.NewPoller(1).With(workload.New(workload.Config{Seed: 1, Apps: 12, Start: workload.ChaosStart}).Events("logged", rmlog.Edge)))
		for i, e := range logged {
			logged[i] = new(redact.Redactor).Event(e)
		}
		s.send(slices.Concat(logged, workload.Chaos(1, "chaos"), workload.Failover())...)
		s.catchUp()
		s.requireSame(t, hosts...)
		stack.SameAnswers(t, s.calm.Client, apiOn(t, hosts[1]), stack.EveryRoute(t, s.calm.Client)...)
	})

	step("a replica that is lost for good loses nothing", func(t *testing.T) {
		// Without a quorum, the first replica alone would have these.
		run(t, hosts[1], "SYSTEM STOP FETCHES")
		s.send(workload.Chaos(2, "only-on-one")...)
		require.Eventually(t, func() bool {
			return rig.SQL(t, hosts[0], "SELECT count() FROM yarntrail_local.event_log WHERE cluster = 'only-on-one'") != "0"
		}, patience, 50*time.Millisecond)
		time.Sleep(4 * time.Second) // in which a collector would fold and commit
		hosts[0].LoseDisk()
		run(t, hosts[1], "SYSTEM START FETCHES")

		forget := strings.Replace(manual(t, "operators/scaling.md", "Replace a replica", 0)[0], "ch2:9000", hosts[0].Addr(), 1)
		require.Eventually(t, func() bool { // once its session has expired
			_, err := rig.TrySQL(hosts[1], "default", forget)
			return err == nil
		}, patience, 500*time.Millisecond)
		defer cluster.Unlist(t, hosts[0])()
		s.catchUp()
		s.requireSame(t, hosts[1:]...)

		// The other shard still needs both.
		run(t, hosts[3], "SYSTEM STOP FETCHES")
		repeat := stack.BatchOf(t, workload.Failover()...)
		impatient, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		_, err := repeat.Store(impatient, openStore(t, rig.SiteDSN(rig.Writer, hosts[2])))
		require.ErrorContains(t, err, "wait for a majority of shard 2")
		run(t, hosts[3], "SYSTEM START FETCHES")
	})

	step("an empty server takes its place", func(t *testing.T) {
		hosts[0].Restart()
		rig.CreateUsers(t, hosts[0], "users.sql", "cluster.sql")
		s.collector.Kill()
		s.startCollector()
		s.requireSame(t, hosts[0])
		hosts[1].Kill()
		s.requireSame(t, hosts[0], hosts[2])
		hosts[1].Restart()
	})

	step("a restore catches up", func(t *testing.T) { s.backUpAndRestore(t, backupExample(t, 2), backupExample(t, 3)) })
	s.collector.WaitFor(t, "refolded the history")
	release.Stop(t, s.collector)

	records := func() *folder.Folder { return folder.New(openStore(t, s.database().DSN)) }
	step("a rebuild outlasts ZooKeeper", func(t *testing.T) {
		run(t, hosts[2], "TRUNCATE TABLE yarntrail_local.container_records")
		despite(t, cluster.ZooKeeper, hosts[0], func() error { return s.maintenance("rebuild").Run() })
		s.requireSame(t, hosts...)
	})

	step("a deletion outlasts a replica", func(t *testing.T) {
		despite(t, hosts[1], hosts[0], func() error { return records().DeleteCluster(ctx, "chaos") })
		require.NoError(t, folder.New(s.calm.Store).DeleteCluster(ctx, "chaos"))
		s.requireSame(t, hosts...)
	})

	step("retention outlasts a replica", func(t *testing.T) {
		expire := func(ctx context.Context, f *folder.Folder) error {
			_, err := f.Expire(ctx, time.Now().Add(time.Minute))
			return err
		}
		before := len(stack.All[history.App](t, s.calm.Client, "/apps?limit=1000"))
		despite(t, hosts[2], hosts[0], func() error { return expire(ctx, records()) })
		require.NoError(t, expire(ctx, folder.New(s.calm.Store)))
		require.Less(t, len(stack.All[history.App](t, s.calm.Client, "/apps?limit=1000")), before)
		s.requireSame(t, hosts...)
		const left = "SELECT count(), sum(cityHash64(id)) FROM yarntrail.events"
		var want string
		require.NoError(t, s.calm.SQL.QueryRow(ctx, "SELECT concat(toString(count()), '\t', toString(sum(cityHash64(id)))) FROM events").Scan(&want))
		for _, host := range hosts {
			assert.Equal(t, want, rig.SQL(t, host, left))
		}
	})
}

func TestAReplicaThatLagsIsTrueOrSaysSo(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, 1, 3)
	cluster.CreateUsers(t)
	s, laggard := newSite(t, cluster.Hosts...), cluster.Hosts[2]
	s.startCollector()
	var running, takeover []events.Event
	for _, e := range workload.Failover() {
		if e.Type == events.AppRunning {
			running = append(running, e)
		} else {
			takeover = append(takeover, e)
		}
	}
	s.send(running...)
	s.catchUp()
	s.requireSame(t, laggard)

	// It would learn of the new RM, and not that the RM has recovered this app.
	const recovered = "application_1740992400000_0101"
	run(t, laggard, "SYSTEM STOP FETCHES yarntrail_local.event_log", "SYSTEM STOP FETCHES yarntrail_local.app_records")
	service := apiOn(t, laggard)
	s.send(takeover...)
	require.Eventually(t, func() bool {
		status, body := service.Fetch(t, "/apps/"+recovered)
		assert.NotContains(t, body, "ABANDONED")
		assert.True(t, status == http.StatusOK || strings.Contains(body, migrate.Behind), body)
		return rig.SQL(t, cluster.Hosts[0], "SELECT count() FROM yarntrail_local.app_records FINAL WHERE state = 'ABANDONED'") == "4"
	}, patience, 50*time.Millisecond)
	s.catchUp()

	stack.SameAnswers(t, s.calm.Client, service, "/apps/"+recovered, "/apps?limit=1000")
	status, body := service.Fetch(t, "/apps/"+recovered+"/events")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.Contains(t, body, migrate.Behind)
	_, err := rig.TrySQL(laggard, rig.SiteDatabase, "SELECT count() FROM apps")
	require.ErrorContains(t, err, migrate.Behind)
	const usage = "SELECT sum(cityHash64(toString(tuple(*)))) FROM app_usage(since = '2025-01-01', until = '2026-01-01')"
	assert.Equal(t, rig.SQLIn(t, cluster.Hosts[0], rig.SiteDatabase, usage), rig.SQLIn(t, laggard, rig.SiteDatabase, usage))

	doctor(t, laggard.Addr()+" .shard 1. is [0-9]+ s behind", "--clickhouse", s.database().DSN)

	// Two of three are a majority.
	laggard.Kill()
	doctor(t, laggard.Addr()+".*start it", "--clickhouse", s.database().DSN)
	s.send(workload.Chaos(1, "chaos")...)
	s.catchUp()
	laggard.Restart()
	require.NoError(t, openStore(t, rig.SiteDSN(rig.Reader, laggard)).CheckSchema(t.Context()), "while it loads its tables")
	s.requireSame(t, cluster.Hosts...)
}
