package workload

import (
	"cmp"
	"fmt"
	"time"

	"github.com/yarntrail/yarntrail/events"
)

// life tells an app's story in order, with holes, and may break off. Random words alone would never add up
// to a whole set of containers, a settled tally or a recurring job.
type life struct {
	*chaos

	now time.Time
	// left is how many events remain before the story breaks off, and one in holes is lost.
	left, holes int
}

func (c *chaos) live() {
	l := &life{chaos: c, now: c.app.from, left: pick(c, 1000, 1000, 1000, 1+c.IntN(3), c.IntN(40)), holes: pick(c, 1000, 1000, 30, 6)}
	app := events.App{Name: fmt.Sprint("nightly-", c.app.id.Number), User: pick(c, "ann", "ann", "ann", "bob"), Queue: "root.q", SubmittedAt: l.now}
	l.tell("rm", events.AppSubmitted, c.app.id, "", app)
	l.tell("rm", events.AppAccepted, c.app.id, "", nil)
	attempts := pick[int32](c, 1, 1, 2, 3)
	app.State = pick(c, events.StateFinished, events.StateFinished, events.StateFailed, events.StateFailed, events.StateKilled)
	for number := int32(1); number < attempts; number++ {
		l.attempt(number, events.StateFailed)
		l.tell("rm", events.AppRetrying, c.app.id, fmt.Sprint(number), events.App{MaxAttempts: new(uint32(2))})
	}
	l.attempt(attempts, app.State)
	l.tell("rm", events.AppFinished, c.app.id, "", events.App{State: app.State})
	if app.FinalStatus = events.FinalStatus(app.State); app.State == events.StateFinished {
		app.FinalStatus = pick(c, events.FinalStatusSucceeded, events.FinalStatusSucceeded, events.FinalStatusFailed)
	}
	if app.FinishedAt = l.now; !c.oneIn(4) {
		app.MemorySeconds, app.VcoreSeconds = new(c.Uint64N(100_000)), new(c.Uint64N(100))
	}
	l.tell("rm", events.AppSummarized, c.app.id, "", app)
}

func (l *life) tell(witness string, kind events.Type, subject any, discriminator string, data any) {
	l.now = l.now.Add(l.millis(0, 0, 0, 1, 137, 500))
	if l.left--; l.left >= 0 && !l.oneIn(l.holes) {
		l.say(witness, kind, subject, discriminator, l.now, data)
	}
}

func (l *life) attempt(number int32, end events.State) {
	id := events.AttemptID{App: l.app.id, Number: number}
	l.tell("rm", events.AttemptCreated, id, "term1", nil)
	for i := range l.IntN(4) {
		l.now = l.now.Add(l.millis(-1001, -500, 0, 2999, 3000))
		l.tell("rm", l.kind("wait", "started started ended"), id, fmt.Sprint(i), l.waitData())
	}

	var containers []events.ContainerID
	if !l.oneIn(8) { // or it ends before it has a master
		for _, number := range l.app.numbers[:1+l.IntN(len(l.app.numbers))] {
			containers = append(containers, events.ContainerID{Attempt: id, Number: number})
		}
		l.tell("rm", events.AttemptMasterAssigned, id, "", events.Attempt{AMContainerID: containers[0], AMNode: "a:1"})
		l.tell("rm", events.AttemptLaunched, id, "", nil)
		if !l.oneIn(4) {
			l.tell("rm", events.AttemptRegistered, id, "", nil)
			l.tell("rm", events.AppRunning, l.app.id, fmt.Sprint(number), nil)
		}
	}
	var ends []func()
	for _, container := range containers {
		ends = append(ends, l.container(container))
	}

	term, allocated := "term1", uint32(len(containers))
	if l.oneIn(4) { // another RM takes over, and each tallies its own
		l.tell("rm", events.AttemptTallied, id, term, events.Attempt{AllocatedContainers: new(allocated / 2)})
		term, allocated = "term2", allocated-allocated/2
		l.tell("rm", events.AttemptRecovered, id, term, nil)
	}
	status := l.anyStatus()
	if end != events.StateFailed {
		status = new(events.ExitUnset)
	}
	before := l.IntN(len(ends) + 1)
	for _, finish := range ends[:before] {
		finish()
	}
	l.tell("rm", events.AttemptEnding, id, "", events.Attempt{State: end, AMExitStatus: status, Diagnostics: l.text(), TimedOut: l.oneIn(8), LaunchFailed: l.oneIn(8)})
	if !l.oneIn(5) {
		l.tell("rm", events.AttemptFinished, id, "", events.Attempt{State: end})
	}
	for _, finish := range ends[before:] {
		finish()
	}
	l.tell("rm", events.AttemptTallied, id, term, events.Attempt{AllocatedContainers: new(allocated + pick[uint32](l.chaos, 0, 0, 0, 0, 1))})
}

func (l *life) container(id events.ContainerID) (finish func()) {
	size := events.Container{Node: "a:1", MemoryMB: new(pick[uint32](l.chaos, 1000, 2048)), Vcores: new(pick[uint32](l.chaos, 1, 3))}
	byRM, byNode := !l.oneIn(4), !l.oneIn(4)
	if byRM {
		l.tell("rm", events.ContainerAllocated, id, "", size)
	}
	if byNode {
		l.tell("nm/a", events.ContainerCreated, id, "", size)
		l.tell("nm/a", events.ContainerStarted, id, "", nil)
	}
	return func() {
		status := l.anyStatus()
		if byNode {
			l.tell("nm/a", events.ContainerFinished, id, "", events.Container{
				Outcome:    cmp.Or(maybe(l.chaos, events.OutcomeFailed, events.OutcomeLocalizationFailed), status.Outcome()),
				ExitStatus: status, PeakMemoryMB: l.small(), Diagnostics: l.text(),
			})
		}
		if byRM && l.oneIn(6) {
			l.tell("rm", l.kind("container", "orphaned orphaned recovered reported"), id, "", events.Container{EndedFrom: pick(l.chaos, events.Stage("").Values()...)})
		} else if byRM {
			l.tell("rm", events.ContainerFinished, id, "", events.Container{
				Outcome:   maybe(l.chaos, events.OutcomeKilled, events.OutcomeKilled, events.OutcomePreempted, events.OutcomeExpired, events.OutcomeNodeLost),
				EndedFrom: pick(l.chaos, events.Stage("").Values()...), OutcomeInferred: l.oneIn(2), ExitStatus: l.status(),
			})
		}
	}
}
