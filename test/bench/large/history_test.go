package large

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/test/release"
)

const (
	cluster            = "bench"
	nodes              = 1000
	memoryMB           = 2048
	eventsPerContainer = 4
	eventsPerApp       = 9
)

var (
	start = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	rm    = events.RMSource(cluster)
)

// history is some apps of one size. It starts a container each millisecond, and their lifetimes are
// random, so that stragglers keep changing the older parts of an app.
type history struct {
	apps, size int

	// What the records must add up to.
	failed, memorySeconds int
}

func appID(n int) events.AppID {
	return events.AppID{ClusterTimestamp: start.UnixMilli(), Number: int32(n + 1)}
}

func (h *history) length() int { return h.apps * (eventsPerApp + eventsPerContainer*h.size) }

func (h *history) play(emit func(events.Event)) {
	random, now := rand.New(rand.NewPCG(1, 1)), 0
	say := func(source events.Source, kind events.Type, subject fmt.Stringer, data any) {
		emit(events.New(source, kind, subject.String(), "", start.Add(time.Duration(now)*time.Millisecond), data))
	}
	agenda, ended := map[int][]func(){}, make([]int, h.apps)
	for ; now < h.apps*h.size || len(agenda) > 0; now++ {
		for _, end := range agenda[now] {
			end()
		}
		if delete(agenda, now); now >= h.apps*h.size {
			continue
		}
		app := now / h.size
		attempt := events.AttemptID{App: appID(app), Number: 1}
		id, host := events.ContainerID{Attempt: attempt, Number: int64(1 + now%h.size)}, fmt.Sprintf("worker%d.example.com", random.IntN(nodes))
		nm, size := events.NMSource(cluster, host), events.Container{Node: host + ":45454", MemoryMB: new(uint32(memoryMB)), Vcores: new(uint32(1))}
		if id.Number == 1 {
			say(rm, events.AppSubmitted, attempt.App, events.App{Name: "job", User: "ann", Queue: "root.default"})
			say(rm, events.AttemptCreated, attempt, nil)
			say(rm, events.AttemptMasterAssigned, attempt, events.Attempt{AMContainerID: id, AMNode: size.Node})
			say(rm, events.AttemptRegistered, attempt, nil)
			say(rm, events.AppRunning, attempt.App, nil)
		}
		say(rm, events.ContainerAllocated, id, size)
		say(nm, events.ContainerCreated, id, size)
		say(nm, events.ContainerStarted, id, nil)

		life, status := 1+int(random.ExpFloat64()**liveShare*float64(*containers)), events.ExitSuccess
		if id.Number > 1 && random.IntN(50) == 0 {
			status = 1
			h.failed++
		}
		h.memorySeconds += life * memoryMB / 1000
		agenda[now+life] = append(agenda[now+life], func() {
			say(nm, events.ContainerFinished, id, events.Container{Outcome: status.Outcome(), ExitStatus: &status})
			if ended[app]++; ended[app] == h.size {
				say(rm, events.AttemptFinished, attempt, events.Attempt{State: events.StateFinished})
				say(rm, events.AttemptTallied, attempt, events.Attempt{AllocatedContainers: new(uint32(h.size))})
				say(rm, events.AppFinished, attempt.App, events.App{State: events.StateFinished})
				// Without the RM's totals, the attempt's must come from every one of its containers.
				say(rm, events.AppSummarized, attempt.App, events.App{State: events.StateFinished, FinalStatus: events.FinalStatusFailed})
			}
		})
	}
}

func (h *history) check(b *testing.B, d release.Database) {
	all := h.apps * h.size
	for statement, want := range map[string][]int{
		"SELECT count(), countIf(state = 'FINISHED' AND attempts = 1) FROM apps": {h.apps, h.apps},
		`SELECT count(), countIf(complete), sum(allocated_containers), sum(recorded_containers), sum(memory_seconds)
			FROM attempts`: {h.apps, h.apps, all, all, h.memorySeconds},
		`SELECT count(), uniqExact(id), countIf(started AND user = 'ann' AND seen_by = ['rm', 'nm']), countIf(is_am), countIf(NOT is_am),
			countIf(outcome = 'failed'), countIf(outcome = 'succeeded') FROM containers`: {all, all, all, h.apps, all - h.apps, h.failed, all - h.failed},
	} {
		require.Equal(b, fmt.Sprint(want), fmt.Sprint(strings.Fields(d.SQL(b, statement))), statement)
	}
}
