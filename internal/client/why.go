package client

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/platform/terminal"
)

// maxQuotedLines keeps a stack trace from pushing the verdict off the screen.
const maxQuotedLines = 6

// Why shows an app's explanation.
func (c Client) Why(ctx context.Context, app events.AppID) error {
	return showOne(ctx, c, "/apps/"+app.String()+"/explanation", nil, c.Show)
}

// ShowSummaries gives each of several apps a line.
func (c Client) ShowSummaries(all []history.Explanation, cut bool) error {
	if c.JSON {
		return c.printJSON(all)
	}
	var text strings.Builder
	for _, why := range all {
		name := ""
		if why.AppName != nil {
			name = " (" + shortened(*why.AppName, 40) + ")"
		}
		fmt.Fprintf(&text, "%s%s  %s\n", why.AppID, terminal.Harmless(name), terminal.Harmless(why.Summary))
	}
	_, err := io.WriteString(c.Out, text.String())
	if cut {
		fmt.Fprintf(c.Notices, "These are only the latest %d. ", len(all))
	}
	fmt.Fprintln(c.Notices, "The logs have several applications. Add an id for the whole answer about any of them.")
	return err
}

// Show prints the cause, whose fault it was and what to do, and then the grounds.
func (c Client) Show(why history.Explanation) error {
	if c.JSON {
		return c.printJSON(why)
	}
	lines := page{why.Summary, fmt.Sprintf("verdict: %s, blame: %s", why.Verdict, why.Blame)}
	if why.Cause != nil {
		lines[1] += fmt.Sprintf(", cause: %s (%s)", why.Cause.Category, why.Cause.Fingerprint)
	}
	lines.section("What to do", why.Advice)
	if cause := why.Cause; cause != nil && cause.Excerpt != nil {
		heading := "From " + *cmp.Or(cause.File, new("the diagnostics"))
		if cause.ContainerID != nil {
			heading += " of " + *cause.ContainerID
		}
		lines.section(heading, excerptLines(*cause.Excerpt))
	}
	lines.section("Warning", why.Warnings)
	lines.section("Evidence", c.evidenceLines(why.Evidence))
	if why.LogsCommand != nil {
		lines.section("Logs", []string{*why.LogsCommand})
	}
	return c.print(lines)
}

func (c Client) evidenceLines(evidence []history.Evidence) (lines []string) {
	for _, item := range evidence {
		line := "- " + item.Text
		if item.Time != nil {
			line += " (" + c.clock(item.Time) + ")"
		}
		lines = append(lines, line)
		if item.Quote == nil {
			continue
		}
		for i, quoted := range strings.Split(strings.TrimSpace(*item.Quote), "\n") {
			if i == maxQuotedLines {
				lines = append(lines, "    > … (--json has all of it)")
				break
			}
			lines = append(lines, "    > "+strings.ReplaceAll(quoted, "\t", "  "))
		}
	}
	return lines
}

// excerptLines cuts what would wrap many times. The summary has the line that matters.
func excerptLines(excerpt string) (lines []string) {
	const width = 240
	for line := range strings.SplitSeq(strings.ReplaceAll(excerpt, "\t", "  "), "\n") {
		lines = append(lines, "> "+shortened(line, width))
	}
	return lines
}
