package live

import (
	"os/exec"

	"github.com/stretchr/testify/assert"

	"github.com/yarntrail/yarntrail/test/hadoop"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

func upFollows(p *play) {
	up := rig.Start(p.t, exec.Command(rig.Binary(p.t, "yarntrail"), "up", "--data", p.t.TempDir(), "--listen", "127.0.0.1:0",
		"--timezone", "UTC", "--follow", "--rm", p.RMs[0].URL, "--nm", p.NMs[0].URL, p.LogDir()))
	api := stack.Client{URL: up.WaitFor(p.t, `^ready: (http://\S+)$`)[1]}
	sees := func(path string, want fields) {
		eventually(p.t, func(t *assert.CollectT) { want.check(t, path, stack.Get[fields](t, api, path)) })
	}

	app := p.submit(hadoop.Job{Name: "seen-by-up"}, "Starts after `yarntrail up --follow`.")
	am := app.Register(1)
	// Only REST has the name of a running app.
	sees("/apps/"+app.ID, fields{"state": "RUNNING", "name": app.Name})
	worker := am.Run(256)
	worker.Exit(0)
	app.succeeds(am)
	sees("/apps/"+app.ID, app.app)
	sees("/containers/"+worker.ID, fields{"outcome": "succeeded", "node": worker.Node, "seen_by": []string{"rm", "nm"}})
}
