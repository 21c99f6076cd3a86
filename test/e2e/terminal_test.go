package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

func TestTerminalClient(t *testing.T) {
	rig.Slow(t)
	const hostile = "x\x1b]0;title\a\r\n\t\u009b2J\u202ey"
	r, rm, at := stack.StartReader(t), events.RMSource("c"), time.Date(2025, 3, 3, 9, 0, 0, 0, time.UTC)
	batch := []events.Event{
		events.New(rm, events.AppSubmitted, appID(2), "", at.Add(time.Hour), events.App{User: "bo"}),
		events.New(rm, events.AppSummarized, appID(1), "", at, events.App{
			Name: hostile, User: hostile, State: events.StateKilled, Diagnostics: hostile, SubmittedAt: at, FinishedAt: at.Add(90 * time.Second),
		}),
	}
	for n := range 1001 {
		batch = append(batch, events.New(rm, events.ContainerFinished, containerID(1, 1, n+1), "", at,
			events.Container{Outcome: events.OutcomeReleased, EndedFrom: events.StageAcquired}))
	}
	r.Insert(t, batch...)

	run := func(wantCode int, args ...string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), rig.Binary(t, "yarntrail"), args...)
		command.Env = []string{"TZ=Asia/Tokyo", "YARNTRAIL_SERVER=" + r.URL, "YARNTRAIL_STATE=/a/publishers/folder", "YARNTRAIL_NODE=other", "YARNTRAIL_LIMIT=1"}
		output, _ := command.CombinedOutput()
		require.Equal(t, wantCode, command.ProcessState.ExitCode(), "%s", output)
		assert.False(t, strings.ContainsAny(string(output), "\x1b\a\r\u009b\u202e"), "%q", output)
		return string(output)
	}

	apps := strings.Split(strings.TrimSpace(run(0, "apps")), "\n")
	require.Len(t, apps, 3)
	assert.Regexp(t, `KILLED .* 2025-03-03 18:00:00 JST +1m30s +x\\x1b\]0;title\\a\\r\\n\\t\\u009b2J\\u202ey$`, apps[2])
	assert.Contains(t, run(0, "apps", "--limit", "1"), "there are more")

	var records []history.App
	require.NoError(t, json.Unmarshal([]byte(run(0, "apps", "--state", "killed", "--json")), &records))
	require.Len(t, records, 1)
	assert.Equal(t, hostile, *records[0].Name)

	assert.Equal(t, 1001, strings.Count(run(0, "containers", appID(1)), "no*"), "all pages, with the inferred values marked")
	assert.Contains(t, run(0, "why", containerID(1, 1, 7)), "verdict: killed")
	assert.Contains(t, run(0, "why", appID(1), "--json"), `"verdict": "killed"`)

	assert.Contains(t, run(0, "status"), "No application failed")
	assert.Regexp(t, `(?m)^1 +0 .* `+appID(1)+` +killed`, run(0, "jobs"))
	assert.Regexp(t, `CLUSTER +MONTH +USER +APPS.*\nc +2025-03 `, run(0, "chargeback", "--by", "month, user", "--memory-price", "2"))
	assert.Contains(t, run(1, "chargeback", "--memory-price", "0,5"), "with a point")
	assert.Contains(t, run(0, "compare", appID(1), "--json"), `"reason"`)
	run(0, "size", appID(1))

	assert.Contains(t, run(4, "why", "--wait", appID(1)), "verdict: killed")
	assert.Contains(t, run(1, "why", "--wait", "--timeout", "1s", appID(2)), "no end of "+appID(2))
	for n, exit := range map[int]int{3: 3, 4: 0, 5: 3} { // none is on record when the wait begins
		end := events.App{State: "FINISHED", FinalStatus: events.FinalStatusSucceeded}
		if n == 5 {
			end.Type, end.Diagnostics = "TEZ", "Session stats:submittedDAGs=1, successfulDAGs=0, failedDAGs=1, killedDAGs=0"
		} else if exit != 0 {
			end.FinalStatus, end.Diagnostics = events.FinalStatusFailed, "User class threw exception: java.lang.IllegalStateException: no input"
		}
		var ending sync.WaitGroup
		ending.Go(func() {
			time.Sleep(time.Second)
			r.Insert(t, events.New(rm, events.AppFinished, appID(n), "", at.Add(time.Minute), end))
		})
		assert.Contains(t, run(exit, "why", "--wait", appID(n)), "verdict: ")
		ending.Wait()
	}
	assert.Regexp(t, `(?m)^1 .*IllegalStateException: no input$`, run(0, "causes"))

	assert.Contains(t, run(1, "why", appID(9)), "is not in the history")
	assert.Contains(t, run(2, "why", "42"), "expected an application, attempt or container id")
	assert.Contains(t, run(1, "apps", "--server", fmt.Sprint("127.0.0.1:", rig.FreePort(t))), "check --server")
}
