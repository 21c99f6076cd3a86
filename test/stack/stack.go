// Package stack runs a collector and the API inside a test, on the rig's servers.
package stack

import (
	"context"
	"io"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/collector"
	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/publisher/importer"
	"github.com/yarntrail/yarntrail/internal/query/api"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/store/write"
	"github.com/yarntrail/yarntrail/internal/yarn/logzone"
	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
	"github.com/yarntrail/yarntrail/test/rig"
)

// Reader is a migrated database with the API before it.
type Reader struct {
	Client

	Database rig.Database
	Store    *store.Store
	SQL      driver.Conn
}

// StartReader starts a Reader on a new database.
func StartReader(t testing.TB) *Reader {
	t.Helper()
	return StartReaderOn(t, rig.ClickHouse(t))
}

// StartReaderOn starts a Reader on a database of any server.
func StartReaderOn(t testing.TB, database rig.Database) *Reader {
	t.Helper()
	r := &Reader{Database: database}
	var err error
	r.Store, err = store.Open(store.Config{DSN: secret.New(r.Database.DSN), Cluster: database.Cluster})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Store.Close()) })
	require.NoError(t, r.Store.Migrate(t.Context()))

	options, err := clickhouse.ParseDSN(r.Database.DSN)
	require.NoError(t, err)
	r.SQL, err = clickhouse.Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.SQL.Close()) })

	server := httptest.NewServer(api.New(api.Config{Store: r.Store, Log: logTo(t)}))
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// Insert stores events as one batch, without Kafka.
func (r *Reader) Insert(t testing.TB, batch ...events.Event) {
	t.Helper()
	r.InsertBatch(t, BatchOf(t, batch...))
}

// BatchOf returns events as a collector would batch them.
func BatchOf(t testing.TB, all ...events.Event) *folder.Batch {
	t.Helper()
	batch := folder.NewBatch()
	for _, e := range all {
		converted, err := e.CloudEvent()
		require.NoError(t, err)
		batch.Add(write.EventOf(converted, time.Now()))
	}
	return batch
}

// InsertBatch stores a batch and folds it, as a collector would.
func (r *Reader) InsertBatch(t testing.TB, batch *folder.Batch) {
	t.Helper()
	work, err := batch.Store(t.Context(), r.Store)
	require.NoError(t, err)
	require.NoError(t, folder.New(r.Store).Fold(t.Context(), work))
}

// Stack is a Reader that a collector fills from a topic.
type Stack struct {
	*Reader

	Topic     rig.Topic
	collector *collector.Collector
}

// Start starts a Stack on a new topic and a new database.
func Start(t testing.TB) *Stack {
	t.Helper()
	s := &Stack{Reader: StartReader(t), Topic: rig.Kafka(t)}
	s.collector = collector.New(collector.Config{
		Brokers: s.Topic.Brokers, Topic: s.Topic.Name, Group: s.Topic.Name, Partitions: 3, Log: logTo(t),
	}, s.Store)
	require.NoError(t, s.collector.Prepare(t.Context()))
	stopped := make(chan error)
	go func() { stopped <- s.collector.Run(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-stopped) })
	return s
}

// Import sends logs written in UTC through Kafka, and waits until they can be queried.
func (s *Stack) Import(t testing.TB, cluster string, scope rmlog.Scope, paths ...string) {
	t.Helper()
	plan, err := importer.Plan(importer.Config{Paths: paths, Cluster: cluster, Zone: logzone.Wish{Zone: time.UTC}, Containers: scope})
	require.NoError(t, err)
	producer := events.NewProducer(events.ProducerConfig{Brokers: s.Topic.Brokers, Topic: s.Topic.Name})
	defer producer.Close()
	_, err = plan.Run(t.Context(), producer, io.Discard)
	require.NoError(t, err)
	s.CatchUp(t)
}

// CatchUp waits until all that the topic holds can be queried.
func (s *Stack) CatchUp(t testing.TB) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	require.NoError(t, s.collector.CaughtUp(ctx))
}
