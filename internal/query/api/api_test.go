package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/query/api"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/store/write"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

func TestMain(m *testing.M) { rig.Main(m) }

const awkward = "it's {a:String} ? $1 @x \\ \t\n<b>%_"

var rm = events.RMSource("east")

func minute(n int) time.Time { return time.Date(2025, 3, 3, 9, n, 0, 0, time.UTC) }

func app(n int) string { return fmt.Sprintf("application_1740992400000_%04d", n) }

func container(n int) string { return fmt.Sprintf("container_1740992400000_0001_01_%06d", n) }

// numbers returns the last part of each id in a list, read in pages of two.
func numbers(t *testing.T, c stack.Client, path string) string {
	t.Helper()
	var found []string
	for _, item := range stack.All[struct{ ID string }](t, c, path+"&limit=2") {
		found = append(found, strings.TrimLeft(item.ID[strings.LastIndex(item.ID, "_")+1:], "0"))
	}
	return strings.Join(found, " ")
}

func TestRoutes(t *testing.T) {
	r := stack.StartReader(t)
	nm, tool := events.NMSource("east", "n1"), events.NewSource("east", "tool")
	master, err := events.ParseContainerID(container(1))
	require.NoError(t, err)
	r.Insert(t,
		events.New(rm, events.AppSubmitted, app(1), "", minute(1), events.App{User: "ana", Queue: "root.etl", Name: "Nightly Load"}),
		events.New(rm, events.AppSubmitted, app(2), "", minute(2), events.App{User: awkward, Queue: "etl", Tags: []string{"Gold"}, Type: "SPARK"}),
		events.New(rm, events.AppSubmitted, app(3), "", minute(2), events.App{Tags: []string{}}),
		events.New(rm, events.AppFinished, app(3), "", minute(9), events.App{State: events.StateFinished, FinalStatus: events.FinalStatusFailed}),
		events.New(events.RMSource("west"), events.AppSubmitted, app(3), "", minute(4), nil),
		events.New(tool, events.AppDescribed, app(1), "", minute(5), events.App{User: "zed", Type: "TEZ"}),
		events.New(tool, events.AppFinished, app(1), "", minute(5), events.App{State: events.StateFailed}),
		events.New(tool, events.AttemptFinished, master.Attempt.String(), "", minute(5), events.Attempt{State: events.StateFailed}),
		events.New(tool, events.AttemptCreated, "appattempt_1740992400000_0001_000002", "", minute(5), nil),
		events.New(rm, events.AttemptMasterAssigned, master.Attempt.String(), "", minute(1), events.Attempt{AMContainerID: master}),
		events.New(nm, events.ContainerStarted, container(1), "", minute(1), nil),
		events.New(nm, events.ContainerCreated, container(999999), "", minute(2), events.Container{Node: "n1:1"}),
		events.New(nm, events.ContainerFinished, container(999999), "", minute(3), events.Container{Started: new(false), Outcome: events.OutcomeKilled}),
		events.New(tool, events.ContainerFinished, container(999999), "", minute(4), events.Container{Outcome: events.OutcomeSucceeded, Vcores: new(uint32(3))}),
		events.New(tool, events.ContainerFinished, container(1000000), "", minute(6), events.Container{Outcome: events.OutcomeFailed, Started: new(true), Diagnostics: awkward}),
		events.New(rm, events.ContainerReported, container(7), "", minute(6), nil),
		events.New(rm, events.NodeChanged, "n1:1", "a", minute(0), events.Node{State: "RUNNING", PreviousState: "NEW"}),
		events.New(rm, events.NodeChanged, "n1:1", "b", minute(7), events.Node{State: "UNHEALTHY", HealthReport: "disks"}),
	)

	t.Run("filters and pages", func(t *testing.T) {
		for path, want := range map[string]string{
			"/apps?":                                 "3 3 2 1",
			"/apps?cluster=west":                     "3",
			"/apps?user=" + url.QueryEscape(awkward): "2",
			"/apps?queue=etl":                        "2 1",
			"/apps?queue=root.etl":                   "2 1",
			"/apps?name=y+l":                         "1",
			"/apps?name=%25":                         "",
			"/apps?tag=gold&type=spark":              "2",
			"/apps?state=SUBMITTED&cluster=east":     "2 1",
			"/apps?final_status=FAILED":              "3",

			"/apps?since=2025-03-03T10:02:00%2B01:00&until=2025-03-03T09:04:00Z": "3 2",
			"/apps?since=0001-01-01&until=9999-01-01":                            "3 3 2 1",

			"/apps/" + app(1) + "/containers?":           "1 999999 1000000",
			"/apps/" + app(1) + "/containers?is_am=true": "1",
			"/containers?":                           "1000000 999999 1",
			"/containers?started=false":              "999999",
			"/containers?outcome=failed":             "1000000",
			"/containers?node=n1":                    "999999 1",
			"/containers?node=n1:1":                  "999999",
			"/containers?since=2025-03-03T09:05:00Z": "1000000 1",
			"/containers?until=2025-03-03T09:02:00Z": "1",
		} {
			assert.Equal(t, want, numbers(t, r.Client, path), path)
		}
	})

	t.Run("other producers fill gaps and rank below the daemons", func(t *testing.T) {
		first := stack.Get[history.App](t, r.Client, "/apps/"+app(1))
		assert.Equal(t, []*string{new("ana"), new("TEZ")}, []*string{first.User, first.Type})
		assert.Equal(t, []any{new(history.Submitted), new(uint64(1))}, []any{first.State, first.Attempts})
		assert.Equal(t, new(history.Allocated), stack.All[history.Attempt](t, r.Client, "/apps/"+app(1)+"/attempts")[0].State)
		killed := stack.Get[history.Container](t, r.Client, "/containers/"+container(999999))
		assert.Equal(t, []any{new(events.OutcomeKilled), new(uint32(3))}, []any{killed.Outcome, killed.Vcores})
		theirs := stack.Get[history.Container](t, r.Client, "/containers/"+container(1000000))
		assert.Equal(t, []any{new(true), new(awkward), new(minute(6))}, []any{theirs.Started, theirs.Diagnostics, theirs.FinishedAt})
	})

	t.Run("unknown tags differ from none", func(t *testing.T) {
		assert.Nil(t, stack.Get[history.App](t, r.Client, "/apps/"+app(1)).Tags)
		assert.Equal(t, []string{}, stack.Get[history.App](t, r.Client, "/apps/"+app(3)+"?cluster=east").Tags)
	})

	t.Run("nodes and clusters", func(t *testing.T) {
		assert.Equal(t, []history.Cluster{
			{Name: "east", Apps: 3, FirstSeenAt: minute(0), LastSeenAt: minute(9)},
			{Name: "west", Apps: 1, FirstSeenAt: minute(4), LastSeenAt: minute(4)},
		}, stack.All[history.Cluster](t, r.Client, "/clusters?limit=1"))
		assert.Equal(t, []history.Node{{
			NodeState: history.NodeState{
				ID: "n1:1", Host: "n1", Cluster: "east", State: new("UNHEALTHY"), StateSince: new(minute(7)), HealthReport: new("disks"),
				FirstSeenAt: minute(0), LastSeenAt: minute(7),
			},
			Publisher: history.NoPublisher,
		}}, stack.All[history.Node](t, r.Client, "/nodes"))
		assert.Len(t, stack.All[history.NodeEvent](t, r.Client, "/nodes/n1/events?limit=1"), 2)
	})

	t.Run("events come back as they were sent", func(t *testing.T) {
		batch := folder.NewBatch()
		var sent []event.Event
		for i, body := range [][2]string{{"application/json", `{"a":1}`}, {"text/plain", "12"}, {"image/png", "\xff\x00"}} {
			e := event.New()
			e.SetID(fmt.Sprint(i))
			e.SetSource(string(tool))
			e.SetType("com.example.note")
			e.SetSubject(app(2))
			e.SetTime(minute(10 + i))
			e.SetExtension("team", awkward)
			e.SetDataContentType(body[0])
			e.DataEncoded = []byte(body[1])
			batch.Add(write.EventOf(e, time.Now()))
			sent = append(sent, e)
		}
		r.InsertBatch(t, batch)
		got := stack.All[event.Event](t, r.Client, "/apps/"+app(2)+"/events?type=com.example.note&limit=2")
		require.Len(t, got, len(sent))
		for i := range sent {
			assert.Equal(t, sent[i].Context.String(), got[i].Context.String())
			assert.Equal(t, sent[i].Data(), got[i].Data())
		}
	})

	t.Run("problems", func(t *testing.T) {
		foreign := *stack.Get[history.Page[history.Cluster]](t, r.Client, "/clusters?limit=1").Next
		for path, want := range map[string]string{
			"/apps/" + app(3):                         "409 east, west",
			"/apps/" + app(3) + "/attempts":           "409 east, west",
			"/apps/" + app(9):                         "404 " + app(9),
			"/apps/" + app(1) + "/events?cluster=x":   "404 " + app(1),
			"/containers/" + container(7):             "404 " + container(7),
			"/nowhere":                                "404 openapi.json",
			"/apps/job_1":                             "400 parameter id",
			"/containers/" + app(1):                   "400 parameter id",
			"/apps?limit=1001":                        "400 parameter limit",
			"/apps?limit=0":                           "400 parameter limit",
			"/apps?state=DONE":                        "400 parameter state",
			"/apps?usr=ana":                           "400 parameter usr",
			"/apps?since=yesterday":                   "400 parameter since",
			"/apps?since=2025-02-01&until=2025-01-01": "400 parameter until",
			"/apps?cursor=x":                          "400 parameter cursor",
			"/apps?cursor=" + foreign:                 "400 parameter cursor",
			"/containers?outcome=fine":                "400 parameter outcome",
			"/containers?started=1":                   "400 parameter started",
		} {
			status, body := r.Fetch(t, path)
			var problem struct {
				Status int
				Detail string
			}
			require.NoError(t, json.Unmarshal([]byte(body), &problem), path)
			assert.Equal(t, want[:3]+want[:3], fmt.Sprintf("%d%d", status, problem.Status), path)
			assert.Contains(t, problem.Detail, want[4:], path)
		}
	})

	t.Run("times have three decimals", func(t *testing.T) {
		_, body := r.Fetch(t, "/apps/"+app(1))
		assert.Contains(t, body, `"submitted_at":"2025-03-03T09:01:00.000Z"`)
		_, body = r.Fetch(t, "/apps/"+app(1)+"/events")
		assert.Contains(t, body, `"time":"2025-03-03T09:01:00.000Z"`)
	})

	t.Run("every answer fits the OpenAPI document", func(t *testing.T) {
		_, text := r.Fetch(t, "/openapi.json")
		var document struct {
			Paths map[string]struct {
				Get struct {
					Responses map[string]struct {
						Content map[string]struct{ Schema *jsonschema.Schema }
					}
				}
			}
			Components struct{ Schemas map[string]*jsonschema.Schema }
		}
		require.NoError(t, json.Unmarshal([]byte(strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/")), &document))
		require.Greater(t, len(document.Paths), 10)
		examples := strings.NewReplacer("/api/v1", "", "apps/{id}", "apps/"+app(1), "containers/{id}", "containers/"+container(1), "nodes/{id}", "nodes/n1")
		for path, item := range document.Paths {
			schema := item.Get.Responses["200"].Content["application/json"].Schema
			schema.Defs = document.Components.Schemas
			resolved, err := schema.Resolve(nil)
			require.NoError(t, err)
			assert.NoError(t, resolved.Validate(stack.Get[any](t, r.Client, examples.Replace(path))), path)
		}
	})
}

func TestAStoreThatIsDownGets503(t *testing.T) {
	down, err := store.Open(store.Config{DSN: secret.New(fmt.Sprintf("clickhouse://127.0.0.1:%d", rig.FreePort(t)))})
	require.NoError(t, err)
	defer down.Close()
	answer := httptest.NewRecorder()
	api.New(api.Config{Store: down}).ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/api/v1/apps", nil))
	assert.Equal(t, http.StatusServiceUnavailable, answer.Code)
	assert.Equal(t, "application/problem+json", answer.Header().Get("Content-Type"))
}
