package e2e

import (
	"database/sql"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

func TestKcatReachesUp(t *testing.T) {
	rig.Slow(t)
	rig.Need(t, "kcat")
	process := readyUp(t, t.TempDir())
	kafka := process.WaitFor(t, `^kafka: (\S+) (\S+)$`)
	checkKcatEvents(t, kafka[1], kafka[2], process.url, func(query string) string { return process.pasteSQL(t, query) })
}

func TestTheManualsProducersWork(t *testing.T) {
	rig.Slow(t)
	rig.Need(t, "kcat")
	const app = "application_1700000000000_0042"
	up := readyUp(t, t.TempDir())
	page, err := os.ReadFile("../../docs/data/events.md")
	require.NoError(t, err)
	_, script, _ := strings.Cut(string(page), "```sh\n")
	script, _, _ = strings.Cut(script, "```")
	require.Contains(t, script, "127.0.0.1:9092")

	for _, command := range []*exec.Cmd{
		exec.Command("sh", "-ec", strings.ReplaceAll(script, "127.0.0.1:9092", up.broker(t))),
		exec.Command("go", "run", "../../examples/producer", up.broker(t), app),
	} {
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		timeline := fetchBody(t, up.url+"/api/v1/apps/"+app+"/events")
		for _, data := range []string{`{"text":"rerun"}`, `{"text":"rerun again"}`, `{"workflow":"nightly","task":"load"}`} {
			assert.Contains(t, timeline, data)
		}
	}, time.Minute, 100*time.Millisecond)
}

func TestSeparateServicesCarryLogsAndKcat(t *testing.T) {
	rig.Slow(t)
	rig.Need(t, "kcat")
	topic, database := rig.Kafka(t), rig.ClickHouse(t)
	start := func(name string, args ...string) *rig.Process {
		command := exec.Command(rig.Binary(t, name), args...)
		command.Env = append(os.Environ(), "YARNTRAIL_KAFKA="+strings.Join(topic.Brokers, ","), "YARNTRAIL_TOPIC="+topic.Name,
			"YARNTRAIL_GROUP="+topic.Name, "YARNTRAIL_CLICKHOUSE="+database.DSN, "YARNTRAIL_LISTEN=127.0.0.1:0", "YARNTRAIL_TIMEZONE=UTC")
		return rig.Start(t, command)
	}

	tooEarly := start("publisher", "import", sampleLogs)
	assert.Equal(t, 1, tooEarly.Wait(t))
	assert.Contains(t, tooEarly.Output(), "start the collector")
	query := start("query")
	url := query.WaitFor(t, readyLine)[1]
	assert.Contains(t, query.Output(), "start a collector")

	collector := start("collector")
	collector.WaitFor(t, "joined the consumer group")
	require.Zero(t, start("publisher", "import", sampleLogs).Wait(t))
	require.EventuallyWithT(t, func(t *assert.CollectT) { requireSampleApps(t, url) }, time.Minute, 100*time.Millisecond)

	db, err := sql.Open("clickhouse", database.DSN)
	require.NoError(t, err)
	defer db.Close()
	checkKcatEvents(t, topic.Brokers[0], topic.Name, url, func(query string) (answer string) {
		require.NoError(t, db.QueryRowContext(t.Context(), query).Scan(&answer))
		return answer
	})

	for _, service := range []*rig.Process{collector, query} {
		service.Signal(t, syscall.SIGTERM)
		assert.Zero(t, service.Wait(t))
	}
}

// checkKcatEvents sends an app's submission in each mode, and looks for it in the API and the SQL views.
func checkKcatEvents(t *testing.T, broker, topic, url string, sqlValue func(query string) string) {
	t.Helper()
	for _, c := range []struct {
		mode, app, value string
		headers          []string
	}{
		{
			mode: "structured", app: "application_1700000000000_0001",
			headers: []string{"content-type=application/cloudevents+json"},
			value: `{"specversion":"1.0","id":"by-structured","source":"/clusters/lab/gateway","type":"yarntrail.app.submitted.v1",` +
				`"subject":"application_1700000000000_0001","time":"2023-11-14T22:15:00.250Z",` +
				`"datacontenttype":"application/json","data":{"name":"structured job","user":"etl"}}`,
		},
		{
			mode: "binary", app: "application_1700000000000_0002",
			headers: []string{
				"ce_specversion=1.0", "ce_id=by-binary", "ce_source=/clusters/lab/gateway", "ce_type=yarntrail.app.submitted.v1",
				"ce_subject=application_1700000000000_0002", "ce_time=2023-11-14T22:15:00.250Z", "content-type=application/json",
			},
			value: `{"name":"binary job","user":"etl"}`,
		},
	} {
		kcat := exec.Command("kcat", "-P", "-b", broker, "-t", topic)
		for _, header := range c.headers {
			kcat.Args = append(kcat.Args, "-H", header)
		}
		kcat.Stdin = strings.NewReader(c.value)
		output, err := kcat.CombinedOutput()
		require.NoError(t, err, "%s", output)

		type event struct {
			ID, Source, Type string
			Data             struct{ Name string }
		}
		want := event{ID: "by-" + c.mode, Source: "/clusters/lab/gateway", Type: "yarntrail.app.submitted.v1"}
		want.Data.Name = c.mode + " job"
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			var app struct{ Name, User, Cluster string }
			require.NoError(t, json.Unmarshal([]byte(fetchBody(t, url+"/api/v1/apps/"+c.app)), &app))
			assert.Equal(t, []string{want.Data.Name, "etl", "lab"}, []string{app.Name, app.User, app.Cluster})

			var timeline struct{ Items []event }
			require.NoError(t, json.Unmarshal([]byte(fetchBody(t, url+"/api/v1/apps/"+c.app+"/events")), &timeline))
			assert.Equal(t, []event{want}, timeline.Items)
		}, time.Minute, 100*time.Millisecond, c.mode)

		named := func() bool {
			return sqlValue("SELECT ifNull(max(name), '') FROM apps WHERE id = '"+c.app+"'") == want.Data.Name
		}
		assert.Eventually(t, named, time.Minute, 100*time.Millisecond, "SQL follows the fold")
		assert.Equal(t, want.ID, sqlValue("SELECT id FROM events WHERE subject = '"+c.app+"'"))
	}
}
