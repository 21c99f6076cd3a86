// Package publisher_test measures what a following publisher costs its node.
package publisher_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/bench"
	"github.com/yarntrail/yarntrail/test/release"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/workload"
)

var (
	backlogMB = flag.Int("backlog-mb", 256, "size of the log at a first start with a backlog")
	phase     = flag.Duration("phase", 20*time.Second, "how long the node is busy, and then idle")
)

const (
	node workload.Daemon = 1
	// containersPerSecond is 100 times the average node's in a cluster of 10,000.
	containersPerSecond = 5
	// startupBytes takes a log to just after the node has registered.
	startupBytes = 1000
)

func TestMain(m *testing.M) { rig.Main(m) }

// figures are those of one publisher's life.
type figures struct {
	start, busy, idle []bench.Usage
}

func BenchmarkPublisher(b *testing.B) {
	commands := bench.Build(b, "publisher")
	var fresh, behind figures
	for range bench.Runs {
		fresh.measure(b, commands, startupBytes)
		behind.measure(b, commands, *backlogMB*1e6)
	}
	fresh.print("new log")
	behind.print(fmt.Sprintf("%d MB of backlog", *backlogMB))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(max(bench.Median(fresh.idle).PeakMB, bench.Median(behind.idle).PeakMB), "peak-MB")
	b.ReportMetric(max(percentOfCore(fresh.idle), percentOfCore(behind.idle)), "idle-%core")
}

func percentOfCore(runs []bench.Usage) float64 {
	return 100 * bench.Median(runs).CPU.Seconds() / phase.Seconds()
}

func (f *figures) print(name string) {
	fmt.Printf("%s; memory is the peak so far\n  start %s\n", name, bench.Median(f.start))
	fmt.Printf("  busy  %s %5.2f%% of a core\n", bench.Median(f.busy), percentOfCore(f.busy))
	fmt.Printf("  idle  %s %5.2f%% of a core\n", bench.Median(f.idle), percentOfCore(f.idle))
}

func (f *figures) measure(b *testing.B, commands release.Commands, backlog int) {
	topic, logs := rig.Kafka(b), b.TempDir()
	topic.Create(b)
	past := workload.New(workload.Config{Seed: 1, Nodes: 1, Rate: containersPerSecond})
	require.NoError(b, workload.WriteLogs(logs, bench.UpTo(backlog, bench.NewChatter().Among(bench.Of(node, past.Lines())))))
	url, asked := mockNodeManager(b)
	state := b.TempDir()
	command := commands.Publisher(b, topic, "nm", "--log", logs, "--state", state, "--rest", url, "--metrics-listen", "127.0.0.1:0", "--log-format", "json")
	command.Env = append(command.Env, "GOMAXPROCS=64") // Go starts as it would on a large node
	publisher := rig.Start(b, command)
	metrics := publisher.WaitFor(b, `"serving metrics and health","url":"(http://[^/"]+)`)[1] + "/metrics"
	var before bench.Usage
	note := func(runs *[]bench.Usage) {
		now := bench.UsageOf(b, publisher.PID())
		*runs, before = append(*runs, bench.Usage{CPU: now.CPU - before.CPU, PeakMB: now.PeakMB}), now
	}

	awaitCaughtUp(b, metrics)
	note(&f.start)

	present := workload.New(workload.Config{Seed: 2, Nodes: 1, Rate: containersPerSecond, Lifetime: 2 * time.Second, Start: time.Now().Add(-time.Minute)})
	for range present.LinesUntil(time.Now()) { //nolint:revive // the node is busy from the first moment
	}
	chatter := bench.NewChatter()
	for end := time.Now().Add(*phase); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		require.NoError(b, workload.WriteLogs(logs, chatter.Among(bench.Of(node, present.LinesUntil(time.Now())))))
	}
	note(&f.busy)
	require.Positive(b, asked.Load(), "the publisher asked about no container")

	awaitCaughtUp(b, metrics)
	before = bench.UsageOf(b, publisher.PID())
	time.Sleep(*phase)
	note(&f.idle)
	fmt.Printf("peak %.1f MB; at the end %.1f MB of mapped binary and %.1f MB of its own; %d records, %d REST calls; load %s\n", before.PeakMB,
		bench.MemoryMB(publisher.PID(), "RssFile"), bench.MemoryMB(publisher.PID(), "RssAnon"), topic.Records(b), asked.Load(), bench.Load())
	publisher.Signal(b, syscall.SIGTERM)
	require.Zero(b, publisher.Wait(b))
}

// awaitCaughtUp scrapes the publisher as Prometheus would, so that serving metrics is part of the cost.
func awaitCaughtUp(b *testing.B, metrics string) {
	for deadline := time.Now().Add(5 * time.Minute); ; {
		time.Sleep(time.Second)
		response, err := http.Get(metrics)
		require.NoError(b, err)
		text, err := io.ReadAll(response.Body)
		require.NoError(b, errors.Join(err, response.Body.Close()))
		if nothingUnread.Match(text) {
			return
		}
		require.True(b, time.Now().Before(deadline), "the publisher did not catch up:\n%s", text)
	}
}

var nothingUnread = regexp.MustCompile(`(?m)^yarntrail_publisher_lag_bytes(\{.*\})? 0$`)

// mockNodeManager gives the same answer about every container, and counts the questions.
func mockNodeManager(b *testing.B) (url string, asked *atomic.Int64) {
	asked = new(atomic.Int64)
	id := node.Host() + ":45454"
	routes := http.NewServeMux()
	routes.HandleFunc("/ws/v1/node/info", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"nodeInfo":{"id":%q}}`, id)
	})
	for path, answer := range map[string]string{
		"/ws/v1/node/containers/": `{"container":{"state":"DONE","nodeId":"` + id +
			`","user":"alice","totalMemoryNeededMB":2048,"totalVCoresNeeded":1,"exitCode":0,"diagnostics":""}}`,
		"/conf": `{"properties":[{"key":"yarn.acl.enable","value":"false"}]}`,
		"/jmx": `{"beans":[{"PMemUsageMBsNumUsage":9,"PMemUsageMBsINumUsage":9,"PMemUsageMBsMaxMBs":900,"PMemUsageMBsAvgMBs":700,` +
			`"PCpuUsagePercentNumUsage":9,"PCpuUsagePercentINumUsage":9,"PCpuUsagePercentMaxPercents":120,"PCpuUsagePercentAvgPercents":80,` +
			`"ExitCode":0,"FinishTime":1735689600000}]}`,
	} {
		routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			asked.Add(1)
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, answer)
		})
	}
	server := httptest.NewServer(routes)
	b.Cleanup(server.Close)
	return server.URL, asked
}
