// Package query measures how the API's latency grows with the history.
package query

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
	"github.com/yarntrail/yarntrail/test/bench"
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
	awaitMerges(b, r)
	return r
}

func awaitMerges(b *testing.B, r *stack.Reader) {
	for number(b, r, "SELECT count() FROM system.merges") > 0 {
		time.Sleep(time.Second)
	}
}

func number(b *testing.B, r *stack.Reader, query string) (value uint64) {
	require.NoError(b, r.SQL.QueryRow(b.Context(), query).Scan(&value))
	return value
}

// ingest adds the next day's events to every history, until it is stopped. A busy machine falls short of the rate, so stop returns the true one.
func ingest(b *testing.B, histories []*stack.Reader) (stop func() float64) {
	start, sent := time.Now(), 0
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
			batch, sent = nil, sent+len(batch)
			select {
			case <-ctx.Done():
				return
			case <-second.C:
			}
		}
	}()
	return func() float64 {
		cancel()
		<-done
		return float64(sent) / time.Since(start).Seconds()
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
	containers := stack.All[history.Container](b, histories[0].Client, app+"/containers?limit=1000")
	container := "/containers/" + containers[0].ID
	fmt.Println("the probed app has", len(containers), "containers")
	paths := []string{app, container, app + "/containers", app + "/explanation", "/apps", "/reports/usage?" + probedDay}

	for _, r := range histories {
		fmt.Printf("%d events, %d apps\n", number(b, r, "SELECT count() FROM event_log"), number(b, r, "SELECT uniqExact(app_id) FROM app_facts"))
	}

	stop, times := ingest(b, histories), map[string][2][]time.Duration{}
	for _, path := range paths {
		var runs [2][]time.Duration
		for range *rounds {
			for i, r := range histories {
				runs[i] = append(runs[i], fetch(b, r, path))
			}
		}
		times[path] = runs
	}
	fmt.Printf("each history took in %.0f events a second; load %s\n", stop(), bench.Load())
	awaitMerges(b, seed)

	fmt.Println("| request | small, ms | large, ms | growth | rows read, small | rows read, large | ClickHouse CPU, small | large |")
	names := strings.NewReplacer(app, "/apps/{id}", container, "/containers/{id}")
	for _, path := range paths {
		small, large := bench.Quantile(times[path][0], .5), bench.Quantile(times[path][1], .5)
		smallRows, smallCPU := work(b, histories[0], path)
		largeRows, largeCPU := work(b, histories[1], path)
		fmt.Printf("| %s | %d | %d | %.2f | %d | %d | %d | %d |\n", names.Replace(path), small.Milliseconds(), large.Milliseconds(),
			float64(large)/float64(small), smallRows, largeRows, smallCPU.Milliseconds(), largeCPU.Milliseconds())
	}
}

// work reads the server's counters, so it needs the ingest to have stopped. The ingest's small parts are still there.
func work(b *testing.B, r *stack.Reader, path string) (rows uint64, cpu time.Duration) {
	const (
		rowsRead = "SELECT value FROM system.events WHERE event = 'SelectedRows'"
		micros   = "SELECT sum(value) FROM system.events WHERE event IN ('UserTimeMicroseconds', 'SystemTimeMicroseconds')"
	)
	microsBefore, rowsBefore := number(b, r, micros), number(b, r, rowsRead)
	fetch(b, r, path)
	return number(b, r, rowsRead) - rowsBefore, time.Duration(number(b, r, micros)-microsBefore) * time.Microsecond
}
