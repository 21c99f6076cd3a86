package nmlog

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
)

func TestScenarios(t *testing.T) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) { assert.Equal(t, s.want, render(t, track(t, s.lines))) })
	}
}

func TestDamagedLifecycleLinesAreErrors(t *testing.T) {
	for _, record := range join(goes("RUNNING EXITED_WI"), exits(""), recovering("LAUNCHED", "")[1:], monitor("running bey"), log{
		"ContainerImpl: Container $c transitioned", "ContainerImpl: Container container_17 transitioned from NEW to DONE",
		"ContainerManagerImpl: Start request for container_17",
	}).records() {
		found, err := NewTracker("prod", "n1").Observe(record)
		assert.Error(t, err, record.Message)
		assert.Empty(t, found, record.Message)
	}
}

// about makes lines speak of the nth container.
func about(n int, lines log) (changed log) {
	for _, line := range lines {
		changed = append(changed, strings.ReplaceAll(line, "$c", fmt.Sprintf("container_1700000000000_0001_01_%06d", n)))
	}
	return changed
}

func TestResumingFromSavedStateChangesNothing(t *testing.T) {
	random, order := rand.New(rand.NewPCG(7, 8)), slices.Sorted(maps.Keys(scenarios))
	for range 20 {
		var lines log
		random.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
		for _, name := range order {
			lines = join(lines, about(random.IntN(8), scenarios[name].lines), log{fmt.Sprintf("+%dm", random.IntN(40))})
		}
		tracker := NewTracker("prod", "n1")
		var got []events.Event
		for record := range slices.Chunk(lines.records(), 1) {
			got = append(got, observe(t, tracker, record)...)
			saved, err := json.Marshal(tracker.State)
			require.NoError(t, err)
			tracker = NewTracker("prod", "n1")
			require.NoError(t, json.Unmarshal(saved, &tracker.State))
		}
		require.Equal(t, track(t, lines), append(got, tracker.Flush()...))
	}
}

func TestStateStaysBoundedAsContainersEnd(t *testing.T) {
	lines := goes("NEW SCHEDULED RUNNING")
	for n := range 200 {
		lines = join(lines, about(n, join(goes("NEW SCHEDULED RUNNING"), succeeded, stop)), log{"+30m"})
	}
	tracker := NewTracker("prod", "n1")
	observe(t, tracker, lines.records())
	quiet, err := events.ParseContainerID(theContainer)
	require.NoError(t, err)
	assert.LessOrEqual(t, len(tracker.State.Containers), 5)
	assert.Contains(t, tracker.State.Containers, quiet)

	observe(t, tracker, join(log{"+200h"}, restart, log{"+2h"}, appEnds).records())
	assert.Empty(t, tracker.State.Containers, "containers that a restart did not recover are forgotten")
}
