package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
)

// Exit codes that do not come from the program.
const (
	exitNotLaunched    events.ExitStatus = -1
	exitNotExecutable  events.ExitStatus = 126
	exitNotFound       events.ExitStatus = 127
	exitSIGKILL        events.ExitStatus = 137
	exitSIGTERM        events.ExitStatus = 143
	exitLostInRecovery events.ExitStatus = 154
)

// realOutcome sees through a clean-up that reached the RM before the node's report of a failure did.
func realOutcome(outcome, onNode *events.Outcome) events.Outcome {
	cleanedUp := is(outcome, events.OutcomeAttemptEnded) || is(outcome, events.OutcomeReleased)
	if cleanedUp && (is(onNode, events.OutcomeOutOfMemory) || is(onNode, events.OutcomeLocalizationFailed)) {
		return *onNode
	}
	return valueOf(outcome)
}

func outcomeOf(c history.Container) events.Outcome { return realOutcome(c.Outcome, c.NMOutcome) }

func isFailure(c history.Container) bool {
	switch outcomeOf(c) {
	case events.OutcomeFailed, events.OutcomeOutOfMemory, events.OutcomeLocalizationFailed, events.OutcomePreempted, events.OutcomeNodeLost:
		return true
	case events.OutcomeKilled:
		return slices.Contains([]events.ExitStatus{exitSIGKILL, exitSIGTERM, events.ExitKilledByNodeScheduler, events.ExitKilledForExcessLogs}, valueOf(c.ExitStatus))
	default:
		return false
	}
}

// failures lists the real failures among the samples, oldest first. What ends with or after its attempt is a consequence.
func (d *Dossier) failures() []history.Container {
	failures := slices.DeleteFunc(slices.Clone(d.Samples), func(c history.Container) bool {
		attempt := d.attempt(c.AttemptID)
		if is(c.IsAM, true) {
			// An AM that timed out is a failure, though its container is only cleaned up.
			return !is(attempt.State, history.Failed) && (attempt.State != nil || !isFailure(c))
		}
		late := attempt.FinishedAt != nil && c.FinishedAt != nil && c.FinishedAt.After(*attempt.FinishedAt)
		return !isFailure(c) || (late && (outcomeOf(c) == events.OutcomeFailed || outcomeOf(c) == events.OutcomeKilled))
	})
	endOf := func(c history.Container) time.Time { return *cmp.Or(c.FinishedAt, &c.LastSeenAt) }
	slices.SortFunc(failures, func(a, b history.Container) int { return cmp.Or(endOf(a).Compare(endOf(b)), cmp.Compare(a.ID, b.ID)) })
	return failures
}

func (d *Dossier) firstFailure() *history.Container {
	if failures := d.failures(); len(failures) > 0 {
		return &failures[0]
	}
	return nil
}

func wordsOn(c history.Container) *string {
	if outcomeOf(c) != valueOf(c.Outcome) {
		return c.NMDiagnostics
	}
	return cmp.Or(c.Diagnostics, c.NMDiagnostics)
}

// judgeContainer gives a predicate for its text, and the verdict that holds if the container was the last AM.
func (d *Dossier) judgeContainer(c history.Container) finding {
	switch outcomeOf(c) {
	case events.OutcomeOutOfMemory:
		return judgeMemoryKill(c)
	case events.OutcomeLocalizationFailed:
		return judgeLocalization(c)
	case events.OutcomePreempted:
		return finding{verdict: history.VerdictAMPreempted, blame: history.BlamePlatform, text: "was preempted", advice: []string{avoidPreemption}}
	case events.OutcomeNodeLost:
		text := "went down with its node" + phrase(" %s", c.Node)
		if outage := d.outageAround(c); outage != nil {
			text += ", which became " + *outage.State
		}
		return finding{verdict: history.VerdictNodeLost, blame: history.BlamePlatform, text: text, advice: []string{lookAtNode(c)}}
	default:
		return judgeExit(c)
	}
}

const avoidPreemption = "Preemption takes back what a queue holds beyond its guarantee. Use a queue with more guaranteed capacity, or hold less."

func lookAtNode(c history.Container) string {
	return "Have the cluster's operators look at " + cmp.Or(valueOf(c.Host), "the node") + " and its NodeManager's log."
}

func judgeExit(c history.Container) finding {
	f := finding{verdict: history.VerdictAMExited, blame: history.BlameUnknown}
	if c.ExitStatus == nil {
		f.text = "failed with an exit code that is not on record"
		return f
	}
	switch status := *c.ExitStatus; status {
	case events.ExitSuccess:
		f.blame, f.text = history.BlameApplication, "exited with code 0 without telling the RM that it was done"
		f.advice = []string{"An AM must unregister before it exits. Look for an early System.exit in its code."}
	case exitSIGKILL, exitSIGTERM:
		return judgeSignal(c)
	case events.ExitDisksFailed:
		f.verdict, f.blame, f.text = history.VerdictAMLaunchFailed, history.BlamePlatform, "could not start, as most disks of its node had failed"
		f.advice = []string{lookAtNode(c)}
	case exitNotLaunched:
		f.verdict, f.text, f.advice = history.VerdictAMLaunchFailed, "could not be launched by its node", []string{lookAtNode(c)}
	case exitNotExecutable, exitNotFound:
		f.text = fmt.Sprintf("exited with code %d, which a shell gives for a command that it cannot find or run", status)
		f.advice = []string{"Check the container's command, and that the node has what it names, such as JAVA_HOME."}
	case exitLostInRecovery:
		f.text, f.advice = "ended with code 154, which a restarted NodeManager gives for a container that it cannot find", []string{lookAtNode(c)}
	case events.ExitKilledForExcessLogs:
		f.blame, f.text = history.BlameApplication, "was killed for writing too much log"
		f.advice = []string{"Log less. The limits are under yarn.nodemanager.container-log-monitor."}
	case events.ExitKilledByResourceManager, events.ExitKilledAfterAppEnd, events.ExitKilledByNodeScheduler:
		f.blame, f.text = history.BlamePlatform, fmt.Sprintf("was killed by YARN for reasons of its own (status %d)", status)
		f.advice = []string{lookAtNode(c)}
	case events.ExitAborted, events.ExitKilledByAppMaster:
		f.text = fmt.Sprintf("was stopped through YARN (status %d)", status)
	default:
		return judgeOtherExit(status)
	}
	return f
}

func judgeOtherExit(status events.ExitStatus) finding {
	const signalBase, lastSignal = 128, 31
	f := finding{verdict: history.VerdictAMExited, blame: history.BlameUnknown, text: fmt.Sprintf("exited with code %d", status)}
	switch signal := status - signalBase; {
	case status < 0:
		f.advice = []string{"Read the container's diagnostics and its stderr."}
	case signal > 0 && signal <= lastSignal:
		f.text += fmt.Sprintf(", which a shell gives for a process that signal %d ended", signal)
		f.advice = []string{"Look in the container's stdout and stderr for the report of a crash, and else for what sent the signal."}
	default:
		f.blame = history.BlameApplication
		f.advice = []string{fmt.Sprintf("Exit code %d is the program's own. The reason is in the container's stderr.", status)}
	}
	return f
}

// judgeSignal is for a container whose status is the signal itself. For a kill of its own, YARN gives a negative one.
func judgeSignal(c history.Container) finding {
	f := finding{verdict: history.VerdictAMExited, blame: history.BlameUnknown, text: "got SIGTERM (exit code 143)"}
	host := cmp.Or(valueOf(c.Host), "its host")
	if c.FinishedAt != nil {
		host += " around " + instant(*c.FinishedAt)
	}
	f.advice = []string{"Look for what sent the signal on " + host + ". A JVM with -XX:OnOutOfMemoryError sends it to itself."}
	if is(c.ExitStatus, exitSIGKILL) {
		f.text = "got SIGKILL (exit code 137)"
		f.advice = []string{"Look in the kernel log of " + host + " for the out-of-memory killer."}
	}
	if is(c.NMExitStatus, *c.ExitStatus) {
		f.text += " from outside YARN, as its node saw no memory kill and no request to stop it"
	}
	return f
}

var memoryUse = regexp.MustCompile(`([\d.]+ ?\w?B) of ([\d.]+ ?\w?B) physical memory used; ([\d.]+ ?\w?B) of ([\d.]+ ?\w?B) virtual`)

func judgeMemoryKill(c history.Container) finding {
	f := finding{verdict: history.VerdictAMOutOfMemory, blame: history.BlameApplication}
	said := new(valueOf(c.Diagnostics) + "\n" + valueOf(c.NMDiagnostics))
	use := memoryUse.FindStringSubmatch(*said)
	passed := func(status events.ExitStatus, kind string) bool {
		return is(c.ExitStatus, status) || is(c.NMExitStatus, status) || mentions(said, "beyond "+kind, "beyond the '"+kind)
	}
	if passed(events.ExitExceededVirtualMemory, "virtual") {
		f.text = "was killed for passing its limit of virtual memory"
		if use != nil {
			f.text += fmt.Sprintf(" (%s of %s), while it used %s of its %s of physical memory", use[3], use[4], use[1], use[2])
		}
		f.advice = []string{"The limit of virtual memory is the container's size times yarn.nodemanager.vmem-pmem-ratio. " +
			"Ask for a larger container, or have the ratio raised or yarn.nodemanager.vmem-check-enabled set to false."}
		return f
	}
	f.text = "was killed for passing a limit of memory"
	if passed(events.ExitExceededPhysicalMemory, "physical") {
		f.text = "was killed for passing its limit of physical memory"
		if use != nil {
			f.text += fmt.Sprintf(" (%s of %s)", use[1], use[2])
		}
	}
	role := "that container"
	if is(c.IsAM, true) {
		role = "the AM"
	} else if c.IsAM != nil {
		role = "its workers"
	}
	f.advice = []string{"Give " + role + " more memory" + phrase(" than %d MB", c.MemoryMB) + ", or use less. Memory outside the Java heap counts too."}
	return f
}

func judgeLocalization(c history.Container) finding {
	f := finding{verdict: history.VerdictLocalizationFailed, blame: history.BlameUnknown, text: "could not start, as its node failed to fetch its files"}
	switch said := new(valueOf(c.Diagnostics) + "\n" + valueOf(c.NMDiagnostics)); {
	case mentions(said, "No space left", "DiskErrorException", "valid local directory"):
		f.blame, f.text = history.BlamePlatform, "could not start, as its node had no disk for its files"
		f.advice = []string{lookAtNode(c)}
	case mentions(said, "BlockMissingException"):
		f.blame, f.text = history.BlamePlatform, "could not start, as HDFS had lost a block of a file that it needs"
		f.advice = []string{"Have the DataNodes checked. `hdfs fsck` shows which files lack blocks."}
	case mentions(said, "nm-local-dir", "usercache", "nmPrivate"):
		// The file at fault may be the node's own.
		f.advice = []string{lookAtNode(c)}
	case mentions(said, "does not exist", "changed on src filesystem"):
		f.blame, f.text = history.BlameUser, "could not start, as a file that it needs was missing or had changed"
		f.advice = []string{"Check that the file exists where every node can read it, and that nothing deletes or replaces it while the application runs."}
	default:
		f.advice = []string{"Check that the node can reach and read the files that the application lists."}
	}
	return f
}

func roleOf(c history.Container) string {
	switch {
	case c.IsAM == nil:
		return "a container"
	case *c.IsAM:
		return "the AM"
	}
	return "a worker"
}
