package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/publisher/spool"
)

var newRelease = flag.String("release", "", "record the fixture of a release under this name")

// TestRecordRelease is the tool behind `make release-fixture`.
func TestRecordRelease(t *testing.T) {
	if *newRelease == "" {
		t.Skip("needs -release")
	}
	release := filepath.Join(releases, *newRelease)
	require.NoError(t, os.Mkdir(release, 0o750), "a release is recorded once")
	// Heartbeats and states keep their logs' paths, which must tell nothing of this machine.
	s := site{t: t, dir: "/srv/site"}
	require.NoError(t, os.Mkdir(s.dir, 0o700), "run it with make release-fixture, which gives it an empty /srv")
	cut := s.splitSample()

	up := readyUp(t, s.path("data"), "--cluster", "imported", sampleLogs)
	s.publish(up)
	up.stop(t) // and start again, so that all is folded
	up = readyUp(t, s.path("data"))
	sendWhatLogsLack(t, up, cut)
	up.stop(t)
	up = readyUp(t, s.path("data"))
	recordAnswers(t, up, filepath.Join(release, "stopped"),
		"apps", "attempts", "containers", "waits", "nodes", "node_events", "publishers", "gaps", "rejects", "events",
		"job_runs", "app_usage", "held_containers", "log_spans")
	up.stop(t)

	s.fillSpool(cut)
	s.tar("--numeric-owner", "-czf", absolute(t, filepath.Join(release, "site.tar.gz")), "data/clickhouse/store", "data/kafka", "state", "logs", "later")
	up = s.resume()
	recordAnswers(t, up, filepath.Join(release, "resumed"), "apps", "attempts", "containers", "gaps")
	up.stop(t)
}

// splitSample cuts all logs at one moment, at which the trackers have many containers in mind.
func (s site) splitSample() (cut time.Time) {
	const layout = "2006-01-02 15:04:05,000"
	logs := replayedLogs(s.t, s.t.TempDir())
	rm := logs[len(logs)-1].records
	stamp := rm[len(rm)/3][:len(layout)]
	for _, log := range logs {
		parts := map[string]string{}
		for _, record := range log.records {
			if record < stamp {
				parts["logs"] += record
			} else {
				parts["later"] += record
			}
		}
		for folder, text := range parts {
			require.NoError(s.t, os.MkdirAll(s.path(folder), 0o700))
			require.NoError(s.t, os.WriteFile(s.path(folder, filepath.Base(log.path)), []byte(text), 0o600))
		}
	}
	cut, err := time.Parse(layout, stamp)
	require.NoError(s.t, err)
	return cut
}

// sendWhatLogsLack adds what REST, JMX and other producers give, in binary mode, a random history with every type, and a record that is no event.
func sendWhatLogsLack(t *testing.T, up upProcess, at time.Time) {
	ids := strings.Fields(up.pasteSQL(t, "SELECT app_id, attempt_id, id FROM containers WHERE cluster = 'default' AND is_am AND started ORDER BY id DESC LIMIT 1"))
	app, attempt, container := ids[0], ids[1], ids[2]
	rm, nm, other := events.RMSource("default"), events.NMSource("default", "worker1"), events.NewSource("default", "workflows")
	producer := events.NewProducer(events.ProducerConfig{Brokers: []string{up.broker(t)}, Mode: events.Binary})
	defer producer.Close()
	require.NoError(t, producer.Send(t.Context(),
		events.New(rm, events.AppDescribed, app, "rest", at, events.App{Name: "größe \"1\"", Type: "SPARK", Tags: []string{"nightly"}}),
		events.New(rm, events.AppMoved, app, "1", at, events.App{Queue: "root.other"}),
		events.New(rm, events.WaitStarted, attempt, "rest", at.Add(-time.Minute), events.Wait{Reason: events.WaitQueueFull, Text: "full", QueueUsedPercent: new(99.5)}),
		events.New(nm, events.ContainerDescribed, container, "jmx", at, events.Container{PeakMemoryMB: new(uint32(200)), MeanCPUPercent: new(uint32(3))}),
		events.New(other, events.ContainerDescribed, container, "", at, events.Container{MeanMemoryMB: new(uint32(100))}),
		events.New(nm, events.GapFound, "worker1", "1", at, events.Gap{Kind: events.GapLogLost, Since: at.Add(-time.Hour), Until: at.Add(-time.Hour / 2)}),
		events.New(nm, events.ContainerExcerpted, container, "1", at, events.Excerpt{
			File: "stderr", Framework: events.FrameworkSpark, Role: events.RoleDriver, Text: "java.lang.OutOfMemoryError: Java heap space",
		}),
		events.New(other, "com.example.task.linked.v1", app, "", at, map[string]string{"task": "load"}),
	))
	require.NoError(t, producer.Send(t.Context(), chaoticHistory(1, "every-type")...))
	writer := kafka.Writer{Addr: kafka.TCP(up.broker(t)), Topic: events.DefaultTopic, RequiredAcks: kafka.RequireAll, BatchSize: 1}
	defer writer.Close()
	require.NoError(t, writer.WriteMessages(t.Context(), kafka.Message{Value: []byte("no event")}))
}

// fillSpool leaves the RM's publisher with one event to send, and one that it had no room for.
func (s site) fillSpool(at time.Time) {
	logs := s.logs()
	waiting, err := spool.Open(s.path("state", logs[len(logs)-1].Name(), "spool"), 400)
	require.NoError(s.t, err)
	for _, app := range []string{"application_1_0001", "application_1_0002"} {
		waiting.Add(events.New(events.RMSource("default"), events.AppDescribed, app, "rest", at, events.App{Name: "spooled"}))
	}
	require.NoError(s.t, waiting.Sync())
}

const always = "(since = toDateTime64('2000-01-01', 3, 'UTC'), until = toDateTime64('2100-01-01', 3, 'UTC'))"

// otherQueries stand in for all columns of a view: events are many, a spool's gap is stamped when it is sent, and paths are temporary.
var otherQueries = map[string]string{
	"events":          "SELECT type, count(), sum(cityHash64(id, cluster, app_id, source, subject, time, data, attributes)) FROM events GROUP BY type ORDER BY type",
	"app_usage":       "SELECT cluster, app_id, user, queue, tags, memory_seconds, vcore_seconds, estimated FROM app_usage" + always + " ORDER BY ALL",
	"held_containers": "SELECT cluster, id, held_from, held_until FROM held_containers" + always + " ORDER BY ALL",
	"gaps":            "SELECT cluster, source, subject, kind, since, until, events FROM gaps ORDER BY ALL",
	"publishers":      "SELECT host, cluster, daemon, status, heartbeat_at, node, containers, offset, last_record_at FROM publishers ORDER BY ALL",
}

// recordAnswers names each column in its query, so that a later release may add more.
func recordAnswers(t *testing.T, up upProcess, dir string, views ...string) {
	require.NoError(t, os.Mkdir(dir, 0o750))
	for _, view := range views {
		columns := up.pasteSQL(t, fmt.Sprintf("SELECT name FROM system.columns WHERE database = 'yarntrail' AND table = '%s' ORDER BY position", view))
		query := cmp.Or(otherQueries[view], fmt.Sprintf("SELECT %s FROM %s ORDER BY ALL", strings.ReplaceAll(columns, "\n", ", "), view))
		require.NoError(t, os.WriteFile(filepath.Join(dir, view+".tsv"), []byte(query+"\n"+up.pasteSQL(t, query)+"\n"), 0o600))
	}
}
