package client

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/internal/history"
)

// Status shows whether anything is wrong.
func (c Client) Status(ctx context.Context, filters url.Values) error {
	return showOne(ctx, c, "/overview", filters, func(o history.Overview) error {
		text := page{o.Summary, fmt.Sprintf("from %s to %s", c.clock(&o.Since), c.clock(&o.Until))}
		text.section("Leading causes", linesOf(o.Causes, "yarntrail causes --since "+o.Since.UTC().Format(time.RFC3339), func(g history.CauseGroup) string {
			return fmt.Sprintf("%d × %s%s", g.Apps, causeText(g), inBrackets(marks(g)))
		}))
		text.section("Waiting", linesOf(o.Waiting, "yarntrail apps --result waiting", func(s history.Standstill) string {
			return fmt.Sprintf("%d in %s of %s since %s (%s)", s.Apps, show(s.Queue), s.Cluster, c.clock(&s.Since), show(s.Reason))
		}))
		text.section("Suspect nodes", linesOf(o.Nodes, "/api/v1/reports/nodes", func(n history.SuspectNode) string {
			return fmt.Sprintf("%s: %d containers of %d jobs failed", n.Host, n.Failures, n.FailedJobs)
		}))
		text.section("Slower than usual", linesOf(o.Slower, "yarntrail jobs --slower", func(j history.Job) string {
			return fmt.Sprintf("%s of %s: %s instead of %s", j.Job, show(j.User), seconds(j.LastSeconds), seconds(j.UsualSeconds))
		}))
		text.section("Record", linesOf(history.Page[history.RecordStatus]{Items: o.Records}, "", func(r history.RecordStatus) string {
			line := fmt.Sprintf("%s: %s, last event at %s", r.Cluster, r.Status, c.clock(&r.LastSeenAt))
			if r.LastSeenAt.Before(o.Since) {
				line += ", which is before this period: pass --since " + r.LastSeenAt.UTC().Format(time.DateOnly)
			}
			return line
		}))
		return c.print(text)
	})
}

func linesOf[T any](list history.Page[T], rest string, line func(T) string) (lines []string) {
	for _, item := range list.Items {
		lines = append(lines, line(item))
	}
	if list.Next != nil {
		lines = append(lines, "… and more: "+rest)
	}
	return lines
}

// Causes shows a period's failures by their fault.
func (c Client) Causes(ctx context.Context, filters url.Values, limit int) error {
	return showList(ctx, c, "/causes", filters, limit, "APPS USERS BLAME MARKS LAST FINGERPRINT CAUSE", func(g history.CauseGroup) []string {
		return []string{fmt.Sprint(g.Apps), fmt.Sprint(g.UserCount), string(g.Blame), cmp.Or(marks(g), unknown), c.clock(&g.LastSeenAt), show(g.Fingerprint), causeText(g)}
	})
}

func causeText(g history.CauseGroup) string {
	return shortened(*cmp.Or(g.Text, g.Category, new("no cause on record")), 120)
}

func marks(g history.CauseGroup) string {
	var all []string
	for name, set := range map[string]bool{"new": g.New, "rising": g.Rising, "shared": g.Shared} {
		if set {
			all = append(all, name)
		}
	}
	slices.Sort(all)
	return strings.Join(all, ",")
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
