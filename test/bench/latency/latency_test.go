// Package latency_test measures the time from a log line to the API's answer.
package latency_test

import (
	"flag"
	"fmt"
	"io"
	"iter"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/yarntext"
	"github.com/yarntrail/yarntrail/test/bench"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/workload"
)

var (
	length     = flag.Duration("length", 100*time.Second, "length of each run")
	probeEvery = flag.Duration("probe-every", time.Second, "time between the containers that are asked for")
	rate       = flag.Float64("rate", 1500, "events a second")
)

const (
	nodes = 8
	// eventsPerContainer is what the workload gives with --containers=edge. The result shows the true rate.
	eventsPerContainer = 3.7

	warmUp   = 20 * time.Second
	askEvery = 100 * time.Millisecond
	giveUp   = time.Minute
)

func TestMain(m *testing.M) { rig.Main(m) }

type timings struct {
	sync.Mutex

	values []time.Duration
}

func (t *timings) add(value time.Duration) {
	t.Lock()
	defer t.Unlock()
	t.values = append(t.values, value)
}

func (t *timings) String() string {
	at := func(share float64) int64 { return bench.Quantile(t.values, share).Milliseconds() }
	return fmt.Sprintf("p50 %d ms, p99 %d ms, max %d ms of %d", at(.5), at(.99), at(1), len(t.values))
}

// run is the traffic and the probes of one measurement.
type run struct {
	b   *testing.B
	api string

	asking            sync.WaitGroup
	probedAt          time.Time
	arrivals, answers timings
}

func BenchmarkLatency(b *testing.B) {
	release, clickhouse, kafka := bench.Build(b, "publisher", "collector", "query"), rig.StartClickHouse(b), rig.StartKafka(b)
	topic, database, logs := kafka.Topic(), clickhouse.Database(), b.TempDir()
	collector := release.StartCollector(b, topic, database)
	query, url := release.StartQuery(b, database)
	pids := map[string][]int{"collector": {collector.PID()}, "query": {query.PID()}, "ClickHouse": {clickhouse.PID()}, "Kafka": {kafka.Process().PID()}}

	history := &traffic{b: b, logs: logs, chatter: bench.NewChatter(), Generator: workload.New(workload.Config{
		Seed: 1, Nodes: nodes, Rate: *rate / eventsPerContainer, Lifetime: 2 * time.Second, Start: time.Now(),
	})}
	history.write(func(workload.Line) {})
	for daemon := range workload.Daemon(nodes + 1) {
		role := "nm"
		if daemon == workload.RM {
			role = "rm"
		}
		publisher := rig.Start(b, release.Publisher(b, topic, role, "--log", filepath.Join(logs, daemon.LogName()), "--state", b.TempDir(), "--rest", "none"))
		pids["publishers"] = append(pids["publishers"], publisher.PID())
	}
	history.play(warmUp, func(workload.Line) {})

	var p99s []time.Duration
	var all timings
	for range bench.Runs {
		r, before, start := &run{b: b, api: url + "/api/v1"}, usages(b, pids), time.Now()
		history.play(*length, r.notice)
		after, end := usages(b, pids), time.Now()
		history.playUntil(&r.asking)
		require.NotEmpty(b, r.answers.values)
		stored, err := strconv.ParseFloat(rig.SQL(b, clickhouse.Server, fmt.Sprintf(
			"SELECT count() FROM %s.events WHERE toUnixTimestamp64Milli(time) BETWEEN %d AND %d", database.Name, start.UnixMilli(), end.UnixMilli())), 64)
		require.NoError(b, err)
		fmt.Printf("%.0f events a second; load %s\n  line to event:     %s\n  line to container: %s\n",
			stored/end.Sub(start).Seconds(), bench.Load(), &r.arrivals, &r.answers)
		for _, name := range []string{"publishers", "Kafka", "collector", "ClickHouse", "query"} {
			fmt.Printf("  %-11s%s\n", name, bench.Usage{CPU: after[name].CPU - before[name].CPU, PeakMB: after[name].PeakMB})
		}
		p99s, all.values = append(p99s, bench.Quantile(r.answers.values, .99)), append(all.values, r.answers.values...)
	}
	fmt.Println("all runs:", &all)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bench.Quantile(p99s, .5).Seconds(), "p99-s")
}

// usages adds up the CPU of each group of processes, and takes its largest peak.
func usages(b *testing.B, pids map[string][]int) map[string]bench.Usage {
	totals := map[string]bench.Usage{}
	for name, group := range pids {
		for _, pid := range group {
			usage := bench.UsageOf(b, pid)
			totals[name] = bench.Usage{CPU: totals[name].CPU + usage.CPU, PeakMB: max(totals[name].PeakMB, usage.PeakMB)}
		}
	}
	return totals
}

// traffic writes a history's lines as their times come.
type traffic struct {
	*workload.Generator

	b       *testing.B
	logs    string
	chatter *bench.Chatter
}

func (t *traffic) write(notice func(workload.Line)) {
	var due iter.Seq[workload.Line] = func(yield func(workload.Line) bool) {
		for line := range t.LinesUntil(time.Now()) {
			if notice(line); !yield(line) {
				return
			}
		}
	}
	require.NoError(t.b, workload.WriteLogs(t.logs, t.chatter.Among(due)))
}

func (t *traffic) play(length time.Duration, notice func(workload.Line)) {
	for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		t.write(notice)
	}
}

// playUntil keeps up the load while the last probes are under way.
func (t *traffic) playUntil(probes *sync.WaitGroup) {
	done := make(chan struct{})
	go func() {
		probes.Wait()
		close(done)
	}()
	for {
		select {
		case <-done:
			return
		default:
			t.play(askEvery, func(workload.Line) {})
		}
	}
}

// notice probes for the end of a container now and then, without waiting for the probes before.
func (r *run) notice(line workload.Line) {
	if line.Time.Sub(r.probedAt) < *probeEvery || line.Daemon == workload.RM || !strings.HasSuffix(line.Message, " to DONE") {
		return
	}
	id := yarntext.WordAfter(line.Message, "Container ")
	app, _ := events.AppOf(id)
	r.probedAt = line.Time
	r.asking.Go(func() {
		// The clock starts at the line's own time, so a delay in writing it counts too.
		for ended := false; !ended && assert.Less(r.b, time.Since(line.Time), giveUp, id); {
			time.Sleep(max(askEvery, time.Since(line.Time)/5)) // or late probes would swamp a busy server
			_, body := r.get(fmt.Sprintf("/apps/%s/events?subject=%s&type=%s", app, id, events.ContainerFinished))
			ended = strings.Contains(body, "/nm/"+line.Daemon.Host())
		}
		r.arrivals.add(time.Since(line.Time))
		// The events route is the cheap way to wait. Users ask for the merged record, which the same insert writes a moment later.
		for ended := false; !ended && assert.Less(r.b, time.Since(line.Time), giveUp, id); {
			status, body := r.get("/containers/" + id)
			ended = status == http.StatusOK && !strings.Contains(body, `"finished_at":null`)
		}
		r.answers.add(time.Since(line.Time))
	})
}

func (r *run) get(path string) (status int, body string) {
	response, err := http.Get(r.api + path) //nolint:noctx // the benchmark's timeout ends it
	if !assert.NoError(r.b, err) {
		return 0, ""
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	assert.NoError(r.b, err)
	return response.StatusCode, string(text)
}
