package poll

import (
	"regexp"
	"strings"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/waittext"
	"github.com/yarntrail/yarntrail/internal/yarn/yarnrest"
	"github.com/yarntrail/yarntrail/internal/yarn/yarntext"
)

const (
	// recoveryNote is what an RM puts before the diagnostics of each attempt that it recovers.
	recoveryNote = "Attempt recovered after RM restart"
	// memoryKillStart begins a NodeManager's account of a memory kill. A dump of the processes follows.
	memoryKillStart = "Container [pid="
)

var (
	processDump    = regexp.MustCompile(`(?m)Dump of the process-tree for .*\n?|^\t\|- .*\n?`)
	memoryKilledAM = regexp.MustCompile(`exited with +exitCode: -10[34]\b`)
)

// withoutProcessDump removes the command lines that come with a memory kill, which can hold secrets.
func withoutProcessDump(text string) string {
	return yarntext.Clip(strings.TrimSpace(processDump.ReplaceAllString(text, "")))
}

// containerDiagnostics returns "" where the log's account of the end is the better one.
func containerDiagnostics(text yarnrest.Text, logged events.Container, status *events.ExitStatus) string {
	outOfMemory := logged.Outcome == events.OutcomeOutOfMemory || status != nil && status.Outcome() == events.OutcomeOutOfMemory
	// A NodeManager keeps only the end of a long text, which then starts inside a command line.
	// And it does not mention a kill by the cgroup at all.
	if !strings.Contains(string(text), memoryKillStart) && (outOfMemory || processDump.MatchString(string(text))) {
		return ""
	}
	return withoutProcessDump(string(text))
}

// endDiagnostics returns what the RM says about an end. Having nothing to say, it repeats the last wait text.
func endDiagnostics(reply yarnrest.Text) string {
	text := strings.ReplaceAll(string(reply), recoveryNote, "")
	if waittext.Parse(text).FromScheduler {
		return ""
	}
	if found := memoryKilledAM.FindStringIndex(text); found != nil && !strings.Contains(text, memoryKillStart) {
		text = text[:found[1]] // the node's part starts inside a command line
	}
	return withoutProcessDump(text)
}
