// Package large measures what one very large live app costs, beside small apps with as many events.
package large

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/test/bench"
	"github.com/yarntrail/yarntrail/test/release"
	"github.com/yarntrail/yarntrail/test/rig"
)

var (
	containers = flag.Int("containers", 500_000, "containers of the large app, with four events each")
	rate       = flag.Float64("rate", 16_000, "events a second")
	liveShare  = flag.Float64("live", 0.02, "share of all containers that run at one time")
)

// smallSize is about the mean of the workload's apps.
const smallSize = 25

func TestMain(m *testing.M) { rig.Main(m) }

func BenchmarkLargeApp(b *testing.B) {
	kafka := rig.StartKafka(b)
	large := &history{apps: 1, size: *containers}
	small := &history{apps: max(1, large.length()/(&history{apps: 1, size: smallSize}).length()), size: smallSize}

	smallSide := collect(b, kafka.Topic(), small)
	smallSide.server.Kill()
	largeSide := collect(b, kafka.Topic(), large)

	_, url := release.Current.StartQuery(b, largeSide.database.Database)
	app := appID(0)
	last := events.ContainerID{Attempt: events.AttemptID{App: app, Number: 1}, Number: int64(*containers)}
	for _, path := range []string{"/apps/" + app.String(), "/containers/" + last.String(), "/apps/" + app.String() + "/explanation"} {
		var times []time.Duration
		for range bench.Runs {
			start := time.Now()
			status, body, err := release.Get(url + "/api/v1" + path)
			require.NoError(b, err)
			require.Equal(b, http.StatusOK, status, "%s", body)
			times = append(times, time.Since(start))
		}
		fmt.Printf("%s: median %d ms, first %d ms\n", path, bench.Quantile(times, .5).Milliseconds(), times[0].Milliseconds())
	}
	fmt.Printf("CPU per event, large to small: %.2f; target 2 at most\n", largeSide.microsPerEvent/smallSide.microsPerEvent)
	b.ReportMetric(0, "ns/op")
}

type side struct {
	server         *rig.ClickHouseServer
	database       release.Database
	microsPerEvent float64
}

// collect counts until the group has committed the last event and the merges that follow are over.
func collect(b *testing.B, topic rig.Topic, h *history) side {
	s := side{server: rig.StartClickHouse(b)}
	s.database = release.NewDatabase(s.server)
	one, other := release.Current.StartCollector(b, topic, s.database.Database), release.Current.StartCollector(b, topic, s.database.Database)
	one.WaitFor(b, "joined the consumer group.* partitions=3")

	collectorsBefore, serverBefore, start := bench.CPUOf(b, one.PID(), other.PID()), bench.CPUOf(b, s.server.PID()), time.Now()
	sent := send(b, topic, h)
	sending := time.Since(start)
	topic.AwaitCommitted(b, s.database.Name)
	lag := time.Since(start) - sending
	bench.AwaitMerges(b, s.database)
	micros := func(cpu time.Duration) float64 { return float64(cpu.Microseconds()) / float64(sent) }
	collectors, server := micros(bench.CPUOf(b, one.PID(), other.PID())-collectorsBefore), micros(bench.CPUOf(b, s.server.PID())-serverBefore)
	s.microsPerEvent = collectors + server

	fmt.Printf("%d × %d containers: %d events at %.0f a second, committed %.1f s after the last; load %s\n",
		h.apps, h.size, sent, float64(sent)/sending.Seconds(), lag.Seconds(), bench.Load())
	fmt.Printf("  CPU per event: %.1f µs (collectors %.1f, ClickHouse %.1f); peak MB: collectors %.0f and %.0f, ClickHouse %.0f\n", s.microsPerEvent, collectors, server,
		bench.UsageOf(b, one.PID()).PeakMB, bench.UsageOf(b, other.PID()).PeakMB, bench.UsageOf(b, s.server.PID()).PeakMB)
	release.Stop(b, one)
	release.Stop(b, other)
	require.Equal(b, h.length(), sent)
	h.check(b, s.database)
	return s
}

// send keeps to the rate. Its random keys make both collectors fold every app.
func send(b *testing.B, topic rig.Topic, h *history) (sent int) {
	const batchesPerSecond = 20
	writer, random, start := topic.Writer(b), rand.New(rand.NewPCG(1, 2)), time.Now()
	var batch []events.Event
	flush := func() {
		records := release.Records(b, batch...)
		for i := range records {
			records[i].Key = fmt.Append(nil, random.Uint32())
		}
		time.Sleep(time.Until(start.Add(time.Duration(float64(sent) / *rate * float64(time.Second)))))
		require.NoError(b, writer.WriteMessages(b.Context(), records...))
		sent, batch = sent+len(batch), batch[:0]
	}
	h.play(func(e events.Event) {
		if batch = append(batch, e); float64(len(batch)) >= *rate/batchesPerSecond {
			flush()
		}
	})
	flush()
	return sent
}
