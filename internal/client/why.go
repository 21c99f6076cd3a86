package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
)

// maxQuotedLines keeps a stack trace from pushing the verdict off the screen.
const maxQuotedLines = 6

// Why shows an app's explanation.
func (c Client) Why(ctx context.Context, app events.AppID) error {
	var answer json.RawMessage
	if err := c.get(ctx, "/apps/"+app.String()+"/explanation", nil, &answer); err != nil {
		return err
	}
	if c.JSON {
		return c.printJSON(answer)
	}
	var why history.Explanation
	if err := json.Unmarshal(answer, &why); err != nil {
		return fmt.Errorf("read the query service's answer: %w", err)
	}

	lines := []string{why.Summary, fmt.Sprintf("verdict: %s, blame: %s", why.Verdict, why.Blame)}
	section := func(heading string, items []string) {
		if len(items) > 0 {
			lines = append(lines, "", heading)
		}
		for _, item := range items {
			lines = append(lines, "  "+item)
		}
	}
	section("Warning", why.Warnings)
	section("Evidence", c.evidenceLines(why.Evidence))
	section("What to do", why.Advice)
	if why.LogsCommand != nil {
		section("Logs", []string{*why.LogsCommand})
	}
	for i, line := range lines {
		lines[i] = harmless(line)
	}
	_, err := io.WriteString(c.Out, strings.Join(lines, "\n")+"\n")
	return err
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
