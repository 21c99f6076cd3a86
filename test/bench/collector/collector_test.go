// The collector beside ClickHouse's Kafka engine, which feeds the first release's tables and views: make bench-collector. It needs Linux, for /proc.
package collector_test

import (
	_ "embed"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/bench"
	"github.com/yarntrail/yarntrail/test/release"
	"github.com/yarntrail/yarntrail/test/rig"
)

var (
	eventCount  = flag.Int("events", 2_000_000, "how many events to move")
	rounds      = flag.Int("rounds", bench.Runs, "how many runs each side gets")
	engineBlock = flag.Int("engine-block", 200_000, "the Kafka engine's rows in an insert")
	reportPath  = flag.String("report", os.DevNull, "a file for the summary")

	//go:embed engine.sql
	engineSQL string
)

// engineSettings gives the engine the setting with which the first release's collector makes its views cheaper.
const engineSettings = "<profiles><default><short_circuit_function_evaluation>disable</short_circuit_function_evaluation></default></profiles>"

func TestMain(m *testing.M) { rig.Main(m) }

// cost is what one run took. Each has a new ClickHouse, so that none pays for another's merges.
type cost struct {
	collectorCPU, clickhouseCPU, collectorMB, clickhouseMB, seconds float64
}

func (c cost) cpu() float64 { return c.collectorCPU + c.clickhouseCPU }

func (c cost) String() string {
	return fmt.Sprintf("%.2f CPU-s (collector %.2f, ClickHouse %.2f), %.0f events per CPU-s, %.1f s, peak MB: collector %.0f, ClickHouse %.0f",
		c.cpu(), c.collectorCPU, c.clickhouseCPU, float64(*eventCount)/c.cpu(), c.seconds, c.collectorMB, c.clickhouseMB)
}

// median is the run with the median CPU, and the highest peaks of any run.
func median(costs []cost) cost {
	middle := slices.SortedFunc(slices.Values(costs), func(a, b cost) int { return int((a.cpu() - b.cpu()) * 1000) })[len(costs)/2]
	for _, c := range costs {
		middle.collectorMB, middle.clickhouseMB = max(middle.collectorMB, c.collectorMB), max(middle.clickhouseMB, c.clickhouseMB)
	}
	return middle
}

func BenchmarkCollectorBesideKafkaEngine(b *testing.B) {
	topic := rig.StartKafka(b).Topic()
	jsonBytes := fill(b, topic, history(), *eventCount, fullBatch)

	var ours, engines []cost
	var want map[string]string
	var sizes string
	for round := range *rounds {
		target := newDestination(b, release.Current, topic)
		ours = append(ours, target.runCollector(topic))
		fmt.Printf("run of the collector: %s; load %s\n", ours[round], bench.Load())
		if round == 0 {
			want, sizes = target.digest(), target.mergedSizes()
		} else {
			require.Equal(b, want, target.digest())
		}
		target.Kill()

		target = newDestination(b, release.First, topic, engineSettings)
		engines = append(engines, target.runEngine(topic))
		fmt.Printf("run of the engine:    %s; load %s\n", engines[round], bench.Load())
		require.Equal(b, acrossReleases(want), acrossReleases(target.digest()))
		target.Kill()
	}
	report := fmt.Sprintf("%d events, medians of %d runs, equal events and as many rows in each documented view\nbytes an event as JSON: %.1f, and after merges:\n%s\ncollector: %s\nengine:    %s\nratio: %.2f\n",
		*eventCount, *rounds, float64(jsonBytes)/float64(*eventCount), sizes, median(ours), median(engines), median(engines).cpu()/median(ours).cpu())
	require.NoError(b, os.WriteFile(*reportPath, []byte(report), 0o600))
}

// acrossReleases keeps only the counts of the records, whose columns differ. make test-parity compares their values.
func acrossReleases(digests map[string]string) map[string]string {
	kept := map[string]string{}
	for view, digest := range digests {
		kept[view], _, _ = strings.Cut(digest, "\t")
	}
	kept["events"] = digests["events"]
	return kept
}

// destination is a server with the schema and no rows.
type destination struct {
	*rig.ClickHouseServer

	tb       testing.TB
	database release.Database
}

// newDestination lets a version's collector make the schema, on an empty topic beside the one that is measured.
func newDestination(tb testing.TB, version release.Commands, beside rig.Topic, settings ...string) destination {
	tb.Helper()
	d := destination{ClickHouseServer: rig.StartClickHouse(tb, settings...), tb: tb}
	d.database = release.NewDatabase(d.ClickHouseServer)
	empty := rig.Topic{Brokers: beside.Brokers, Name: d.database.Name}
	release.Stop(tb, version.StartCollector(tb, empty, d.database.Database))
	d.database.AwaitWhole(tb)
	return d
}

func (d destination) sql(statement string) string {
	return rig.SQL(d.tb, d.Server, strings.ReplaceAll(statement, "$DB", d.database.Name))
}

func (d destination) runCollector(topic rig.Topic) cost {
	var process *rig.Process
	command := release.Current.Collector(d.tb, topic, d.database.Database)
	c := d.measure(topic, func() { process = rig.Start(d.tb, command) })
	used := bench.UsageOf(d.tb, process.PID())
	c.collectorCPU, c.collectorMB = used.CPU.Seconds(), used.PeakMB
	process.Kill()
	return c
}

func (d destination) runEngine(topic rig.Topic) cost {
	script := strings.NewReplacer("$BROKER", topic.Brokers[0], "$TOPIC", topic.Name, "$GROUP", d.database.Name, "$BLOCK", strconv.Itoa(*engineBlock)).Replace(engineSQL)
	return d.measure(topic, func() {
		for statement := range strings.SplitSeq(script, ";\n") {
			d.sql(statement)
		}
	})
}

// measure runs until the group has committed every event, which both sides do only once its records can be read.
func (d destination) measure(topic rig.Topic, start func()) cost {
	began, before := time.Now(), bench.UsageOf(d.tb, d.PID())
	start()
	topic.AwaitCommitted(d.tb, d.database.Name)
	after := bench.UsageOf(d.tb, d.PID())
	return cost{clickhouseCPU: (after.CPU - before.CPU).Seconds(), clickhouseMB: after.PeakMB, seconds: time.Since(began).Seconds()}
}

// digest sums up each documented view.
func (d destination) digest() map[string]string {
	digests := map[string]string{}
	for _, view := range release.Views {
		digests[view.Name] = d.database.SQL(d.tb, view.Digest(""))
	}
	require.Regexp(d.tb, "^0\t", digests["rejects"])
	// The events view would merge the few copies that the workload has of one fact.
	require.Equal(d.tb, *eventCount, int(d.database.Number(d.tb, "SELECT uniqExact(source, id, time, data) FROM event_log")))
	require.NotRegexp(d.tb, "^0\t", digests["containers"], "the first 20,000 events only register the nodes")
	return digests
}

func (d destination) mergedSizes() string {
	const parts = " FROM system.parts WHERE database = '$DB' AND active"
	for table := range strings.FieldsSeq(d.sql("SELECT DISTINCT table" + parts)) {
		d.sql("OPTIMIZE TABLE $DB." + table + " FINAL")
	}
	return d.sql(fmt.Sprintf("SELECT format('  {}: {}', if(table = '', 'all tables', table), round(sum(bytes_on_disk) / %d, 2))%s "+
		"GROUP BY ROLLUP(table) ORDER BY sum(bytes_on_disk)", *eventCount, parts))
}
