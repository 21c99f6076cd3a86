package rmlog

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
)

func TestScenarios(t *testing.T) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			scope := Edge
			if s.all {
				scope = All
			}
			assert.Equal(t, s.want, render(t, track(t, scope, s.lines), s.show))
			assert.Subset(t, render(t, track(t, All, s.lines), ""), render(t, track(t, Edge, s.lines), ""), "all only adds to edge")
		})
	}
}

func TestEventsHaveTheTimeOfTheirFact(t *testing.T) {
	got := map[events.Type]time.Duration{}
	for _, e := range track(t, All, join(activating, active, containerGoes("$c1", "NEW ALLOCATED ACQUIRED KILLED"),
		log{"CapacityScheduler: Removed node n1:8041 clusterResource: $size"},
		summary("state=KILLED,finalStatus=KILLED,finishTime=1738317540000"))) {
		got[e.Type] = e.Time.Sub(start)
	}
	assert.Equal(t, map[events.Type]time.Duration{
		events.RMActivated: 0, events.ContainerAllocated: 2 * time.Second, events.ContainerFinished: 4 * time.Second,
		events.AppSummarized: -time.Minute,
	}, got)
}

func TestDamagedLifecycleLinesAreErrors(t *testing.T) {
	for _, record := range (log{
		"RMAppImpl: $app State chan", "RMAppImpl: $app State change from NEW to NEW_SAV", "RMAppImpl: app_1 State change from NEW to FAILED",
		"RMAppImpl: The number of failed attempts is 1. The max", "RMAppImpl: Max app attempts is 1 for application_17",
		"RMAppAttemptImpl: $att1 State change from NEW to", "RMAppAttemptImpl: Storing attempt: AppId: $app AttemptId: $att1 Mas",
		"RMAppAttemptImpl: Storing attempt: AppId: $app AttemptId: $att1 MasterContainer: Container: [ContainerId: container_1_0001_01_0",
		ending("$att1", "FAILED", "")[0], ending("$att1", "RUNNING", "1")[0],
		"RMContainerImpl: $c1 Container Trans", containerGoes("$c1", "RUNNING PAUSED")[0], containerGoes("$c1", "KILLED COMPLETED")[0],
		"RMAppAttemptMetrics: AM container preempted, current appAttemptId=$att1", "SchedulerNode: Assigned container container_17",
		"CapacityScheduler: Accepted application application_17", "RMNodeImpl: n1:8041 Node Transitioned from RUNNING to LO",
		"ResourceTrackerService: NodeManager from node n1 registered with capability: <mem", summary("name=a,state=FINISHED,finalSt")[0],
	}).records() {
		found, err := NewTracker("prod", All).Observe(record)
		assert.Error(t, err, record.Message)
		assert.Empty(t, found, record.Message)
	}
}

func TestANodeTokenNamesTheNode(t *testing.T) {
	const id = "container_1700000000000_0001_01_000002"
	token := log{"NMTokenSecretManagerInRM: Sending NMToken for nodeId : n7:45454 for container : " + id}
	found := track(t, Edge, join(containerGoes(id, "NEW ALLOCATED"), token, containerGoes(id, "ALLOCATED ACQUIRED RELEASED")))
	require.Len(t, found, 1)
	assert.Equal(t, "n7:45454", found[0].Data.(events.Container).Node)
}

func TestOtherLinesAreIgnored(t *testing.T) {
	records := log{
		"RMAppImpl: $app State change from NEW to FINISHED on event = RECOVER",
		"RMAppImpl: Storing application with id $app", "RMAppImpl: App: $app can't handle this event at current state",
		"RMAppImpl: Application $app is registered for timeout monitor, type=LIFETIME value=60 seconds",
		"RMAppAttemptImpl: $app final state (KILLED) was recorded, but $att1 final state (null) was not recorded.",
		"RMContainerImpl: Invalid event ACQUIRED on container $c1", "CapacityScheduler: Null container completed...",
		"AMLauncher: Launching master$att1", "FSSchedulerNode: Reserved container $c1 on node n1:8041 for application $app",
	}.records()
	records[0].Level = "DEBUG"
	assert.Empty(t, observe(t, NewTracker("prod", All), records))
}

// Scenarios in any order reach states that no single one does.
func TestResumingFromSavedStateChangesNothing(t *testing.T) {
	random, order := rand.New(rand.NewPCG(5, 6)), slices.Sorted(maps.Keys(scenarios))
	for i := range 12 {
		var lines log
		random.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
		for _, name := range order {
			lines = join(lines, scenarios[name].lines, log{fmt.Sprintf("+%dm", random.IntN(4)*random.IntN(6))})
		}
		scope := []Scope{Edge, All}[i%2]
		tracker, records := NewTracker("prod", scope), lines.records()
		var got []events.Event
		for record := range slices.Chunk(records, 1) {
			got = append(got, observe(t, tracker, record)...)
			tracker = resumed(t, tracker)
		}
		require.Equal(t, track(t, scope, lines), append(got, tracker.Flush()...))
	}
}

func TestStateStaysBoundedAsAppsEnd(t *testing.T) {
	life := join(accepted, attemptGoes("$att1", "NEW SUBMITTED SCHEDULED"), containerGoes("$c1", "NEW ALLOCATED ACQUIRED RUNNING"),
		containerGoes("$c2", "NEW ALLOCATED"), containerGoes("$c3", "NEW RESERVED"), attemptGoes("$att1", "FINAL_SAVING FAILED"),
		firstDone, containerGoes("$c2", "ALLOCATED KILLED"), appGoes("$app", "FINAL_SAVING FAILED"), log{"+5m"})
	lines := appGoes("$other", "ACCEPTED RUNNING")
	for i := range 200 {
		for _, line := range life {
			lines = append(lines, strings.ReplaceAll(expand.Replace(line), "_0001", fmt.Sprintf("_%04d", i+1)))
		}
	}
	tracker := NewTracker("prod", All)
	observe(t, tracker, lines.records())
	assert.LessOrEqual(t, len(tracker.State.Apps), 4)
	assert.Contains(t, tracker.State.Apps, events.AppID{ClusterTimestamp: 1700000000000, Number: 1234567}, "a quiet app is still live")
	assert.Empty(t, tracker.State.JustFailed)

	observe(t, tracker, join(activating, active).records())
	assert.Empty(t, tracker.State.Apps, "apps that were not recovered are forgotten")
}
