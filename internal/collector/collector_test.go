package collector

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/platform/nesting"
	"github.com/yarntrail/yarntrail/internal/platform/notes"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/store/migrate"
	"github.com/yarntrail/yarntrail/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const patience = time.Minute

type fixture struct {
	*Collector

	t       *testing.T
	db      *sql.DB
	logFile string
	sent    int
}

func prepared(t *testing.T, config Config) *fixture {
	t.Helper()
	return preparedOn(t, rig.Kafka(t), config)
}

func preparedOn(t *testing.T, topic rig.Topic, config Config) *fixture {
	t.Helper()
	database := rig.ClickHouse(t)
	destination, err := store.Open(store.Config{DSN: secret.New(database.DSN)})
	require.NoError(t, err)
	db, err := sql.Open("clickhouse", database.DSN)
	require.NoError(t, err)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	t.Cleanup(func() { _, _, _ = destination.Close(), db.Close(), log.Close() })

	config.Brokers, config.Topic, config.Group = topic.Brokers, topic.Name, topic.Name
	config.Log = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	f := &fixture{Collector: New(config, destination), t: t, db: db, logFile: log.Name()}
	require.NoError(t, f.Prepare(t.Context()))
	return f
}

// start runs one more member of the group.
func (f *fixture) start() (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- f.Run(ctx) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	f.t.Cleanup(func() { _ = stop() })
	return stop
}

// send produces the submissions of n more apps.
func (f *fixture) send(n int, mode events.Mode) {
	f.t.Helper()
	batch := make([]events.Event, n)
	for i := range batch {
		f.sent++
		batch[i] = events.New(events.RMSource("test"), events.AppSubmitted, fmt.Sprintf("application_1700000000000_%04d", f.sent), "",
			time.UnixMilli(1700000001000), events.App{User: "etl"})
	}
	producer := events.NewProducer(events.ProducerConfig{Brokers: f.config.Brokers, Topic: f.config.Topic, Mode: mode})
	defer producer.Close()
	require.NoError(f.t, producer.Send(f.t.Context(), batch...))
}

func (f *fixture) caughtUpWithin(limit time.Duration) error {
	ctx, cancel := context.WithTimeout(f.t.Context(), limit)
	defer cancel()
	return f.CaughtUp(ctx)
}

func (f *fixture) requireAllStored() {
	f.t.Helper()
	require.NoError(f.t, f.caughtUpWithin(patience), f.logged())
	require.Equal(f.t, f.sent, f.count("events WHERE app_id != ''"))
}

func (f *fixture) count(table string) (n int) {
	f.t.Helper()
	require.NoError(f.t, f.db.QueryRowContext(f.t.Context(), "SELECT count() FROM "+table).Scan(&n))
	return n
}

func (f *fixture) logged() string {
	text, _ := os.ReadFile(f.logFile)
	return string(text)
}

func (f *fixture) awaitLog(text string, times int) {
	f.t.Helper()
	require.Eventually(f.t, func() bool { return strings.Count(f.logged(), text) >= times }, patience, 10*time.Millisecond, text)
}

func (f *fixture) exec(statement string) {
	f.t.Helper()
	_, err := f.db.ExecContext(f.t.Context(), statement)
	require.NoError(f.t, err)
}

func (f *fixture) breakInserts() (mend func()) {
	f.exec("RENAME TABLE event_log TO hidden")
	return func() { f.exec("RENAME TABLE hidden TO event_log") }
}

func (f *fixture) awaitReady() {
	f.t.Helper()
	require.EventuallyWithT(f.t, func(t *assert.CollectT) { assert.NoError(t, f.Ready()) }, patience, 10*time.Millisecond)
}

func TestPrepareCreatesTheTopicOnce(t *testing.T) {
	t.Parallel()
	f := prepared(t, Config{Partitions: 3})
	f.config.Partitions = 5
	require.NoError(t, f.Prepare(t.Context()))

	client, release := f.newClient(f.config.Topic)
	defer release()
	ranges, err := rangesOf(t.Context(), client, f.config.Topic)
	require.NoError(t, err)
	assert.Len(t, ranges, 3)
	assert.NoError(t, f.caughtUpWithin(patience), "an empty topic needs no collector")
}

func TestPrepareNamesAnUnreachableKafka(t *testing.T) {
	t.Parallel()
	address := fmt.Sprintf("127.0.0.1:%d", rig.FreePort(t))
	assert.ErrorContains(t, New(Config{Brokers: []string{address}, NoWait: true}, nil).Prepare(t.Context()), "cannot reach Kafka at "+address)
}

func TestStoresBothModesInBoundedBatches(t *testing.T) {
	t.Parallel()
	f := prepared(t, Config{BatchSize: 400})
	f.send(700, events.Structured)
	f.send(300, events.Binary)
	require.ErrorIs(t, f.caughtUpWithin(200*time.Millisecond), context.DeadlineExceeded)

	stop := f.start()
	f.requireAllStored()
	require.NoError(t, stop())

	total := 0
	for _, after := range strings.Split(f.logged(), `"stored a batch" records=`)[1:] {
		var size int
		_, err := fmt.Sscan(after, &size)
		require.NoError(t, err)
		assert.LessOrEqual(t, size, 400)
		total += size
	}
	assert.Equal(t, 1000, total)
}

func TestABadRecordIsSetAsideAndBlocksNothing(t *testing.T) {
	t.Parallel()
	f := prepared(t, Config{Partitions: 1})
	f.send(1, events.Structured)
	f.write(
		kafka.Message{Value: []byte("\xff not JSON")},
		kafka.Message{Key: []byte("tombstone")},
		kafka.Message{Value: make([]byte, events.MaxEventBytes+1)},
	)
	f.send(1, events.Structured)

	f.start()
	f.requireAllStored()
	assert.Equal(t, 3, f.count("reject_log"))
	assert.Equal(t, 1, f.count("reject_log WHERE offset = 1 AND value = '\\xff not JSON' AND reason LIKE '%not JSON%'"))
}

func TestNothingIsCommittedUntilItIsInserted(t *testing.T) {
	t.Parallel()
	f := prepared(t, Config{})
	mend := f.breakInserts()
	f.send(50, events.Structured)

	stop := f.start()
	f.awaitLog("cannot insert into ClickHouse", 1)
	require.ErrorContains(t, stop(), "will be read again")
	require.ErrorIs(t, f.caughtUpWithin(200*time.Millisecond), context.DeadlineExceeded)

	f.start()
	f.awaitLog("cannot insert into ClickHouse", 2)
	require.ErrorContains(t, f.Ready(), "cannot insert into ClickHouse")
	mend()
	f.requireAllStored()
	f.awaitReady()
	assert.Zero(t, f.count("reject_log"))
}

func TestStoppingStoresAndCommitsTheOpenBatch(t *testing.T) {
	t.Parallel()
	f := prepared(t, Config{Partitions: 1, BatchSize: 10, BatchWait: time.Hour})
	f.send(15, events.Structured) // one chunk: a full batch and half of the next

	stop := f.start()
	f.awaitLog("stored a batch", 1)
	require.Equal(t, 10, f.count("events"))
	require.NoError(t, stop())
	f.requireAllStored()

	f.send(10, events.Structured)
	stop = f.start()
	f.requireAllStored()
	require.NoError(t, stop())
	assert.Equal(t, 3, strings.Count(f.logged(), "stored a batch"), "a restart reads nothing twice")
}

func TestMembersShareThePartitions(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	f := prepared(t, Config{Partitions: 4})
	stopFirst := f.start()
	f.send(100, events.Structured)
	f.start()
	f.awaitLog("partitions=2\n", 2)
	f.send(100, events.Structured)
	f.requireAllStored()

	require.NoError(t, stopFirst())
	f.send(100, events.Structured)
	f.requireAllStored()
	assert.Zero(t, f.count("gaps"))
}

func TestAnEventThatClickHouseRefusesIsSetAsideAlone(t *testing.T) {
	t.Parallel()
	f := prepared(t, Config{Partitions: 1})
	f.exec("ALTER TABLE event_log ADD CONSTRAINT picky CHECK NOT match(subject, '_00(07|08|31)$')")
	f.send(40, events.Structured)
	f.start()
	require.NoError(t, f.caughtUpWithin(patience))
	assert.Equal(t, 37, f.count("events"))
	assert.Equal(t, 3, f.count("reject_log"))
	assert.Equal(t, 1, f.count("reject_log WHERE offset = 30 AND value LIKE '%_0031%' AND reason LIKE 'ClickHouse refused%picky%'"))
}

func TestANewerSchemaStopsACollector(t *testing.T) {
	t.Parallel()
	f := prepared(t, Config{})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	done := make(chan error)
	go func() { done <- f.Run(ctx) }()
	f.awaitReady()
	f.exec("INSERT INTO schema_migrations VALUES (9999, 'future')")
	require.ErrorIs(t, <-done, migrate.ErrTooNew)
	require.Error(t, f.Ready())
	assert.ErrorIs(t, f.Prepare(ctx), migrate.ErrTooNew)
}

func TestPrepareWaitsForAServerButNotForAPassword(t *testing.T) {
	t.Parallel()
	server, topic := rig.StartClickHouse(t), rig.Kafka(t)
	dsn := server.Database().DSN
	prepare := func(dsn string, brokers []string) (*Collector, chan error) {
		destination, err := store.Open(store.Config{DSN: secret.New(dsn)})
		require.NoError(t, err)
		t.Cleanup(func() { _ = destination.Close() })
		c, done := New(Config{Brokers: brokers, Topic: topic.Name, Log: slog.New(slog.DiscardHandler)}, destination), make(chan error, 1)
		go func() { done <- c.Prepare(t.Context()) }()
		return c, done
	}
	awaitProblem := func(c *Collector, text string) {
		require.EventuallyWithT(t, func(t *assert.CollectT) { assert.ErrorContains(t, c.Ready(), text) }, patience, 10*time.Millisecond)
	}
	nowhere := []string{fmt.Sprintf("127.0.0.1:%d", rig.FreePort(t))}
	_, done := prepare(strings.Replace(dsn, server.Password(), "wrong", 1), nowhere)
	require.ErrorContains(t, <-done, "Authentication failed")

	server.Kill()
	c, done := prepare(dsn, topic.Brokers)
	awaitProblem(c, "cannot start: ClickHouse at")
	server.Restart()
	require.NoError(t, <-done)

	c, _ = prepare(dsn, nowhere)
	awaitProblem(c, "cannot start: cannot reach Kafka")
}

func TestEventsOlderThanTheRetentionAreWarnedOfSparingly(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	for retention, warnings := range map[time.Duration]int{0: 0, time.Hour: 1, 200 * 365 * 24 * time.Hour: 0} {
		f := prepared(t, Config{Partitions: 1, BatchSize: 1, Retention: retention})
		f.send(3, events.Structured)
		f.start()
		f.requireAllStored()
		assert.Equal(t, warnings, strings.Count(f.logged(), "older than the retention"), retention)
	}
}

func TestOutlastsAKilledBroker(t *testing.T) {
	broker := rig.StartKafka(t)
	f := preparedOn(t, broker.Topic(), Config{})
	f.start()
	f.send(100, events.Structured)
	f.requireAllStored()

	broker.Kill()
	f.awaitLog("cannot join the consumer group", 1)
	broker.Restart()
	require.NoError(t, f.Prepare(t.Context())) // waits for the leaders
	f.send(100, events.Structured)
	f.requireAllStored()
}

func TestNoReaderMakesABrokerCreateATopic(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	f := preparedOn(t, rig.StartKafka(t, "auto.create.topics.enable=true").Topic(), Config{})
	client, release := f.newClient(f.config.Topic)
	defer release()
	f.config.Topic = "mistyped"
	f.start()
	f.awaitLog("cannot join the consumer group", 1)
	_, err := notes.Read(t.Context(), client, "mistyped")
	require.NoError(t, err)
	time.Sleep(3 * rejoinWait)

	cluster, err := (&kafka.Client{Addr: client.Addr, Transport: &kafka.Transport{}}).Metadata(t.Context(), &kafka.MetadataRequest{})
	require.NoError(t, err)
	require.NotEmpty(t, cluster.Topics)
	for _, topic := range cluster.Topics {
		assert.NotContains(t, topic.Name, "mistyped")
	}
}

func TestADeeplyNestedEventIsRejectedAlone(t *testing.T) {
	t.Parallel()
	f := prepared(t, Config{Partitions: 1})
	for _, depth := range []int{nesting.Limit + 1, 5000, 200_000} {
		f.write(kafka.Message{Value: fmt.Appendf(nil, `{"specversion":"1.0","id":"%d","source":"/clusters/test/tool","type":"com.example.note",`+
			`"subject":"application_1700000000000_0001","time":"2025-01-01T00:00:00Z","data":%s%s}`, depth, strings.Repeat("[", depth), strings.Repeat("]", depth))})
	}
	f.send(2, events.Structured)
	f.start()
	f.requireAllStored()
	assert.Equal(t, 3, f.count("rejects"))
}

func TestACompactedTopicIsRefused(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	f := prepared(t, Config{})
	client, release := f.newClient(f.config.Topic)
	defer release()
	require.NoError(t, notes.Create(t.Context(), client, f.config.Topic, 1))
	f.config.Topic = notes.Topic(f.config.Topic)
	assert.ErrorContains(t, f.Prepare(t.Context()), "set its cleanup.policy to delete")
}
