package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/query/api"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/store/migrate"
	"github.com/yarntrail/yarntrail/internal/store/read"
	"github.com/yarntrail/yarntrail/internal/store/write"
	"github.com/yarntrail/yarntrail/internal/up/embedded/clickhouse"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
	"github.com/yarntrail/yarntrail/test/workload"
)

// shardUsers have the grants of deploy/clickhouse. The embedded server cannot store a user that SQL creates.
const shardUsers = `<profiles><reading><readonly>2</readonly></reading></profiles><users>
	<writer><password>pw</password><profile>default</profile><grants>
		<query>GRANT ALL ON history.*, ALL ON history_local.*, ALL ON wider.*, ALL ON wider_local.*, TABLE ENGINE ON *</query>
		<query>GRANT SELECT ON system.clusters</query><query>GRANT REMOTE ON *.*</query></grants></writer>
	<reader><password>pw</password><profile>reading</profile><grants>
		<query>GRANT SELECT ON history.*, SELECT ON history_local.*</query></grants></reader></users>`

// shardHosts are servers whose ports are chosen first, because each one's configuration names them all.
type shardHosts struct {
	configs []clickhouse.Config
	servers []*clickhouse.Server
}

func newShardHosts(t *testing.T, count int) *shardHosts {
	h := &shardHosts{servers: make([]*clickhouse.Server, count)}
	for range count {
		h.configs = append(h.configs, clickhouse.Config{Dir: t.TempDir(), TCPPort: rig.FreePort(t)})
	}
	t.Cleanup(func() {
		for _, server := range h.servers {
			if server != nil {
				_ = server.Stop()
			}
		}
	})
	return h
}

// cluster makes a shard of each of the first hosts.
func (h *shardHosts) cluster(name string, shards int) string {
	text := "<secret>shared</secret>"
	for _, config := range h.configs[:shards] {
		text += fmt.Sprintf("<shard><replica><host>127.0.0.1</host><port>%d</port></replica></shard>", config.TCPPort)
	}
	return fmt.Sprintf("<remote_servers><%[1]s>%[2]s</%[1]s></remote_servers>", name, text)
}

// start starts or restarts a host.
func (h *shardHosts) start(t *testing.T, i int, config string) {
	if h.servers[i] != nil {
		require.NoError(t, h.servers[i].Stop())
	}
	h.configs[i].ExtraConfig = shardUsers + config
	var err error
	h.servers[i], err = clickhouse.Start(t.Context(), h.configs[i])
	require.NoError(t, err)
}

func (h *shardHosts) dsn(i int, user, database string) string {
	return fmt.Sprintf("clickhouse://%s:pw@127.0.0.1:%d/%s", user, h.configs[i].TCPPort, database)
}

func openStore(t *testing.T, dsn, cluster string) *store.Store {
	opened, err := store.Open(store.Config{DSN: secret.New(dsn), Cluster: cluster})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, opened.Close()) })
	return opened
}

// writeAndRead writes through the first host, and reads through another with no word of the cluster.
func (h *shardHosts) writeAndRead(t *testing.T, cluster string, readFrom int) *stack.Reader {
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	server := httptest.NewServer(api.New(api.Config{Store: openStore(t, h.dsn(readFrom, "reader", "history"), ""), Log: log}))
	t.Cleanup(server.Close)
	return &stack.Reader{Client: stack.Client{URL: server.URL}, Store: openStore(t, h.dsn(0, "writer", "history"), cluster)}
}

// appless gives the nodes of the chaotic histories a publisher and a gap.
func appless(cluster string) []events.Event {
	nm, at := events.NMSource(cluster, "a"), time.Date(2025, 3, 3, 9, 0, 0, 0, time.UTC)
	return []events.Event{
		events.New(nm, events.PublisherHeartbeat, "a", "", at, events.Heartbeat{Log: "nm.log", IntervalMS: 1000}),
		events.New(nm, events.GapFound, "a", "", at, events.Gap{Kind: events.GapLogLost}),
	}
}

func TestTwoShardsAnswerAsOneServer(t *testing.T) {
	rig.Slow(t)
	one, ctx := stack.StartReader(t), t.Context()
	hosts := newShardHosts(t, 3)
	pair := hosts.cluster("main", 2)
	hosts.start(t, 0, pair)
	hosts.start(t, 1, pair)
	sharded := hosts.writeAndRead(t, "main", 1)

	// Collectors on both hosts die again and again, later each time, until one gets through.
	var collectors errgroup.Group
	for _, collector := range []*store.Store{sharded.Store, openStore(t, hosts.dsn(1, "writer", "history"), "main")} {
		collectors.Go(func() error {
			for life := 20 * time.Millisecond; ; life += life / 2 {
				mortal, kill := context.WithCancel(ctx)
				timer := time.AfterFunc(life, kill)
				err := collector.Migrate(mortal)
				if kill(); timer.Stop() || err == nil {
					return err
				}
			}
		})
	}
	require.NoError(t, collectors.Wait())

	var rejects write.Batch
	rejects.Reject(write.Reject{Topic: "t", Time: time.Date(2025, 3, 3, 9, 0, 0, 0, time.UTC), Reason: "not JSON", Value: []byte("{")})
	sample := importedEvents(t, "../../examples/logs")
	for _, r := range []*stack.Reader{one, sharded} {
		r.Insert(t, slices.Concat(sample, chaoticHistory(1, "chaos-1"), chaoticHistory(2, "chaos-2"), appless("chaos-1"))...)
		require.NoError(t, write.Events(ctx, r.Store, &rejects))
	}

	t.Run("every route", func(t *testing.T) {
		paths := stack.EveryRoute(t, one.Client)
		require.Greater(t, len(paths), 30)
		stack.SameAnswers(t, one.Client, sharded.Client, paths...)
		stack.SameAnswers(t, one.Client, sharded.Client, "/reports/usage?by=tag&since=2025-03-03T09:00:10Z&until=2025-03-03T09:00:25Z",
			"/reports/holders?at=2025-03-03T09:00:20Z", "/reports/occupancy?cluster=chaos-1&step=1h", "/apps?state=FAILED&limit=2",
			"/reports/waits?since=1970-01-01T00:00:01Z", "/containers?since=1970-08-23T09:01:41Z&cluster=chaos-2")
		assert.Equal(t, stack.All[record](t, one.Client, "/apps?limit=20"), stack.All[record](t, sharded.Client, "/apps?limit=20"))
	})

	t.Run("an activation counts once the recoveries of all shards are in", func(t *testing.T) {
		one.Insert(t, workload.Failover()...)
		abandoned := func() []history.App {
			return stack.All[history.App](t, sharded.Client, "/apps?cluster=ha&state=ABANDONED")
		}
		sharded.Insert(t, slices.Delete(workload.Failover(), 1, 2)...)
		assert.Empty(t, abandoned())
		sharded.Insert(t, workload.Failover()...)
		assert.Len(t, abandoned(), 4)
		for _, server := range hosts.servers[:2] {
			assert.Equal(t, "1", rig.SQL(t, server, "SELECT count() > 0 FROM history_local.event_log WHERE cluster = 'ha' AND type LIKE '%app.recovered%'"))
		}
	})

	appsOn := func(t *testing.T, host int) []string {
		return strings.Fields(rig.SQL(t, hosts.servers[host], "SELECT DISTINCT app_id FROM merge('history_local', '^event_log$|^(app|attempt|container|segment)_records$') ORDER BY app_id"))
	}
	t.Run("each app is on one shard", func(t *testing.T) {
		first, second := appsOn(t, 0), appsOn(t, 1)
		assert.Greater(t, min(len(first), len(second)), 3)
		for _, app := range first {
			assert.NotContains(t, second, app)
		}
	})

	t.Run("the SQL views have the same columns and comments", func(t *testing.T) {
		const columns = "SELECT toString(arraySort(groupArray((table, position, name, type, comment)))) FROM system.columns WHERE comment != '' AND database = "
		var want string
		require.NoError(t, one.SQL.QueryRow(ctx, columns+"currentDatabase()").Scan(&want))
		assert.Equal(t, want, rig.SQL(t, hosts.servers[1], columns+"'history' FORMAT TSVRaw"))
	})

	t.Run("a database is opened only as it was made", func(t *testing.T) {
		require.NoError(t, openStore(t, hosts.servers[0].DSN("plain"), "").Migrate(ctx))
		for _, c := range []struct{ database, cluster, want string }{
			{"history", "", "need --clickhouse-cluster main"},
			{"history_local", "", "one shard of the database history"},
			{"plain", "main", "made for one server"},
			{"new", "typo", `no cluster "typo"`},
		} {
			require.ErrorContains(t, openStore(t, hosts.servers[0].DSN(c.database), c.cluster).Migrate(ctx), c.want)
		}
		require.ErrorIs(t, openStore(t, hosts.dsn(0, "reader", "history_local"), "").CheckSchema(ctx), migrate.ErrLayout)
		assert.Equal(t, "history\nhistory_local", rig.SQL(t, hosts.servers[1], "SELECT name FROM system.databases WHERE match(name, 'history|plain') ORDER BY name"))
	})

	t.Run("a rebuild reaches every shard", func(t *testing.T) {
		for _, server := range hosts.servers[:2] {
			rig.SQL(t, server, "TRUNCATE TABLE history_local.container_records")
		}
		output, err := exec.Command(rig.Binary(t, "collector"), "rebuild", "--clickhouse", hosts.dsn(0, "writer", "history")).CombinedOutput()
		require.NoError(t, err, "%s", output)
		stack.SameAnswers(t, one.Client, sharded.Client, stack.WholeLists...)
	})

	t.Run("while a shard is down nothing is acknowledged or answered", func(t *testing.T) {
		require.NoError(t, hosts.servers[1].Stop())
		var batch write.Batch
		for _, e := range workload.Failover() {
			converted, err := e.CloudEvent()
			require.NoError(t, err)
			batch.Add(write.EventOf(converted, time.Now()))
		}
		require.Error(t, write.Events(ctx, sharded.Store, &batch))
		_, err := read.New(sharded.Store).Apps(ctx, read.AppFilter{}, read.Paging{})
		require.ErrorIs(t, err, store.ErrUnavailable)
		hosts.start(t, 1, pair)
		require.NoError(t, write.Events(ctx, sharded.Store, &batch))
	})

	t.Run("a shard that is added moves no app", func(t *testing.T) {
		for i := range 3 {
			hosts.start(t, i, hosts.cluster("main", 3))
		}
		sharded = hosts.writeAndRead(t, "main", 2)
		require.NoError(t, sharded.Store.Migrate(ctx))
		sharded.Insert(t, workload.Failover()...)
		assert.Empty(t, appsOn(t, 2))
		stack.SameAnswers(t, one.Client, sharded.Client, stack.WholeLists...)
	})

	t.Run("a copy into a new database uses all shards", func(t *testing.T) {
		wider := openStore(t, hosts.dsn(0, "writer", "wider"), "main")
		require.NoError(t, wider.Migrate(ctx))
		rig.SQL(t, hosts.servers[0], `INSERT INTO wider.event_log SELECT * FROM history.event_log
			SETTINGS distributed_foreground_insert = 1, parallel_distributed_insert_select = 0`)
		require.NoError(t, folder.New(wider).Rebuild(ctx, func(folder.Progress) {}))
		assert.NotEqual(t, "0", rig.SQL(t, hosts.servers[2], "SELECT count() FROM wider_local.app_records"))
		want, err := read.New(one.Store).Apps(ctx, read.AppFilter{}, read.Paging{})
		require.NoError(t, err)
		got, err := read.New(wider).Apps(ctx, read.AppFilter{}, read.Paging{})
		require.NoError(t, err)
		assert.Equal(t, want, got)
	})

	t.Run("deletions reach every shard", func(t *testing.T) {
		sharded = hosts.writeAndRead(t, "main", 1)
		var removed []uint64
		// After every arrival, or an abandoned app would stay where it was stored later.
		cutoff := time.Now().Add(time.Minute)
		for _, r := range []*stack.Reader{one, sharded} {
			require.NoError(t, folder.New(r.Store).DeleteCluster(ctx, "ha"))
			require.ErrorIs(t, folder.New(r.Store).DeleteCluster(ctx, "ha"), store.ErrNotFound)
			apps, err := folder.New(r.Store).Expire(ctx, cutoff)
			require.NoError(t, err)
			removed = append(removed, apps)
		}
		assert.Positive(t, removed[0])
		assert.Equal(t, removed[0], removed[1])
		stack.SameAnswers(t, one.Client, sharded.Client, stack.WholeLists...)
	})

	t.Run("a collector stores a backlog of many blocks", func(t *testing.T) {
		const count = 12_000
		var backlog []events.Event
		for n := range count {
			backlog = append(backlog, events.New(events.NMSource("backlog", "a"), events.ContainerStarted, containerID(n%20+1, 1, n+1), "",
				time.Date(2025, 3, 3, 9, 0, 0, 0, time.UTC), nil))
		}
		topic := rig.Kafka(t)
		rig.Start(t, exec.Command(rig.Binary(t, "collector"), "--kafka", topic.Brokers[0], "--topic", topic.Name, "--group", topic.Name,
			"--clickhouse", hosts.dsn(0, "writer", "history"), "--clickhouse-cluster", "main", "--batch-wait", "5s")).WaitFor(t, "joined the consumer group")
		producer := events.NewProducer(events.ProducerConfig{Brokers: topic.Brokers, Topic: topic.Name})
		defer producer.Close()
		require.NoError(t, producer.Send(ctx, backlog...))
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.Equal(c, fmt.Sprint(count), rig.SQL(t, hosts.servers[1], "SELECT count() FROM history.containers WHERE cluster = 'backlog' AND started"))
		}, time.Minute, time.Second)
	})
}
