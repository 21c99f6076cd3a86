// Package query measures how the API's latency grows with the history.
package query

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/rmlog"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
	"github.com/yarntrail/yarntrail/test/workload"
)

var (
	dayEvents = flag.Int("day", 3_000_000, "events in a day of history")
	days      = flag.Int("days", 10, "days in the larger history")
	rounds    = flag.Int("rounds", 5, "alternating runs of each request")
)

const (
	cluster     = "bench"
	seedEvents  = 300_000
	ingestRate  = 1500
	seedDate    = "2025-01-01"
	copyPrefix  = 1_740_000_000_000 // copy n has this plus n as its cluster timestamp
	probedDay   = "since=2025-01-01&until=2025-01-02"
	insertBatch = 50_000
)

var seedStart = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

func TestMain(m *testing.M) { rig.Main(m) }

// generateSeed stores a day of history at a low rate. Copies of it under other ids make a full day, and further days.
func generateSeed(b *testing.B) *stack.Reader {
	r := stack.StartReader(b)
	generator := workload.New(workload.Config{Seed: 1, Nodes: 1000, Start: seedStart, Rate: 1.3})
	var batch []events.Event
	count := 0
	for e := range generator.Events(cluster, rmlog.Edge) {
		if count++; count == seedEvents || e.Time.Sub(seedStart) > 22*time.Hour {
			generator.Finish()
		}
		if batch = append(batch, e); len(batch) == insertBatch {
			r.Insert(b, batch...)
			batch = nil
		}
	}
	r.Insert(b, batch...)
	return r
}

func copyHistory(b *testing.B, seed *stack.Reader, timestamp string, days int) *stack.Reader {
	r := stack.StartReader(b)
	exec := func(format string, args ...any) {
		require.NoError(b, r.SQL.Exec(b.Context(), fmt.Sprintf(format, args...)))
	}
	exec("INSERT INTO event_log SELECT * FROM %s.event_log WHERE app_id = ''", seed.Database.Name)
	perDay := max(1, *dayEvents/seedEvents)
	for n := range days * perDay {
		renamed := func(column string) string {
			return fmt.Sprintf("replaceAll(%s, '%s', '%d')", column, timestamp, copyPrefix+n)
		}
		// The added days lie before the probed one, as they would in a growing history.
		back := days - 1 - n/perDay
		if back == 0 {
			n = copyPrefix/1000 + n%perDay // the probed day has the same ids at either size
		}
		exec(`INSERT INTO event_log SELECT * REPLACE (%s AS app_id, %s AS id, %s AS subject, time - INTERVAL %d DAY AS time,
			replaceAll(%s, '%sT', '%sT') AS data) FROM (SELECT * FROM %s.event_log WHERE app_id != '')`,
			renamed("app_id"), renamed("id"), renamed("subject"), back,
			renamed("data"), seedDate, seedStart.AddDate(0, 0, -back).Format(time.DateOnly), seed.Database.Name)
	}
	for number(b, r, "SELECT count() FROM system.merges") > 0 {
		time.Sleep(time.Second)
	}
	return r
}

func number(b *testing.B, r *stack.Reader, query string) (value uint64) {
	require.NoError(b, r.SQL.QueryRow(b.Context(), query).Scan(&value))
	return value
}

// ingest adds the next day's events to every history, until it is stopped.
func ingest(b *testing.B, histories []*stack.Reader) (stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		second := time.NewTicker(time.Second)
		defer second.Stop()
		var batch []events.Event
		for e := range workload.New(workload.Config{Seed: 2, Nodes: 100, Start: seedStart.AddDate(0, 0, 2), Rate: 500}).Events(cluster, rmlog.Edge) {
			if batch = append(batch, e); len(batch) < ingestRate {
				continue
			}
			for _, r := range histories {
				r.Insert(b, batch...)
			}
			batch = nil
			select {
			case <-ctx.Done():
				return
			case <-second.C:
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

func fetch(b *testing.B, r *stack.Reader, path string) time.Duration {
	start := time.Now()
	status, body := r.Fetch(b, path)
	require.Equal(b, http.StatusOK, status, "%s: %s", path, body)
	return time.Since(start)
}

func BenchmarkLatencyAtTenTimesTheHistory(b *testing.B) {
	seed := generateSeed(b)
	failed := stack.Get[history.Page[history.App]](b, seed.Client, "/apps?state=FAILED&limit=1").Items[0].ID
	timestamp := strings.Split(failed, "_")[1]
	histories := []*stack.Reader{copyHistory(b, seed, timestamp, 1), copyHistory(b, seed, timestamp, *days)}
	app := "/apps/" + strings.Replace(failed, timestamp, fmt.Sprint(copyPrefix+copyPrefix/1000), 1)
	paths := []string{app, app + "/containers", app + "/explanation", "/apps", "/reports/usage?" + probedDay}

	for _, r := range histories {
		fmt.Printf("%d events, %d apps\n", number(b, r, "SELECT count() FROM event_log"), number(b, r, "SELECT uniqExact(app_id) FROM app_facts"))
	}
	const rowsRead = "SELECT value FROM system.events WHERE event = 'SelectedRows'"
	rows := map[string][]uint64{}
	for _, path := range paths {
		for _, r := range histories {
			before := number(b, r, rowsRead)
			fetch(b, r, path)
			rows[path] = append(rows[path], number(b, r, rowsRead)-before)
		}
	}

	defer ingest(b, histories)()
	fmt.Println("| request | small, ms | large, ms | growth | rows read, small | rows read, large |")
	for _, path := range paths {
		var times [2][]time.Duration
		for range *rounds {
			for i, r := range histories {
				times[i] = append(times[i], fetch(b, r, path))
			}
		}
		slices.Sort(times[0])
		slices.Sort(times[1])
		small, large := times[0][*rounds/2], times[1][*rounds/2]
		fmt.Printf("| %s | %d | %d | %.2f | %d | %d |\n", strings.Replace(path, app, "/apps/{id}", 1),
			small.Milliseconds(), large.Milliseconds(), float64(large)/float64(small), rows[path][0], rows[path][1])
	}
}
