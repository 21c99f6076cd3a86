// Package timeline_test gives the same containers to YARN's Timeline Server and to Yarntrail.
package timeline_test

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
	"github.com/yarntrail/yarntrail/test/bench"
	"github.com/yarntrail/yarntrail/test/release"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/workload"
)

var apps = flag.Int("apps", 1500, "applications in each round")

const (
	cluster = "default"
	// postSize is the default of a ResourceManager that batches.
	postSize = 1000
	// settle lets merges and compactions count towards the writes that caused them.
	settle = 2 * time.Second
)

func TestMain(m *testing.M) { rig.Main(m) }

// contest holds both sides, and what they have been given.
type contest struct {
	b          *testing.B
	timeline   *server
	commands   release.Commands
	kafka      *rig.KafkaServer
	clickhouse *rig.ClickHouseServer
	collector  *rig.Process
	topic      rig.Topic
	database   rig.Database
	containers int
}

func BenchmarkTimeline(b *testing.B) {
	c := &contest{b: b, timeline: startServer(b), commands: bench.Build(b, "publisher", "collector"), clickhouse: rig.StartClickHouse(b)}
	kafkaDir := b.TempDir()
	c.kafka = rig.StartKafka(b, "log.dirs="+kafkaDir)
	c.topic, c.database = c.kafka.Topic(), c.clickhouse.Database()
	c.collector = c.commands.StartCollector(b, c.topic, c.database)

	var theirs, ours []float64
	for round := range 1 + bench.Runs {
		if their, our := c.round(round); round > 0 { // the first warms up the JVMs
			theirs, ours = append(theirs, their), append(ours, our)
		}
	}
	require.Equal(b, strconv.Itoa(c.containers), c.sql("SELECT count() FROM "+c.database.Name+".containers WHERE outcome IS NOT NULL"))

	c.timeline.restart()
	each := func(bytes int64) float64 { return float64(bytes) / float64(c.containers) }
	inLevelDB, inClickHouse := each(bench.FileBytes(b, c.timeline.storeDir(), "*")), each(c.mergedBytes())
	their, our := bench.Quantile(theirs, .5), bench.Quantile(ours, .5)
	fmt.Printf("Timeline Server: %.0f containers per CPU-second, %.0f bytes each\n", their, inLevelDB)
	fmt.Printf("Yarntrail:       %.0f containers per CPU-second, %.0f bytes each, and %.0f more while Kafka retains them\n",
		our, inClickHouse, each(bench.FileBytes(b, kafkaDir, "*.log")))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(our/their, "times-speed")
	b.ReportMetric(inClickHouse/inLevelDB, "times-bytes")
}

// round gives both sides a new day's history, and returns their containers per CPU-second.
func (c *contest) round(day int) (theirs, ours float64) {
	config := workload.Config{Seed: uint64(day), Nodes: 20, Rate: 100, Apps: *apps, Start: time.Date(2025, 1, 1+day, 0, 0, 0, 0, time.UTC)}
	entities, containers := entitiesOf(workload.New(config).Events(cluster, rmlog.All))
	require.Len(c.b, entities, 2*containers)
	c.containers += containers
	logs := c.b.TempDir()
	require.NoError(c.b, workload.WriteLogs(logs, bench.NewChatter().Among(workload.New(config).Lines())))
	fmt.Printf("round %d: %d containers; load %s\n", day, containers, bench.Load())

	timeline := c.meter("Timeline Server", c.timeline.PID())
	for batch := range slices.Chunk(entities, postSize) {
		c.timeline.post(batch)
	}
	time.Sleep(settle)
	theirs = float64(containers) / timeline().Seconds()
	for i := 0; i < len(entities); i += len(entities) / 20 {
		c.timeline.requireWhole(entities[i].ID)
	}

	kafka, collector, clickhouse := c.meter("Kafka", c.kafka.Process().PID()), c.meter("collector", c.collector.PID()), c.meter("ClickHouse", c.clickhouse.PID())
	publisher, _ := bench.Run(c.b, c.commands.Publisher(c.b, c.topic, "import", "--containers", "edge", logs))
	c.topic.AwaitCommitted(c.b, c.database.Name)
	time.Sleep(settle)
	fmt.Printf("  %-16s%s\n", "publisher", publisher)
	return theirs, float64(containers) / (publisher.CPU + kafka() + collector() + clickhouse()).Seconds()
}

// meter returns a function that prints and returns the CPU time which a process has used since.
func (c *contest) meter(name string, pid int) func() time.Duration {
	before := bench.UsageOf(c.b, pid)
	return func() time.Duration {
		usage := bench.UsageOf(c.b, pid)
		usage.CPU -= before.CPU
		fmt.Printf("  %-16s%s\n", name, usage)
		return usage.CPU
	}
}

func (c *contest) sql(statement string) string { return rig.SQL(c.b, c.clickhouse.Server, statement) }

func (c *contest) mergedBytes() int64 {
	parts := " FROM system.parts WHERE active AND database = '" + c.database.Name + "'"
	for table := range strings.FieldsSeq(c.sql("SELECT DISTINCT table" + parts)) {
		c.sql("OPTIMIZE TABLE " + c.database.Name + "." + table + " FINAL")
	}
	fmt.Println(c.sql("SELECT table, sum(rows), sum(bytes_on_disk)" + parts + " GROUP BY table ORDER BY 3 DESC"))
	bytes, err := strconv.ParseInt(c.sql("SELECT sum(bytes_on_disk)"+parts), 10, 64)
	require.NoError(c.b, err)
	return bytes
}
