package api_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

func TestPublishersAndCompleteness(t *testing.T) {
	rig.Slow(t)
	r := stack.StartReader(t)

	t.Run("nodes name the status of their publisher", func(t *testing.T) {
		beat := func(host string, age time.Duration, data events.Heartbeat) events.Event {
			data.Log, data.IntervalMS = "nm.log", 60_000
			return events.New(events.NMSource("east", host), events.PublisherHeartbeat, host, age.String(), time.Now().Add(-age), data)
		}
		for _, node := range []string{"a:1", "a:2", "b:1", "c:1", "d:1"} {
			r.Insert(t, events.New(rm, events.NodeChanged, node, "", minute(0), events.Node{State: "RUNNING"}))
		}
		r.Insert(t, beat("a", 0, events.Heartbeat{Node: "a:1", LagBytes: new(uint64(7))}))
		r.Insert(t, beat("a", time.Hour, events.Heartbeat{Node: "a:1"}), beat("b", time.Hour, events.Heartbeat{}),
			beat("c", 0, events.Heartbeat{Stopping: true}))

		var unrecorded []string
		for _, node := range stack.All[history.Node](t, r.Client, "/nodes?publisher=none,silent,stopped") {
			unrecorded = append(unrecorded, fmt.Sprint(node.ID, " ", node.Publisher))
		}
		assert.Equal(t, []string{"a:2 none", "b:1 silent", "c:1 stopped", "d:1 none"}, unrecorded)
		assert.Len(t, stack.All[history.Publisher](t, r.Client, "/publishers?limit=1"), 3)
		live := stack.All[history.Publisher](t, r.Client, "/publishers?status=live")
		require.Len(t, live, 1)
		assert.Equal(t, new(uint64(7)), live[0].LagBytes)

		var kept uint64
		require.NoError(t, r.SQL.QueryRow(t.Context(), "SELECT count() FROM events WHERE type LIKE '%heartbeat%'").Scan(&kept))
		assert.Zero(t, kept, "heartbeats are not history")
	})

	t.Run("gaps are found by the period they touch", func(t *testing.T) {
		r.Insert(t, events.New(rm, events.GapFound, "a", "", minute(30), events.Gap{Kind: events.GapLogLost, Since: minute(5), Until: minute(9)}))
		assert.Len(t, stack.All[history.Gap](t, r.Client, "/gaps?since=2025-03-03T09:06:00Z&until=2025-03-03T09:07:00Z"), 1)
		assert.Empty(t, stack.All[history.Gap](t, r.Client, "/gaps?since=2025-03-03T09:10:00Z"))
	})

	t.Run("an app is complete once every allocation has its end", func(t *testing.T) {
		const attempt = "appattempt_1740992400000_0001_000001"
		nm := events.NMSource("east", "a")
		completeAfter := func(batch ...events.Event) *bool {
			r.Insert(t, batch...)
			return stack.Get[history.App](t, r.Client, "/apps/"+app(1)).Complete
		}
		assert.Nil(t, completeAfter(
			events.New(rm, events.AttemptCreated, attempt, "term", minute(1), nil),
			events.New(nm, events.ContainerFinished, container(1), "", minute(2), nil),
			events.New(rm, events.AppFinished, app(1), "", minute(3), events.App{State: events.StateFinished})))
		assert.Equal(t, new(false), completeAfter(
			events.New(rm, events.AttemptTallied, attempt, "term", minute(3), events.Attempt{AllocatedContainers: new(uint32(2))})))
		assert.Nil(t, completeAfter(events.New(nm, events.ContainerCreated, container(2), "", minute(2), nil)))
		assert.Equal(t, new(true), completeAfter(events.New(nm, events.ContainerFinished, container(2), "", minute(2), nil)))
	})
}
