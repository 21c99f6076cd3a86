package lookup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/history/access"
	"github.com/yarntrail/yarntrail/internal/store/read"
)

const (
	day = 24 * time.Hour
	// habit is how far before a period its jobs' usual runs are looked for. It holds four of a weekly job's.
	habit = 29 * day
)

var leading = read.Paging{Limit: 5}

// Period fills in the ends that a scope lacks. It ends now if a cluster is being followed, and else with the last app on record.
func Period(scope read.Scope, records []history.RecordStatus, length time.Duration) read.Scope {
	var first, last time.Time
	for _, r := range records {
		if r.Followed() {
			r.LastSeenAt = time.Now()
		}
		if first.IsZero() || r.FirstSeenAt.Before(first) {
			first = r.FirstSeenAt
		}
		last = slices.MaxFunc([]time.Time{last, r.LastSeenAt}, time.Time.Compare)
	}
	if last.IsZero() || last.Before(scope.Since) {
		last = slices.MaxFunc([]time.Time{time.Now(), scope.Since}, time.Time.Compare)
	}
	scope.Until = cmp.Or(scope.Until, last.Truncate(time.Second).Add(time.Second))
	if scope.Since.IsZero() {
		if scope.Since = scope.Until.Add(-length); first.After(scope.Since) && first.Before(scope.Until) {
			scope.Since = first.Truncate(time.Second)
		}
	}
	return scope
}

// Overview says whether anything is wrong, by default in the last day that has any app.
func (h *History) Overview(ctx context.Context, scope read.Scope) (o history.Overview, err error) {
	if o.Records, err = h.Records(ctx, scope.Cluster); err != nil {
		return o, err
	}
	scope = Period(scope, o.Records, day)
	o.Since, o.Until = scope.Since, scope.Until
	causes := read.CauseFilter{Scope: scope, Records: o.Records}
	jobs := read.JobFilter{Scope: read.Scope{Cluster: scope.Cluster, Since: scope.Since.Add(-habit), Until: scope.Until}, SlowerSince: &scope.Since}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { o.Results, err = h.Results(ctx, scope); return })
	group.Go(func() (err error) { o.Waiting, err = h.Waiting(ctx, scope.Cluster, leading); return })
	group.Go(func() (err error) { o.Causes, err = h.Causes(ctx, causes, leading); return })
	group.Go(func() (err error) { o.Nodes, err = h.SuspectNodes(ctx, scope, leading); return })
	group.Go(func() (err error) { o.Slower, err = h.Jobs(ctx, jobs, leading); return })
	var bare history.Page[history.Node]
	group.Go(func() (err error) { bare, err = h.nodesWithoutPublisher(ctx, o.Records); return })
	err = group.Wait()
	if o.Summary = headline(o, bare); scope.Cluster != "" && len(o.Records) == 0 {
		o.Summary = "No application of this cluster is on record. Check its name."
	}
	if viewer, named := access.Of(ctx); named && !viewer.Admin {
		o.Summary += " Only the applications that you may see are counted."
	}
	return o, err
}

// nodesWithoutPublisher returns the first few of each followed cluster. Nothing else would tell that their containers go unrecorded.
func (h *History) nodesWithoutPublisher(ctx context.Context, records []history.RecordStatus) (all history.Page[history.Node], err error) {
	for _, r := range records {
		if !r.Followed() {
			continue
		}
		some, err := h.Nodes(ctx, read.NodeFilter{Cluster: r.Cluster, State: "RUNNING", Publishers: []string{"none", "stopped"}}, leading)
		if err != nil {
			return all, err
		}
		all.Items, all.Next = append(all.Items, some.Items...), cmp.Or(all.Next, some.Next)
	}
	return all, nil
}

func headline(o history.Overview, bare history.Page[history.Node]) string {
	var ended, failed, waiting, fresh uint64
	for _, step := range o.Results {
		ended, failed = ended+step.Succeeded+step.Failed+step.Killed+step.Other, failed+step.Failed
	}
	for _, stand := range o.Waiting.Items {
		waiting += stand.Apps
	}
	for _, cause := range o.Causes.Items {
		if cause.New || cause.Rising {
			fresh++
		}
	}
	var sentences []string
	say := func(n uint64, more bool, one, several string) {
		switch {
		case more:
			sentences = append(sentences, "Over "+fmt.Sprintf(several, n))
		case n == 1:
			sentences = append(sentences, one)
		case n > 1:
			sentences = append(sentences, fmt.Sprintf(several, n))
		}
	}
	has := func(status string) bool {
		return slices.ContainsFunc(o.Records, func(r history.RecordStatus) bool { return r.Status == status })
	}
	if has(history.RecordStale) {
		sentences = append(sentences, "The record is not current.")
	} else if has(history.RecordPartial) {
		sentences = append(sentences, "Some publishers are not keeping up.")
	}
	switch {
	case ended == 0:
		sentences = append(sentences, "No application ended in this period.")
	case failed == 0:
		sentences = append(sentences, "No application failed in this period.")
	default:
		sentences = append(sentences, fmt.Sprintf("Of the applications that ended, %d of %d failed.", failed, ended))
	}
	say(fresh, false, "A leading cause is new or rising.", "%d leading causes are new or rising.")
	say(uint64(len(o.Nodes.Items)), o.Nodes.Next != nil, "One node is suspect.", "%d nodes are suspect.")
	say(uint64(len(o.Slower.Items)), o.Slower.Next != nil, "One job got slower.", "%d jobs got slower.")
	if slices.ContainsFunc(o.Records, history.RecordStatus.Followed) {
		say(waiting, o.Waiting.Next != nil, "One application is waiting.", "%d applications are waiting.")
	} else {
		say(waiting, o.Waiting.Next != nil, "One application was waiting at the end of the record.", "%d applications were waiting at the end of the record.")
	}
	say(uint64(len(bare.Items)), bare.Next != nil, "One running node has no publisher.", "%d running nodes have no publisher.")
	return strings.Join(sentences, " ")
}
