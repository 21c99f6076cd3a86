package api_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/test/stack"
)

const (
	thrown    = "User class threw exception: "
	noRegion  = "java.lang.IllegalStateException: no region"
	noInput   = "java.io.FileNotFoundException: File does not exist: /data/in"
	badNumber = "java.lang.NumberFormatException: For input string: \"x\""
	failedDAG = "Session stats:submittedDAGs=1, successfulDAGs=0, failedDAGs=1, killedDAGs=0"
)

// incidents is ten days, on the last of which one fault is new, one rises and one goes on as ever.
func incidents() (all []run) {
	hour := func(n int) time.Time { return day(10).Add(time.Duration(n) * time.Hour) }
	for n := 1; n <= 9; n++ {
		for i := range 2 {
			all = append(all, run{n: 100 + 10*n + i, at: day(n), name: "steady", said: thrown + badNumber})
		}
	}
	all = append(all,
		run{n: 1, at: day(4), name: "rare", said: thrown + noInput},
		run{n: 2, at: hour(1), name: "steady", said: thrown + badNumber},
		run{n: 3, at: hour(2), name: "steady", said: thrown + badNumber},
		run{n: 4, at: hour(3), name: "steady", said: thrown + badNumber},
		run{n: 5, at: hour(3), name: "steady", said: thrown + badNumber},
		run{n: 6, at: hour(4), name: "Quarterly", user: "bob", status: events.FinalStatusKilled, said: thrown + noRegion},
		run{n: 7, at: hour(4), name: "fine", workers: []worker{{n: 40, from: 10, until: 20, host: "good"}, {n: 1, from: 10, until: 20, host: "good", outcome: events.OutcomeFailed}}},
		run{n: 8, at: hour(4), name: "silent", status: events.FinalStatusFailed},
		run{n: 9, at: hour(4), name: "session", kind: "TEZ", status: events.FinalStatusSucceeded, said: failedDAG},
	)
	for i := range 6 {
		all = append(all, run{n: 10 + i, at: hour(i), name: "report", user: []string{"bob", "ana"}[i%2], queue: []string{"root.etl", "root.bi"}[i/5], said: thrown + noRegion})
	}
	for i := range 5 {
		all = append(all, run{n: 20 + i, at: hour(i), name: "rare", said: thrown + noInput})
	}
	for i, name := range []string{"one", "two", "three"} {
		all = append(all, run{n: 30 + i, at: hour(1), name: name, workers: []worker{
			{n: 1, from: 10, until: 20, host: "bad", outcome: events.OutcomeFailed}, {n: 1, from: 10, until: 20, host: "good", outcome: []events.Outcome{events.OutcomeFailed, "", ""}[i]},
		}})
	}
	return all
}

func waiting(n int, at time.Time, reason events.WaitReason) []events.Event {
	attempt := strings.Replace(app(n), "application", "appattempt", 1) + "_000001"
	return []events.Event{
		events.New(rm, events.AppSubmitted, app(n), "", at, events.App{User: "cy", Queue: "root.etl"}),
		events.New(rm, events.AppAccepted, app(n), "", at, nil),
		events.New(rm, events.AttemptCreated, attempt, "", at, nil),
		events.New(rm, events.WaitStarted, attempt, "", at, events.Wait{Reason: reason}),
	}
}

func TestIncidents(t *testing.T) {
	r := stack.StartReader(t)
	t.Run("an empty store", func(t *testing.T) {
		o := stack.Get[history.Overview](t, r.Client, "/overview")
		assert.Equal(t, "No application ended in this period.", o.Summary)
		assert.Equal(t, 24*time.Hour, o.Until.Sub(o.Since))
		for _, path := range []string{"/causes", "/jobs", "/jobs?slower=true", "/reports/waiting", "/reports/shares", "/reports/capacities", "/reports/chargeback", "/reports/chargeback?by=month"} {
			_, body := r.Fetch(t, path)
			assert.JSONEq(t, `{"items":[],"next":null}`, body, path)
		}
	})

	insert(t, r, incidents()...)
	end := day(10).Add(6 * time.Hour)
	r.Insert(t, slices.Concat(waiting(40, end.Add(-time.Minute), events.WaitQueueFull), waiting(41, end.Add(-time.Hour), events.WaitQueueFull), waiting(42, end, events.WaitQueueAMLimit))...)
	lastDay := between(day(10).Add(-12*time.Hour), day(10).Add(12*time.Hour))
	ended := func(at time.Time) time.Time { return at.Add(110 * time.Second) }
	marks := func(c history.CauseGroup) string {
		return fmt.Sprintf("%d after %d new=%t rising=%t shared=%t", c.Apps, c.EarlierApps, c.New, c.Rising, c.Shared)
	}

	t.Run("causes", func(t *testing.T) {
		causes := stack.All[history.CauseGroup](t, r.Client, "/causes?limit=2&"+lastDay)
		require.Len(t, causes, 4)
		assert.Equal(t, history.CauseGroup{
			Fingerprint: stack.Get[history.App](t, r.Client, "/apps/"+app(10)).CauseFingerprint, Category: new("other"), Text: new(noRegion), Blame: history.BlameUnknown,
			Apps: 6, FirstSeenAt: ended(day(10)), LastSeenAt: ended(day(10).Add(5 * time.Hour)), New: true, Shared: true,
			UserCount: 2, Users: []string{"ana", "bob"}, Clusters: []string{"east"}, Queues: []string{"root.bi", "root.etl"},
			NodeCount: 1, Nodes: []string{"master"}, Examples: apps(15, 14, 13, 12, 11),
		}, causes[0])
		assert.Equal(t, []string{"5 after 1 new=false rising=true shared=false", "4 after 14 new=false rising=false shared=false"}, each(causes[1:3], marks))
		assert.Equal(t, ended(day(4)), causes[1].FirstSeenAt)
		assert.Equal(t, apps(9, 8), causes[3].Examples, "YARN calls the first a success")
		assert.Nil(t, causes[3].Fingerprint)
		assert.Equal(t, "2 after 0 new=false rising=false shared=false", marks(causes[3]))

		for query, want := range map[string][]uint64{
			"": {22, 6, 6, 2}, "user=bob": {3}, "queue=bi": {1}, "cluster=west": nil, "cause_category=missing_input": {6}, "until=2025-03-02": {2},
			"cause_fingerprint=" + *causes[0].Fingerprint: {6},
		} {
			assert.Equal(t, want, each(stack.All[history.CauseGroup](t, r.Client, "/causes?"+query), func(c history.CauseGroup) uint64 { return c.Apps }), query)
		}
		_, text := r.Fetch(t, "/causes?format=csv&"+lastDay)
		assert.Contains(t, text, ",0,true,false,true,2,ana bob,east,root.bi root.etl,1,master,"+app(15)+" "+app(14))
	})

	t.Run("nothing is new in a history that has just begun", func(t *testing.T) {
		insert(t, r, run{n: 1, cluster: "young", at: day(2)}, run{n: 2, cluster: "young", at: day(2).Add(time.Hour), said: thrown + "java.lang.IllegalStateException: young"})
		causes := stack.All[history.CauseGroup](t, r.Client, "/causes?cluster=young&"+between(day(2).Add(time.Minute), day(3)))
		assert.Equal(t, []string{"1 after 0 new=false rising=false shared=false"}, each(causes, marks))
	})

	t.Run("a new fault comes before a chronic one, and a lost app is a failure", func(t *testing.T) {
		var all []run
		for i := range 12 {
			all = append(all, run{n: 1 + i, cluster: "old", at: day(1).Add(time.Duration(6*i) * time.Hour), said: thrown + badNumber})
		}
		insert(t, r, all...)
		source := events.RMSource("old")
		for _, n := range []int{50, 51} {
			r.Insert(t, events.New(source, events.AppSubmitted, app(n), "", day(3), events.App{User: "cy"}), events.New(source, events.AppAccepted, app(n), "", day(3), nil))
		}
		r.Insert(t, events.New(source, events.RMActivated, "rm", "1", day(3).Add(time.Hour), events.Activation{}))
		causes := stack.All[history.CauseGroup](t, r.Client, "/causes?cluster=old&"+between(day(3), day(4)))
		assert.Equal(t, []string{"abandoned 2", "data 4"}, each(causes, func(c history.CauseGroup) string { return fmt.Sprint(*c.Category, " ", c.Apps) }))
		assert.Contains(t, stack.Get[history.Overview](t, r.Client, "/overview?cluster=odl").Summary, "Check its name")
	})

	t.Run("an explanation says that it is one of many", func(t *testing.T) {
		kin := func(n int) []history.Evidence {
			return slices.DeleteFunc(stack.Get[history.Explanation](t, r.Client, "/apps/"+app(n)+"/explanation?cluster=east").Evidence,
				func(e history.Evidence) bool { return e.Kind != history.EvidenceSameCause })
		}
		found := kin(15)
		require.Len(t, found, 1)
		assert.Equal(t, "It is one of 6 applications that failed with this cause within a day of it, and 1 other user met it too.", found[0].Text)
		assert.Equal(t, apps(14, 13, 12), found[0].Related)
		assert.Empty(t, kin(1), "its kin failed six days later")
		assert.Empty(t, kin(8), "it has no cause")
	})

	t.Run("the overview of an import ends with its last app", func(t *testing.T) {
		o := stack.Get[history.Overview](t, r.Client, "/overview?cluster=east")
		assert.Equal(t, "Of the applications that ended, 17 of 22 failed. 2 leading causes are new or rising. One node is suspect. 3 applications were waiting at the end of the record.", o.Summary)
		assert.Equal(t, []time.Time{end.Add(time.Second - 24*time.Hour), end.Add(time.Second)}, []time.Time{o.Since, o.Until})
		assert.Equal(t, []history.RecordStatus{{Cluster: "east", Status: history.RecordImported, LastSeenAt: end}}, o.Records)
		step := day(10).Add(4*time.Hour + time.Second)
		assert.Contains(t, o.Results, history.ResultStep{Since: step, Until: step.Add(30 * time.Minute), Succeeded: 1, Failed: 4, Killed: 1})
		assert.Equal(t, []history.SuspectNode{{Cluster: "east", Host: "bad", Failures: 3, FailedJobs: 3, LastFailureAt: day(10).Add(time.Hour + 20*time.Second)}},
			o.Nodes.Items, "two jobs failed on the good node too, among many")
		want := []history.Standstill{
			{Cluster: "east", Queue: new("root.etl"), Reason: new(events.WaitQueueFull), Apps: 2, Since: end.Add(-time.Hour), AppID: app(41)},
			{Cluster: "east", Queue: new("root.etl"), Reason: new(events.WaitQueueAMLimit), Apps: 1, Since: end, AppID: app(42)},
		}
		assert.Equal(t, want, o.Waiting.Items)
		assert.Equal(t, want, stack.All[history.Standstill](t, r.Client, "/reports/waiting?limit=1"))
		_, text := r.Fetch(t, "/reports/waiting?format=csv")
		assert.Contains(t, text, "cluster,queue,reason,apps,since,app_id\neast,root.etl,queue_full,2,2025-03-10T17:00:00.000Z,"+app(41)+"\n")
		assert.Equal(t, "No application ended in this period.", stack.Get[history.Overview](t, r.Client, "/overview?cluster=young&since=2025-03-05").Summary)
	})

	t.Run("search", func(t *testing.T) {
		for text, want := range map[string]string{
			"BOB": "user bob", "bi": "queue root.bi", "quarter": "0006", "no REGION": "0015 0014 0013 0012 0011 0010", "_0031": "0031",
			"0031_01_000002": "0031", app(31): "0031", "container_1740992400000_0031_01_000002": "0031", "appattempt_1740992400000_0031_000001": "0031",
			"job_1740992400000_0031": "0031", "bad": "host bad", "nowhere": "", "%": "", " ": "", awkward: "",
		} {
			found := stack.Get[history.Findings](t, r.Client, "/search?cluster=east&q="+url.QueryEscape(text))
			got := append(each(found.Names.Items, func(m history.Match) string { return m.Kind + " " + m.Name }),
				each(found.Apps.Items, func(a history.App) string { return a.ID[len(a.ID)-4:] })...)
			assert.Equal(t, want, strings.Join(got, " "), text)
		}
	})

	t.Run("the overview of a cluster that is followed ends now", func(t *testing.T) {
		beat := func(source events.Source, host string, ago time.Duration) events.Event {
			return events.New(source, events.PublisherHeartbeat, host, fmt.Sprint(ago), time.Now().Add(-ago), events.Heartbeat{Log: "log", IntervalMS: 60_000, Active: new(true)})
		}
		for _, c := range []struct {
			beat         events.Event
			status, says string
		}{
			{beat(rm, "rm1", time.Hour), history.RecordStale, "The record is not current. Of the"},
			{beat(rm, "rm1", 0), history.RecordCurrent, "No application ended in this period. 3 applications are waiting."},
			{beat(events.NMSource("east", "bad"), "bad", time.Hour), history.RecordPartial, "Some publishers are not keeping up. No application"},
			{events.New(rm, events.NodeChanged, "bare:8041", "1", time.Now(), events.Node{State: "RUNNING"}), history.RecordPartial, "One running node has no publisher."},
		} {
			r.Insert(t, c.beat)
			o := stack.Get[history.Overview](t, r.Client, "/overview?cluster=east")
			assert.Equal(t, c.status, o.Records[0].Status)
			assert.Contains(t, o.Summary, c.says)
		}
	})
}
