package live

import (
	"os"
	"path/filepath"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/test/hadoop"
	"github.com/yarntrail/yarntrail/test/stack"
)

// These scenarios follow a part of the same cluster under another name.

func publisherStartsLate(p *play) {
	ended := p.submit(hadoop.Job{Name: "ends-before-publisher"}, "Ends before a publisher starts.")
	ended.succeeds(ended.Register(1))
	ended.AwaitState("FINISHED")
	running := p.submit(hadoop.Job{Name: "runs-before-publisher"}, "Runs when a publisher starts.")
	am := running.Register(1)
	running.AwaitState("RUNNING")

	empty := filepath.Join(p.t.TempDir(), filepath.Base(p.RMs[0].Log))
	require.NoError(p.t, os.WriteFile(empty, nil, 0o600))
	p.publish(p.t, "late", "rm", empty, p.RMs[0].URL)
	p.sees("/apps/"+ended.ID+"?cluster=late",
		fields{"name": ended.Name, "state": "FINISHED", "final_status": "SUCCEEDED", "finished_at": known, "attempts": 1, "complete": nil})
	p.sees("/apps/"+running.ID+"?cluster=late", fields{"name": running.Name, "state": "RUNNING", "started_at": nil, "attempts": 1})
	p.sees("/containers/"+am.Container.ID+"?cluster=late", fields{"is_am": true, "node": am.Container.Node, "outcome": nil})
	running.succeeds(am)
}

func nodeWithoutPublisher(p *play) {
	p.publish(p.t, "rm-alone", "rm", p.RMs[0].Log, p.RMs[0].URL)
	app := p.submit(hadoop.Job{Name: "worker-unseen"}, "Runs a worker on a node that has no publisher.")
	am := app.Register(1)
	am.Run(256).Exit(0)
	app.succeeds(am)
	p.sees("/apps/"+app.ID+"?cluster=rm-alone", fields{"state": "FINISHED", "complete": false})
	eventually(p.t, func(t *assert.CollectT) {
		nodes := stack.All[history.Node](t, p.history.Client, "/nodes?cluster=rm-alone")
		require.Len(t, nodes, 1)
		assert.Equal(t, p.NMs[0].NodeID, nodes[0].ID)
		assert.Equal(t, history.NoPublisher, nodes[0].Publisher)
	})
}
