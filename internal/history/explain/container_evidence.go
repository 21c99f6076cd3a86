package explain

import (
	"cmp"
	"fmt"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
)

func (r *report) addFirstFailure() {
	c := r.firstFailure()
	if c == nil {
		return
	}
	role := roleOf(*c)
	if outcomeOf(*c) != events.OutcomeNodeLost {
		role += phrase(" on %s", c.Host)
	}
	found, quote := r.judgeContainer(*c), wordsOn(*c)
	if attempt := r.attempt(c.AttemptID); is(c.IsAM, true) && is(attempt.State, history.Failed) {
		found = r.judgeMaster(attempt)
		if !isFailure(*c) {
			quote = nil
		}
	}
	text := "the first failure: " + role + " " + found.text
	if outcomeOf(*c) == events.OutcomeOutOfMemory {
		text += phrase("; its exit code %d is only the signal of that kill", c.ProcessExitCode)
	}
	r.add(fact{kind: history.EvidenceFirstFailure, text: text, quote: quote, time: c.FinishedAt, subject: c.ID})
	// Advice for another fault would only distract from that for the cause.
	if r.out.Cause == nil || found.explained() && r.out.Blame == history.BlameUnknown {
		r.advise(found.advice...)
	}
}

// endings are the words for each outcome, failures first.
var endings = []struct {
	outcome events.Outcome
	words   string
}{
	{events.OutcomeFailed, "failed"},
	{events.OutcomeOutOfMemory, "killed for memory"},
	{events.OutcomeLocalizationFailed, "without their files"},
	{events.OutcomeNodeLost, "lost with a node"},
	{events.OutcomePreempted, "preempted"},
	{events.OutcomeKilled, "killed"},
	{events.OutcomeExpired, "expired"},
	{events.OutcomeSucceeded, "succeeded"},
	{events.OutcomeStoppedByAM, "stopped by the AM"},
	{events.OutcomeReleased, "given back by the AM"},
	{events.OutcomeAttemptEnded, "cleaned up when an attempt ended"},
	{events.OutcomeUnknown, "with an unknown end"},
	{"", "live"},
}

func (r *report) addContainers() {
	var (
		total uint64
		parts []string
	)
	for _, ending := range endings {
		if n := r.tally(ending.outcome).Containers; n > 0 {
			total += n
			parts = append(parts, fmt.Sprintf("%d %s", n, ending.words))
		}
	}
	if total == 0 {
		return
	}
	text := count(total, "container") + " on record: " + list(parts)
	if r.tally(events.OutcomeStoppedByAM).Started+r.tally(events.OutcomeAttemptEnded).Started > 0 {
		text += "; a stop or a clean-up gives exit code 143, whether the work went well or not"
	}
	if r.framework() == events.FrameworkMapReduce && r.App.Failed() && r.tally(events.OutcomeSucceeded).Containers > 0 {
		text += "; MapReduce exits with 0 even after a failure"
	}
	r.add(fact{kind: history.EvidenceContainers, text: text, subject: r.App.ID})
	r.addExpiry()
	r.addPreemption()
}

func (d *Dossier) firstSample(outcome events.Outcome) (first history.Container) {
	for _, c := range d.Samples {
		if is(c.Outcome, outcome) && (first.ID == "" || c.LastSeenAt.Before(first.LastSeenAt)) {
			first = c
		}
	}
	return first
}

func (r *report) addExpiry() {
	c := r.firstSample(events.OutcomeExpired)
	if c.ID == "" {
		return
	}
	text := "the AM held a container"
	if c.AllocatedAt != nil && c.FinishedAt != nil {
		text += " for " + span(c.FinishedAt.Sub(*c.AllocatedAt))
	}
	r.add(fact{kind: history.EvidenceContainers, text: text + " and neither started nor released it, so it expired", time: c.FinishedAt, subject: c.ID})
	r.advise("An AM should start or release each container that it gets. Check its log for failures to reach " + cmp.Or(valueOf(c.Host), "the node") + ".")
}

func (r *report) addPreemption() {
	lost := r.tally(events.OutcomePreempted)
	if lost.Containers == 0 {
		return
	}
	text := "preemption took " + count(lost.Containers, "container")
	if lost.HeldSeconds != nil {
		text += ", held for " + span(time.Duration(*lost.HeldSeconds)*time.Second) + " in all"
	}
	// The RM's total is 0 in releases that do not keep it.
	if total := valueOf(r.App.PreemptedMemorySeconds); total > 0 {
		lost.MemorySeconds = &total
	}
	first := r.firstSample(events.OutcomePreempted)
	r.add(fact{kind: history.EvidencePreemption, text: text + phrase(" (%d MB-seconds)", lost.MemorySeconds), time: first.FinishedAt, subject: first.ID})
	r.advise(avoidPreemption)
}
