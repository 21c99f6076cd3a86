package doctor

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/cli"
	"github.com/yarntrail/yarntrail/internal/platform/notes"
	"github.com/yarntrail/yarntrail/internal/publisher"
	"github.com/yarntrail/yarntrail/internal/publisher/importer"
	"github.com/yarntrail/yarntrail/internal/yarn/logzone"
)

// CurrentLogs returns the logs that daemons now write in a folder, or else the path itself, of which Log says what is wrong.
func CurrentLogs(path string) (logs []string) {
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if publisher.RoleOfName(entry.Name()) != "" {
			logs = append(logs, filepath.Join(path, entry.Name()))
		}
	}
	if len(logs) == 0 {
		return []string{path}
	}
	return logs
}

// Log reads a daemon's log as a publisher would. The readings are what the history has of its cluster.
func Log(ctx context.Context, flags cli.Logs, path string, readings []notes.Reading) (found Findings) {
	tail, err := tailOf(path)
	if err != nil {
		return Failed(err, "name the daemon's .log file or its folder, and run this as the publisher's user")
	}
	if len(tail) == 0 {
		found.add(Warning, "try again once the daemon has written to it, or name a rotated file", "it is empty")
		return found
	}
	const setInfo = "set the daemon's log level to INFO, in log4j.properties or YARN_ROOT_LOGGER"
	seen, aboveInfo := census{}, lacksInfo(tail)
	var summary importer.Summary
	glance, err := flags.Glance(ctx, []string{path})
	if err == nil {
		summary, err = glance.Run(ctx, seen, io.Discard)
	}
	switch {
	case aboveInfo && len(seen) == 0 && summary.FilesRead > 0:
		found.add(Problem, setInfo, "it has warnings and errors but no INFO lines, which are what tell of applications and containers")
		return found
	case err != nil:
		found.add(Problem, when(aboveInfo, setInfo), "%s", err)
		return found
	case len(seen) == 0:
		found.add(Warning, "if the daemon has had work since the log began, "+setInfo, "its layout is known, but it tells of no application or container")
		return found
	case aboveInfo:
		found.add(Warning, setInfo, "its latest lines are all warnings and errors")
	}
	found.ok("its layout is known, and it gives %s", counted(summary.EventsSent, "event"))
	if len(summary.FirstUnparsed) > 0 {
		first := summary.FirstUnparsed[0]
		found.add(Warning, "if the line is whole, report it with your version of Hadoop", "%s could not be parsed. Line %d: %s",
			counted(summary.UnparsedLines, "lifecycle line"), first.Line, first.Excerpt)
	}
	return slices.Concat(found, seen.silencedLoggers(), zone(ctx, flags, path, readings))
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func zone(ctx context.Context, flags cli.Logs, path string, readings []notes.Reading) (found Findings) {
	plan, err := flags.Plan(ctx, []string{path}, 0)
	if err == nil {
		err = plan.Settle(readings)
	}
	switch {
	case errors.Is(err, logzone.ErrNoEvidence):
		found.add(Warning, "unless that is right, pass the daemon's zone as --timezone, here and to the publisher",
			"it does not show its time zone, so a publisher would take that of the cluster's other logs, or else this machine's")
	case err != nil:
		found.add(Problem, "", "%s", err)
	case plan.AssumesZone():
		found.add(Warning, "see that it is the daemon's", "time zone: %s", strings.Join(plan.Zones(), "; "))
	default:
		found.ok("time zone: %s", strings.Join(plan.Zones(), "; "))
	}
	return found
}

func tailOf(path string) ([]byte, error) {
	const tailBytes = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, errors.New("the folder has no log that a daemon now writes, such as hadoop-yarn-nodemanager-HOST.log")
	}
	return io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-tailBytes), tailBytes))
}

// A message may quote another program's level, so only the first near a line's start counts.
var levelOfLine = regexp.MustCompile(`(?m)^(?:\S.{0,80}?)??\b(DEBUG|INFO|WARN|ERROR|FATAL)\b`)

// lacksInfo goes by the last records, since the level may have been raised lately.
func lacksInfo(tail []byte) bool {
	const records = 50
	levels := levelOfLine.FindAllSubmatch(tail, -1)
	return len(levels) > 0 && !slices.ContainsFunc(levels[max(0, len(levels)-records):], func(match [][]byte) bool {
		return string(match[1]) == "INFO" || string(match[1]) == "DEBUG"
	})
}

// census has the types of a log's facts.
type census map[events.Type]bool

func (c census) Send(_ context.Context, batch ...events.Event) error {
	for _, e := range batch {
		if e.Type != events.LogRead {
			c[e.Type] = true
		}
	}
	return nil
}

// silencedLoggers finds those that a site has set above INFO, by facts that cannot be without the facts of another.
func (c census) silencedLoggers() (found Findings) {
	const rm = "org.apache.hadoop.yarn.server.resourcemanager."
	has := func(types ...events.Type) bool {
		return slices.ContainsFunc(types, func(t events.Type) bool { return c[t] })
	}
	for _, silent := range []struct {
		logger, lacks string
		is            bool
	}{
		{rm + "rmapp.RMAppImpl", "application's states", has(events.AttemptRegistered) && !has(events.AppRunning)},
		{rm + "rmapp.attempt.RMAppAttemptImpl", "attempt's states", has(events.AppRunning) && !has(events.AttemptRegistered)},
		{rm + "rmcontainer.RMContainerImpl", "container's states", has(events.AttemptLaunched) && has(events.AttemptFinished) && !has(events.ContainerFinished)},
	} {
		if silent.is {
			found.add(Problem, "set log4j.logger."+silent.logger+"=INFO", "it shows applications at work, but no %s", silent.lacks)
		}
	}
	// These two can also be so for a moment, or by design.
	if has(events.AppFinished) && !has(events.AppSummarized) {
		found.add(Warning, "have the logger "+rm+"RMAppManager$ApplicationSummary write to this log at INFO, or give the publisher REST",
			"applications end in it without a summary, which has their names, tags and totals")
	}
	onNode := !has(events.ContainerAllocated, events.AppSubmitted, events.AppFinished, events.AttemptFinished, events.NodeRegistered, events.RMActivated)
	if onNode && has(events.ContainerDescribed, events.ContainerCreated) && !has(events.ContainerStarted) {
		found.add(Warning, "unless they are about to, set log4j.logger.org.apache.hadoop.yarn.server.nodemanager.containermanager.container.ContainerImpl=INFO",
			"it shows containers, but none that starts")
	}
	return found
}
