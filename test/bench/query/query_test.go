// Package query measures what reads cost, beside the first release and as the history grows.
package query

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/bench"
	"github.com/yarntrail/yarntrail/test/release"
	"github.com/yarntrail/yarntrail/test/rig"
)

var (
	dayEvents = flag.Int("day", 700_000, "events in a day of history")
	days      = flag.Int("days", 10, "days in the larger history")
	appCount  = flag.Int("apps", 5, "how many apps each request is made for")
	atLeast   = flag.Duration("at-least", 3*time.Second, "how long each request is repeated on each side")
	readers   = flag.Int("readers", 20, "how many readers ask at once")
)

func TestMain(m *testing.M) { rig.Main(m) }

// request is a row of the results. Its asks are paths, or one statement of SQL.
type request struct {
	name   string
	target int
	asks   []string
}

func BenchmarkQueries(b *testing.B) {
	first, current := newSide(b, release.First), newSide(b, release.Current)
	collectDay(b, first, current)
	apps, failed := chooseApps(b, current.database)
	byID := request{"an app by id", 15, each("/api/v1/apps/%s", apps)}
	explanation := request{"an explanation", 15, each("/api/v1/apps/%s/explanation", failed)}
	requests := []request{
		byID, explanation,
		{"containers by outcome, in SQL", 15, []string{"SELECT outcome, count() FROM containers GROUP BY 1"}},
		{"an app's containers", 10, each("/api/v1/apps/%s/containers", apps)},
		{"an app's web page", 10, each("/apps/%s", apps)},
		{"the app list", 10, []string{"/api/v1/apps"}},
		{"the usage report", 10, []string{"/api/v1/reports/usage"}},
	}
	first.serve()
	current.serve()

	fmt.Println("\n| request | first release, CPU ms | this commit, CPU ms | ratio | target | first release, ms | this commit, ms |\n|---|---|---|---|---|---|---|")
	for _, r := range requests {
		// This also warms both sides up.
		require.Empty(b, release.Differences("", first.answer(r.asks[0]), current.answer(r.asks[0])), r.name)
		before, now := first.measure(r), current.measure(r)
		fmt.Printf("| %s | %.1f | %.1f | %.1f | %d | %.0f | %.0f |\n", r.name, before.cpuMS, now.cpuMS, before.cpuMS/now.cpuMS, r.target, before.ms, now.ms)
	}
	fmt.Printf("load %s\n\n%d readers at once, first release: %s\n", bench.Load(), *readers, first.crowd(requests))
	fmt.Printf("%d readers at once, this commit:   %s\n\n", *readers, current.crowd(requests))
	first.server.Kill()

	large := current.multiply(*days)
	large.serve()
	current.measureIdle()
	fmt.Printf("\n| request | a day, CPU ms | %d days, CPU ms | growth | target |\n|---|---|---|---|---|\n", *days)
	for _, r := range []request{byID, explanation} {
		large.answer(r.asks[0])
		small, grown := current.measure(r), large.measure(r)
		fmt.Printf("| %s | %.1f | %.1f | %.2f | 1.5 |\n", r.name, small.cpuMS, grown.cpuMS, grown.cpuMS/small.cpuMS)
	}
	fmt.Println("load", bench.Load())
	b.ReportMetric(0, "ns/op")
}

func each(format string, ids []string) (paths []string) {
	for _, id := range ids {
		paths = append(paths, fmt.Sprintf(format, id))
	}
	return paths
}

// side is one version's history, on a server of its own.
type side struct {
	b        *testing.B
	version  release.Commands
	server   *rig.ClickHouseServer
	database release.Database

	query *rig.Process
	url   string
	// idle is the share of a core that the two processes take when nobody asks.
	idle float64
}

func newSide(b *testing.B, version release.Commands) *side {
	server := rig.StartClickHouse(b)
	return &side{b: b, version: version, server: server, database: release.NewDatabase(server)}
}

func (s *side) serve() {
	s.query, s.url = s.version.StartQuery(s.b, s.database.Database)
	s.measureIdle()
	fmt.Printf("%s events, apps and containers; %.1f%% of a core when idle\n", strings.ReplaceAll(s.database.SQL(s.b,
		"SELECT (SELECT count() FROM event_log), (SELECT count() FROM apps), (SELECT count() FROM containers)"), "\t", ", "), 100*s.idle)
}

func (s *side) cpu() time.Duration { return bench.CPUOf(s.b, s.query.PID(), s.server.PID()) }

func (s *side) measureIdle() {
	bench.AwaitMerges(s.b, s.database)
	before, start := s.cpu(), time.Now()
	time.Sleep(*atLeast)
	s.idle = (s.cpu() - before).Seconds() / time.Since(start).Seconds()
}

func (s *side) ask(what string) []byte {
	if !strings.HasPrefix(what, "/") {
		return []byte(s.database.SQL(s.b, what))
	}
	status, body, err := release.Get(s.url + what)
	require.NoError(s.b, err)
	require.Equal(s.b, http.StatusOK, status, "%s: %s", what, body)
	return body
}

// answer is what both versions must agree on: the records that it is about. make test-parity compares their values.
func (s *side) answer(what string) any {
	switch {
	case !strings.HasPrefix(what, "/"):
		return string(s.ask(what + " ORDER BY 1"))
	case !strings.HasPrefix(what, "/api/"): // pages may look different
		s.ask(what)
		return nil
	}
	type record struct {
		ID, Key string
		AppID   string `json:"app_id"`
	}
	var reply struct {
		record
		Items []record
	}
	require.NoError(s.b, json.Unmarshal(s.ask(what), &reply))
	require.NotZero(s.b, reply, what)
	slices.SortStableFunc(reply.Items, func(a, b record) int { return strings.Compare(a.Key, b.Key) }) // a report's order follows its totals
	return fmt.Sprint(reply)
}

// cost is the mean of one request.
type cost struct{ cpuMS, ms float64 }

// measure makes whole rounds of the asks, for long enough that the clock ticks of /proc do not matter.
func (s *side) measure(r request) cost {
	before, start, asked := s.cpu(), time.Now(), 0.0
	for time.Since(start) < *atLeast {
		for _, what := range r.asks {
			s.ask(what)
			asked++
		}
	}
	seconds := time.Since(start).Seconds()
	return cost{cpuMS: 1000 * ((s.cpu() - before).Seconds() - s.idle*seconds) / asked, ms: 1000 * seconds / asked}
}

// crowd lets all readers go through the routes without a pause, while a load balancer watches.
func (s *side) crowd(requests []request) string {
	var paths []string
	for _, r := range requests {
		if strings.HasPrefix(r.asks[0], "/") {
			paths = append(paths, r.asks[0])
		}
	}
	var asked, refused atomic.Int64
	var crowd sync.WaitGroup
	start := time.Now()
	for reader := range *readers {
		crowd.Go(func() {
			for turn := reader; turn == reader || time.Since(start) < 2**atLeast; turn++ {
				status, _, err := release.Get(s.url + paths[turn%len(paths)])
				assert.NoError(s.b, err)
				if asked.Add(1); status != http.StatusOK {
					refused.Add(1)
				}
			}
		})
	}
	var over atomic.Bool
	go func() {
		crowd.Wait()
		over.Store(true)
	}()
	checks, unready := 0, 0
	for ; !over.Load(); time.Sleep(100 * time.Millisecond) {
		status, _, err := release.Get(s.url + "/readyz")
		if checks++; err != nil || status != http.StatusOK {
			unready++
		}
	}
	return fmt.Sprintf("%d of %d requests refused, /readyz failed %d of %d times, in %.0f s", refused.Load(), asked.Load(), unready, checks, time.Since(start).Seconds())
}
