package live

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/test/hadoop"
	"github.com/yarntrail/yarntrail/test/stack"
)

// Hadoop's own yarn commands, about apps that the RM has forgotten. The right values are those that the RM gave before.

var clientVersions = []string{"3.4.3", "3.5.0"}

// logLag is how far a log line's time may be from the time that the RM keeps for the same fact, on a busy machine.
const logLag = 2000

func noteReports(p *play) {
	for _, story := range p.stories {
		story.report = story.Report()
	}
}

func (s *site) story(name string) *story {
	return s.stories[slices.IndexFunc(s.stories, func(story *story) bool { return story.Name == name })]
}

func (s *site) checkYarnCommands(t *testing.T) {
	for _, version := range clientVersions {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			y := yarn{site: s, Client: s.Client(t, version, hadoop.Settings{
				"yarn.timeline-service.enabled":               "true",
				"yarn.timeline-service.version":               "2.0",
				"yarn.timeline-service.reader.webapp.address": strings.TrimPrefix(s.history.URL, "http://"),
				"yarn.resourcemanager.cluster-id":             followed,
			})}
			t.Run("preempted AM", y.aboutPreemptedAM)
			t.Run("many containers", y.aboutManyContainers)
			t.Run("ordinary worker", y.aboutOrdinaryWorker)
			t.Run("failed", y.aboutFailedApp)
			t.Run("abandoned", y.aboutAbandonedApp)
		})
	}
}

type yarn struct {
	*site
	hadoop.Client
}

var (
	statusLine = regexp.MustCompile(`(?m)^\t([\w -]+) : (.*)$`)
	listLine   = regexp.MustCompile(`(?m)^ *(appattempt|container)_.*$`)
)

func (y yarn) status(t *testing.T, noun, id string) fields {
	t.Helper()
	output, err := y.Yarn(noun, "-status", id)
	require.NoError(t, err, output)
	printed := fields{}
	for _, line := range statusLine.FindAllStringSubmatch(output, -1) {
		printed[line[1]] = line[2]
		if number, err := strconv.ParseFloat(line[2], 64); err == nil {
			printed[line[1]] = number
		}
	}
	return printed
}

// list returns the further columns of each row, by its id.
func (y yarn) list(t *testing.T, noun, id string) map[string][]string {
	t.Helper()
	output, err := y.Yarn(noun, "-list", id)
	require.NoError(t, err, output)
	rows := map[string][]string{}
	for _, line := range listLine.FindAllString(output, -1) {
		cells := regexp.MustCompile(` *\t *`).Split(strings.TrimSpace(line), -1)
		rows[cells[0]] = cells[1:]
	}
	require.Contains(t, output, fmt.Sprintf(" :%d\n", len(rows)))
	return rows
}

func near(millis int64) matcher { return between(float64(millis-logLag), float64(millis+logLag)) }

func (y yarn) checkApp(t *testing.T, app *story) {
	t.Helper()
	require.Empty(t, app.Report().State, "the RM must have forgotten the app")
	r := app.report
	fields{
		"Application-Id": app.ID, "Application-Name": app.Name, "User": app.User, "Queue": r.Queue, "Final-State": r.FinalStatus,
		"Start-Time": near(r.StartedTime), "Finish-Time": r.FinishedTime, "Diagnostics": strings.Split(r.Diagnostics, "\n")[0],
		"Aggregate Resource Allocation": fmt.Sprintf("%d MB-seconds, %d vcore-seconds", r.MemorySeconds, r.VcoreSeconds),
		"Aggregate Resource Preempted":  containing(fmt.Sprintf(", %d vcore-seconds", r.PreemptedVcoreSeconds)),
	}.check(t, app.ID, y.status(t, "application", app.ID))
}

func (y yarn) checkAttempts(t *testing.T, app *story) {
	t.Helper()
	rows := y.list(t, "applicationattempt", app.ID)
	require.Len(t, rows, len(app.attempts))
	for i, want := range app.attempts {
		assert.Equal(t, []string{fmt.Sprint(want["state"]), fmt.Sprint(want["am_container_id"])}, rows[app.AttemptID(i+1)][:2])
	}
}

func (y yarn) checkContainer(t *testing.T, app *story, id, diagnostics string) {
	t.Helper()
	reported := y.Timeline.Containers()[id]
	fields{
		"Container-Id": id, "State": "COMPLETE", "Host": app.containers[id]["node"], "Diagnostics": containing(diagnostics),
		"Start-Time": near(reported.Created), "Finish-Time": near(reported.Finished),
	}.check(t, id, y.status(t, "container", id))
}

func (y yarn) aboutPreemptedAM(t *testing.T) {
	app := y.story("am-preempted")
	y.checkApp(t, app)
	y.checkAttempts(t, app)
	second := fmt.Sprint(app.attempts[1]["am_container_id"])
	fields{"State": "FAILED", "AMContainer": second, "AM Host": y.Timeline.Containers()[second].Host, "Diagnostics": containing("exitCode: -102")}.
		check(t, "the second attempt", y.status(t, "applicationattempt", app.AttemptID(2)))
	rows := y.list(t, "container", app.AttemptID(2))
	assert.Len(t, rows, 1, "only the containers of that attempt")
	assert.Contains(t, rows, second)
	y.checkContainer(t, app, second, "preempted")
}

func (y yarn) aboutManyContainers(t *testing.T) {
	app := y.story("many-containers")
	y.checkApp(t, app)
	y.checkAttempts(t, app)
	fields{"State": "FINISHED", "AMContainer": app.attempts[0]["am_container_id"]}.check(t, "the attempt", y.status(t, "applicationattempt", app.AttemptID(1)))
	rows := y.list(t, "container", app.AttemptID(1))
	require.Greater(t, len(app.containers), 100)
	var unstarted string
	for id, want := range app.containers {
		require.Contains(t, rows, id)
		assert.NotContains(t, rows[id][:2], "N/A", "the times of %s", id)
		assert.Equal(t, []string{"COMPLETE", fmt.Sprint(want["node"])}, rows[id][2:4], id)
		if want["started"] == false {
			unstarted = id
		}
	}
	y.checkContainer(t, app, unstarted, "released")
}

// Only its node reports it, so its times are the node's.
func (y yarn) aboutOrdinaryWorker(t *testing.T) {
	app := y.story("success")
	id := app.ordinary[0]
	record := stack.Get[history.Container](t, y.history.Client, "/containers/"+id+"?cluster="+followed)
	require.Equal(t, []string{history.NM}, record.SeenBy)
	fields{
		"Container-Id": id, "State": "COMPLETE", "Host": app.containers[id]["node"],
		"Start-Time": record.AllocatedAt.UnixMilli(), "Finish-Time": record.FinishedAt.UnixMilli(),
	}.check(t, id, y.status(t, "container", id))
}

// Its AMs died before they registered.
func (y yarn) aboutFailedApp(t *testing.T) {
	app := y.story("am-crashes-twice")
	require.Equal(t, "FAILED", app.report.FinalStatus)
	y.checkApp(t, app)
	y.checkAttempts(t, app)
}

func (y yarn) aboutAbandonedApp(t *testing.T) {
	app := y.story("abandoned")
	fields{"State": "FAILED", "Final-State": "FAILED", "Diagnostics": containing("ABANDONED")}.check(t, app.ID, y.status(t, "application", app.ID))
}
