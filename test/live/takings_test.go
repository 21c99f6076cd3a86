package live

import (
	"slices"

	"github.com/yarntrail/yarntrail/test/hadoop"
)

// The ways in which the platform takes containers away. Each needs the whole cluster.

var preempted = fields{"started": true, "outcome": "preempted", "exit_status": -102, "nm_outcome": "killed"}

func (p *play) otherNM(nm *hadoop.Daemon) *hadoop.Daemon { return p.NMs[1-slices.Index(p.NMs, nm)] }

// displace has an AM claim memory on a node that another queue has borrowed whole, and give it back.
func (p *play) displace(victim *hadoop.Container, by *hadoop.AM, memoryMB int) {
	by.AskOn(victim.NM(), memoryMB)
	claimed := by.Take()
	victim.AwaitDone()
	claimed.Release()
}

func workerPreempted(p *play) {
	app := p.submit(hadoop.Job{Name: "worker-preempted", Queue: "spare"}, "Borrows a whole node, and loses that worker to preemption.")
	am := app.Register(1)
	worker := am.Run(hadoop.NodeMB)
	owner := p.submit(hadoop.Job{Name: "preempts-worker", User: "bob"}, "Claims the node of `worker-preempted`, and gives it back unused.")
	ownerAM := owner.Register(1)
	p.displace(worker, ownerAM, hadoop.NodeMB)
	owner.succeeds(ownerAM)
	app.succeeds(am)
	app.has(worker, preempted.with(fields{"memory_mb": hadoop.NodeMB, "nm_exit_status": -106}))
}

func amPreempted(p *play) {
	owner := p.submit(hadoop.Job{Name: "preempts-am", User: "bob", MemoryMB: hadoop.NodeMB}, "Claims the node of `am-preempted` twice.")
	ownerAM := owner.Register(1)
	app := p.submit(hadoop.Job{Name: "am-preempted", Queue: "spare", MemoryMB: hadoop.NodeMB, MaxAttempts: 2},
		"May fail twice, and has two AMs preempted. They do not count, so a third runs and succeeds.")
	var attempts []fields
	for number := 1; number <= 2; number++ {
		am := app.Register(number)
		p.displace(am.Container, ownerAM, 2048)
		attempts = append(attempts, failedAttempt(am, -102, false))
		app.has(am.Container, preempted.with(fields{"is_am": true}))
	}
	app.succeeds(app.Register(3), attempts...)
	app.app = app.app.with(fields{"counted_failures": 0, "max_attempts": 2})
	owner.succeeds(ownerAM)
}

func nodeLost(p *play) {
	app := p.submit(hadoop.Job{Name: "node-lost"}, "Loses the node of its AM and of a worker. That does not count, and the second attempt succeeds.")
	first := app.Register(1)
	doomed := first.Container.NM()
	first.AskOn(doomed, 256)
	worker := first.Take()
	worker.Start()
	first.AskOn(p.otherNM(doomed), 256)
	elsewhere := first.Take()
	elsewhere.Start()
	p.RMs[0].AwaitLog(p.t, worker.ID+" Container Transitioned from ACQUIRED to RUNNING")

	doomed.Kill()
	second := app.Register(2)
	elsewhere.AwaitDone()
	app.succeeds(second, failedAttempt(first, -100, false))
	app.app["counted_failures"] = 0
	lost := fields{"started": true, "outcome": "node_lost", "exit_status": -100, "nm_outcome": nil}
	app.has(first.Container, lost.with(fields{"is_am": true}))
	app.has(worker, lost)
	app.has(elsewhere, fields{"outcome": "attempt_ended"})
}
