package store_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/store/read"
	"github.com/yarntrail/yarntrail/internal/store/write"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

func TestMain(m *testing.M) { rig.Main(m) }

func day(n int) time.Time { return time.Date(2025, 3, n, 9, 0, 0, 0, time.UTC) }

func appID(n int) string { return fmt.Sprintf("application_1740992400000_%04d", n) }

// life returns the events of an app with one container.
func life(cluster string, n int, start, end time.Time) []events.Event {
	rm, container := events.RMSource(cluster), fmt.Sprintf("container_1740992400000_%04d_01_000001", n)
	return []events.Event{
		events.New(events.NMSource(cluster, "n1"), events.ContainerCreated, container, "", start, nil),
		events.New(rm, events.AppSubmitted, appID(n), "", start, nil),
		events.New(rm, events.AppFinished, appID(n), "", end, events.App{State: events.StateFinished}),
	}
}

func TestCollectorsCanMigrateAtOnce(t *testing.T) {
	rig.Slow(t)
	database := rig.ClickHouse(t)
	var collectors errgroup.Group
	for range 6 {
		collectors.Go(func() error {
			s, err := store.Open(store.Config{DSN: secret.New(database.DSN)})
			if err != nil {
				return err
			}
			defer s.Close()
			if err := s.Migrate(t.Context()); err != nil {
				return err
			}
			return s.CheckSchema(t.Context())
		})
	}
	require.NoError(t, collectors.Wait())
}

func TestReadsAreLimited(t *testing.T) {
	r := stack.StartReader(t)
	r.Insert(t, life("a", 1, day(1), day(2))...)
	for name, config := range map[string]store.Config{"memory": {QueryMemory: 1}, "time": {QueryTimeout: time.Millisecond}} {
		config.DSN = secret.New(r.Database.DSN + "?max_untracked_memory=0") // or the server would not count the little that this read takes
		limited, err := store.Open(config)
		require.NoError(t, err)
		_, err = read.New(limited).Containers(t.Context(), "", read.ContainerFilter{}, read.Paging{})
		assert.ErrorIs(t, err, store.ErrTooCostly, name)
		require.NoError(t, limited.Close())
	}
}

func TestAUserWhoMayNotChangeSettingsCanRead(t *testing.T) {
	rig.Slow(t)
	r := stack.StartReader(t)
	r.Insert(t, life("a", 1, day(1), day(2))...)
	readOnly, err := store.Open(store.Config{DSN: secret.New(r.Database.DSN + "?readonly=1")})
	require.NoError(t, err)
	defer readOnly.Close()
	page, err := read.New(readOnly).Apps(t.Context(), read.AppFilter{}, read.Paging{})
	require.NoError(t, err)
	assert.Len(t, page.Items, 1)
}

func TestAWrongPasswordIsDenied(t *testing.T) {
	s, err := store.Open(store.Config{DSN: secret.New(rig.ClickHouse(t).DSN), Password: secret.New("wrong")})
	require.NoError(t, err)
	defer s.Close()
	assert.ErrorIs(t, s.CheckSchema(t.Context()), store.ErrDenied)
}

func TestRejectsAreServedOnceWithTheirBytes(t *testing.T) {
	r := stack.StartReader(t)
	var batch write.Batch
	for offset := range int64(20) {
		value := []byte(fmt.Sprint("\xff/clusters/c", offset, "/", strings.Repeat("x", 1<<20)))
		batch.Reject(write.Reject{Topic: "t", Offset: offset, Time: day(1), Reason: "why", Value: value})
	}
	for range 2 {
		require.NoError(t, write.Events(t.Context(), r.Store, &batch))
	}
	assert.Len(t, stack.Get[history.Page[history.Reject]](t, r.Client, "/rejects").Items, 16, "a page is bounded in bytes")
	all := stack.All[history.Reject](t, r.Client, "/rejects")
	require.Len(t, all, 20)
	assert.Equal(t, "\xff/clusters/c19/", string(all[0].Bytes[:15]))
	assert.Equal(t, "why", all[0].Reason)
	assert.Len(t, stack.All[history.Reject](t, r.Client, "/rejects?cluster=c1"), 1)
}

func TestListsReachBackThroughAnyLengthOfHistory(t *testing.T) {
	rig.Slow(t)
	r := stack.StartReader(t)
	const apps = 1500
	var batch []events.Event
	for n := 1; n <= apps; n++ {
		at := day(1).Add(time.Duration(n/2) * 7 * time.Hour)
		whole := life("a", n, at, at.Add(time.Minute))
		if n%3 == 0 {
			whole = whole[:1] // no submission on record
		}
		if n%700 == 1 {
			whole = append(whole, events.New(events.RMSource("a"), events.AppDescribed, appID(n), "", at, events.App{User: "rare"}))
		}
		batch = append(batch, whole...)
	}
	r.Insert(t, batch...)

	type record struct{ ID string }
	assert.Equal(t, []record{{appID(1401)}, {appID(701)}, {appID(1)}}, stack.All[record](t, r.Client, "/apps?user=rare&limit=1"))
	all := stack.All[record](t, r.Client, "/apps?limit=401")
	require.Len(t, all, apps)
	for i, app := range all {
		require.Equal(t, appID(apps-i), app.ID)
	}
	assert.Len(t, stack.All[record](t, r.Client, "/containers?limit=701"), apps)
}

func TestReadersThatFillThePoolNeitherFailNorKeepTheSchemaFromBeingChecked(t *testing.T) {
	r := stack.StartReader(t)
	narrow, err := store.Open(store.Config{DSN: secret.New(r.Database.DSN + "?max_open_conns=2&dial_timeout=200ms")})
	require.NoError(t, err)
	defer narrow.Close()
	var readers errgroup.Group
	running, release := make(chan struct{}, 20), make(chan struct{})
	for range 20 {
		readers.Go(func() error {
			// The driver keeps its connection until all blocks have been taken.
			return narrow.Select(t.Context(), store.Statement{SQL: "SELECT number FROM numbers(1000)", BlockRows: 10}, func(driver.Rows) (bool, error) {
				running <- struct{}{}
				<-release
				return false, nil
			})
		})
	}
	<-running
	<-running
	assert.NoError(t, narrow.CheckSchema(t.Context()))
	time.Sleep(300 * time.Millisecond) // longer than the driver would let a reader wait
	close(release)
	assert.NoError(t, readers.Wait())
}

// ClickHouse rewrites these conditions into reads of a column's parts, which a view must then have.
func TestEveryColumnOfTheViewsCanBeTestedForEmptiness(t *testing.T) {
	rig.Slow(t)
	r := stack.StartReader(t)
	var statements []string
	require.NoError(t, r.SQL.QueryRow(t.Context(), `SELECT groupArray('SELECT count() FROM ' || table || ' WHERE ' ||
			if(type LIKE 'Nullable%', 'isNotNull(', 'notEmpty(') || name || ')')
		FROM system.columns WHERE database = currentDatabase() AND comment != '' AND match(type, '^(Nullable|Array|Map|String)')`).Scan(&statements))
	require.Greater(t, len(statements), 100)
	for _, statement := range statements {
		var count uint64
		assert.NoError(t, r.SQL.QueryRow(t.Context(), statement).Scan(&count), statement)
	}
}
