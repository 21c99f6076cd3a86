package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/platform/notes"
	"github.com/yarntrail/yarntrail/internal/publisher/importer"
	"github.com/yarntrail/yarntrail/internal/yarn/logzone"
	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/sample"
	"github.com/yarntrail/yarntrail/test/stack"
)

// records has the answers about one cluster that must not depend on how its logs came, without the cluster's name.
func records(t *testing.T, r *stack.Reader, cluster string) (all []string) {
	for _, app := range stack.All[history.App](t, r.Client, "/apps?cluster="+cluster) {
		all = append(all, asJSON(t, app.ID, app.Result, app.Queue, app.SubmittedAt, app.FinishedAt, app.AbandonedAt, app.MemorySeconds, app.Waits))
	}
	for _, usage := range stack.All[history.Usage](t, r.Client, "/reports/usage?by=queue&cluster="+cluster) {
		all = append(all, asJSON(t, usage.Key, usage.Apps))
	}
	require.NotEmpty(t, all)
	return all
}

func asJSON(t *testing.T, values ...any) string {
	text, err := json.Marshal(values)
	require.NoError(t, err)
	return string(text)
}

// publish runs an import on a machine in another zone than any log's, and returns what it printed if it failed.
func publish(t *testing.T, s *stack.Stack, cluster string, args ...string) (refusal string) {
	t.Helper()
	command := exec.Command(rig.Binary(t, "publisher"),
		append([]string{"import", "--kafka", strings.Join(s.Topic.Brokers, ","), "--topic", s.Topic.Name, "--cluster", cluster}, args...)...)
	command.Env = []string{"TZ=America/Denver"}
	if output, err := command.CombinedOutput(); err != nil {
		return string(output)
	}
	s.CatchUp(t)
	return ""
}

func usageOf(t *testing.T, r *stack.Reader, cluster string) (total uint64) {
	for _, usage := range stack.All[history.Usage](t, r.Client, "/reports/usage?cluster="+cluster) {
		total += *cmp.Or(usage.MemorySeconds, new(uint64))
	}
	require.Positive(t, total)
	return total
}

func TestAClusterKeepsOneReadingOfItsLogs(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	s, logs := stack.Start(t), sample.Read(t).InZone(time.FixedZone("", 8*3600))
	nodes, rm := logs.NMs().Save(t), logs.RM().Save(t)
	require.Empty(t, publish(t, s, "right", sample.Dir))
	require.Contains(t, publish(t, s, "c", nodes), "nothing tells the time zone")

	require.Empty(t, publish(t, s, "c", "--timezone", "UTC", nodes))
	require.Empty(t, publish(t, s, "c", nodes, rm))
	assert.Equal(t, records(t, s.Reader, "right"), records(t, s.Reader, "c"))
	assert.Equal(t, usageOf(t, s.Reader, "right"), usageOf(t, s.Reader, "c"))

	awaitNotes := func(readings func(int) bool) {
		require.Eventually(t, func() bool {
			all, _ := notes.Read(t.Context(), &kafka.Client{Addr: kafka.TCP(s.Topic.Brokers...), Transport: &kafka.Transport{}}, s.Topic.Name)
			return len(all) > 0 && readings(len(all["c"]))
		}, time.Minute, 200*time.Millisecond)
	}
	awaitNotes(func(n int) bool { return n > 2 })
	assert.Contains(t, publish(t, s, "c", "--timezone", "Asia/Dubai", nodes), "has logs that were read as UTC+08:00")
	require.Empty(t, publish(t, s, "c", nodes))
	assert.Equal(t, usageOf(t, s.Reader, "right"), usageOf(t, s.Reader, "c"))

	require.NoError(t, folder.New(s.Store).DeleteCluster(t.Context(), "c"))
	awaitNotes(func(n int) bool { return n == 0 })
	assert.Empty(t, publish(t, s, "c", "--timezone", "Asia/Dubai", nodes), "a deleted cluster has no zone")
}

func TestAMissingPieceAbandonsNothing(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	r, logs := stack.StartReader(t), sample.Read(t)
	insert := func(cluster string, logs sample.Logs) {
		plan, err := importer.Plan(importer.Config{Paths: []string{logs.Save(t)}, Cluster: cluster, Zone: logzone.Wish{Zone: time.UTC}, Containers: rmlog.All})
		require.NoError(t, err)
		var all gatheredEvents
		_, err = plan.Run(t.Context(), &all, io.Discard)
		require.NoError(t, err)
		r.Insert(t, all...)
	}
	results := func(cluster string) map[string]history.Result {
		found := map[string]history.Result{}
		for _, app := range stack.All[history.App](t, r.Client, "/apps?cluster="+cluster) {
			found[app.ID] = app.Result
		}
		return found
	}
	insert("whole", logs)
	truth, pieces := results("whole"), logs.Pieces(5)
	var hourly, daily sample.Logs
	joined := sample.Logs{{Name: "rm.log"}}
	for _, i := range []int{0, 1, 3, 4} {
		records := pieces[i].RM()[0].Records
		hourly = append(hourly, sample.Log{Name: fmt.Sprint("rm.log.2026-12-25-0", i), Records: records})
		daily = append(daily, sample.Log{Name: fmt.Sprint("rm.log.2026-12-2", i), Records: records})
		joined[0].Records = append(joined[0].Records, records...)
	}
	for cluster, form := range map[string]sample.Logs{"hourly": hourly, "daily": daily, "joined": joined} {
		insert(cluster, form)
		for id, result := range results(cluster) {
			assert.Contains(t, []history.Result{truth[id], history.ResultUnknown}, result, "%s in %s", id, cluster)
		}
		assert.Len(t, stack.All[history.Gap](t, r.Client, "/gaps?cluster="+cluster), 1, cluster)
		assert.LessOrEqual(t, usageOf(t, r, cluster), usageOf(t, r, "whole"), cluster)

		insert(cluster, pieces[2].RM())
		assert.Equal(t, truth, results(cluster), cluster)
		assert.Empty(t, stack.All[history.Gap](t, r.Client, "/gaps?cluster="+cluster), cluster)
	}
	for missing := 1; missing <= 3; missing++ {
		cluster := fmt.Sprint("without-", missing)
		for i, piece := range pieces {
			if i != missing {
				insert(cluster, piece)
			}
		}
		var unknown []string
		for id, result := range results(cluster) {
			if result != truth[id] {
				assert.Equal(t, history.ResultUnknown, result, "%s in %s", id, cluster)
				unknown = append(unknown, id)
			}
		}
		require.NotEmpty(t, unknown)
		assert.Contains(t, stack.Get[history.Explanation](t, r.Client, "/apps/"+slices.Min(unknown)+"/explanation?cluster="+cluster).Summary, "the RM's log is missing")
		assert.Len(t, stack.All[history.Gap](t, r.Client, "/gaps?cluster="+cluster), 1)
		assert.LessOrEqual(t, usageOf(t, r, cluster), usageOf(t, r, "whole"))

		insert(cluster, pieces[missing])
		assert.Equal(t, truth, results(cluster))
		assert.Empty(t, stack.All[history.Gap](t, r.Client, "/gaps?cluster="+cluster))
	}
}

func TestAnOutsideEventDoesNotMoveTheEndOfTheRecord(t *testing.T) {
	t.Parallel()
	r, start := stack.StartReader(t), time.Date(2025, 3, 3, 9, 0, 0, 0, time.UTC)
	rm := events.RMSource("c")
	r.Insert(t,
		events.New(rm, events.ContainerAllocated, containerID(1, 1, 1), "", start, events.Container{MemoryMB: new(uint32(1000)), Vcores: new(uint32(1))}),
		events.New(rm, events.AppRunning, appID(1), "", start.Add(time.Minute), nil))
	require.EqualValues(t, 60_000, usageOf(t, r, "c"))
	for _, subject := range []string{appID(1), appID(2), containerID(1, 1, 1), "nothing"} {
		r.Insert(t, events.New(events.NewSource("c", "tool"), "com.example.note", subject, "", start.AddDate(37, 0, 0), nil))
	}
	assert.EqualValues(t, 60_000, usageOf(t, r, "c"))
	assert.Equal(t, start.Add(time.Minute), stack.All[history.Cluster](t, r.Client, "/clusters")[0].LastSeenAt)
}

func TestQueuesGoByTheirFullPaths(t *testing.T) {
	t.Parallel()
	r, start := stack.StartReader(t), time.Date(2025, 3, 3, 9, 0, 0, 0, time.UTC)
	for i, queue := range []string{"default", "root.default", "root.prod.etl", "root.dev.etl", "root.dev.etl"} {
		status := []events.FinalStatus{events.FinalStatusFailed, events.FinalStatusSucceeded}[i%2]
		r.Insert(t, events.New(events.RMSource("c"), events.AppSummarized, appID(i+1), "", start.Add(time.Minute), events.App{
			Queue: queue, State: events.StateFinished, FinalStatus: status, SubmittedAt: start, FinishedAt: start.Add(time.Minute), MemorySeconds: new(uint64(10)),
		}))
	}
	want, listed, billed := map[string]uint64{"root.default": 2, "root.prod.etl": 1, "root.dev.etl": 2}, map[string]uint64{}, map[string]uint64{}
	for _, queue := range stack.All[history.Queue](t, r.Client, "/queues") {
		listed[queue.Name] = queue.Apps
	}
	for _, usage := range stack.All[history.Usage](t, r.Client, "/reports/usage?by=queue") {
		billed[*usage.Key] = *usage.MemorySeconds / 10
	}
	assert.Equal(t, want, listed)
	assert.Equal(t, want, billed)
	for filter, count := range map[string]int{"queue=default": 2, "queue=root.default": 2, "queue=dev.etl": 2, "result=failed": 3, "result=killed,succeeded": 2, "state=FAILED": 0} {
		assert.Len(t, stack.All[history.App](t, r.Client, "/apps?"+filter), count, filter)
	}
	status, body := r.Fetch(t, "/apps?queue=etl")
	assert.Equal(t, http.StatusBadRequest, status)
	assert.Contains(t, body, "root.prod.etl")
}

func TestAPublishersStatusSaysWhatItDelivers(t *testing.T) {
	t.Parallel()
	r := stack.StartReader(t)
	for host, said := range map[string]events.Heartbeat{"live": {}, "stalled": {Stalled: true}, "restricted": {Restricted: true}, "gone": {Withdrawn: true}} {
		said.Log, said.IntervalMS = "/rm.log", 60_000
		r.Insert(t, events.New(events.RMSource("c"), events.PublisherHeartbeat, host, "1", time.Now(), said))
	}
	all := stack.All[history.Publisher](t, r.Client, "/publishers")
	require.Len(t, all, 3)
	for _, p := range all {
		assert.EqualValues(t, p.Host, p.Status)
	}
}

func TestUpStartsOnALongTermRelease(t *testing.T) {
	rig.Slow(t)
	server := rig.StartRelease(t)
	rig.CreateUsers(t, server, "users.sql")
	up := readyUp(t, t.TempDir(), "--clickhouse", rig.SiteDSN(rig.Writer, server), sampleLogs)
	requireSampleApps(t, up.url)
	assert.Contains(t, fetchBody(t, up.url+"/api/v1/reports/usage?by=queue"), "root.default")
}

func TestUpLocksItsBrokerWithItsAPI(t *testing.T) {
	rig.Slow(t)
	tokens := filepath.Join(t.TempDir(), "tokens")
	require.NoError(t, os.WriteFile(tokens, []byte(strings.Repeat("t", 32)+"\n"), 0o600))
	up := readyUp(t, t.TempDir(), "--token-file", tokens)
	importWith := func(login string) error {
		return exec.Command("sh", "-c", `"$0" import --kafka "$1" "$2" `+login, rig.Binary(t, "publisher"), up.broker(t), sampleLogs).Run()
	}
	require.Error(t, importWith(""))
	assert.NoError(t, importWith(up.WaitFor(t, `^kafka login: (.*)$`)[1]))
}

func TestTheStandInOfAResizeLeavesTheLists(t *testing.T) {
	t.Parallel()
	r, start := stack.StartReader(t), time.Date(2025, 3, 3, 9, 0, 0, 0, time.UTC)
	r.Insert(t, events.New(events.RMSource("c"), events.ContainerAllocated, containerID(1, 1, 2), "", start, nil))
	require.Len(t, stack.All[history.Container](t, r.Client, "/containers"), 1)
	r.Insert(t, events.New(events.RMSource("c"), events.ContainerDescribed, containerID(1, 1, 2), "", start, events.Container{Temporary: true}))
	assert.Empty(t, stack.All[history.Container](t, r.Client, "/containers"))
	require.NoError(t, r.SQL.Exec(t.Context(), "OPTIMIZE TABLE container_records FINAL"))
	assert.Empty(t, stack.All[history.Holder](t, r.Client, "/reports/holders"))
}

func TestABetterReadingReplacesTheFirst(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	r := stack.StartReader(t)
	logs := sample.Read(t).Map(strings.NewReplacer("alice", "josé", "bob", "李四", "narrow", "étroit", "name=success", "name=😀", "Exception", "Ausnähme").Replace)
	insert := func(cluster string, logs sample.Logs, config importer.Config) {
		config.Paths, config.Cluster, config.Containers = []string{logs.Save(t)}, cluster, rmlog.All
		plan, err := importer.Plan(config)
		require.NoError(t, err)
		var all gatheredEvents
		_, err = plan.Run(t.Context(), &all, io.Discard)
		require.NoError(t, err)
		r.Insert(t, all...)
	}
	answers := func(cluster string) (all []string) {
		for _, view := range []string{"apps", "attempts", "containers", "waits", "nodes", "node_events", "events"} {
			columns := map[string]string{"node_events": "* EXCEPT (cluster, source)", "events": "id, time, data"}[view]
			if view == "events" && cluster == "seconds" { // it has each copy whose id differs
				break
			}
			var rows []string
			query := "SELECT arraySort(groupArray(toJSONString(tuple(*)))) FROM (SELECT " + cmp.Or(columns, "* EXCEPT cluster") + " FROM " + view + " WHERE cluster = ?)"
			require.NoError(t, r.SQL.QueryRow(t.Context(), query, cluster).Scan(&rows))
			all = append(all, strings.Join(rows, "\n"))
		}
		return all
	}
	insert("right", logs, importer.Config{})
	right := answers("right")

	insert("seconds", logs.Map(func(record string) string { return record[:len(time.DateTime)] + record[len(sample.TimeLayout):] }), importer.Config{})
	insert("seconds", logs, importer.Config{})
	assert.Equal(t, right[:len(right)-1], answers("seconds"))

	var named importer.Config
	require.NoError(t, named.Format.Encoding.UnmarshalText([]byte("GB18030")))
	encoded := logs.Map(func(record string) string {
		text, err := simplifiedchinese.GB18030.NewEncoder().String(record)
		require.NoError(t, err)
		return text
	})
	insert("bytes", encoded, importer.Config{})
	insert("bytes", encoded, named)
	assert.Equal(t, right, answers("bytes"))
	for _, path := range []string{"/queues?", "/reports/usage?by=user&", "/apps/" + stack.All[history.App](t, r.Client, "/apps?result=failed")[0].ID + "/events?"} {
		status, body := r.Fetch(t, path+"cluster=bytes")
		assert.Equal(t, http.StatusOK, status, body)
		assert.NotContains(t, strings.ToLower(body), `\ufffd`, path)
		assert.NotContains(t, body, "\uFFFD", path)
	}
}

func TestAnImportIntoUpKnowsWhatTheClusterHas(t *testing.T) {
	rig.Slow(t)
	logs := sample.Read(t).InZone(time.FixedZone("", 8*3600))
	dir := logs.Save(t)
	up := readyUp(t, t.TempDir(), "--timezone", "UTC", "--force-timezone", dir)
	for _, path := range []string{dir, logs.NMs().Save(t)} {
		output, err := exec.Command(rig.Binary(t, "publisher"), "import", "--kafka", up.broker(t), path).CombinedOutput()
		require.NoError(t, err, string(output))
		require.Eventually(t, func() bool {
			all, _ := notes.Read(t.Context(), &kafka.Client{Addr: kafka.TCP(up.broker(t)), Transport: &kafka.Transport{}}, events.DefaultTopic)
			return slices.ContainsFunc(all["default"], func(r notes.Reading) bool { return r.Rank == 4 })
		}, time.Minute, 200*time.Millisecond)
	}
	day := sample.TimeOf(sample.Read(t).RM()[0].Records[0]).Format("2006-01-02T15")
	require.Eventually(t, func() bool { return strings.Contains(fetchBody(t, up.url+"/api/v1/clusters"), `"last_seen_at":"`+day) }, time.Minute, 200*time.Millisecond)
}
