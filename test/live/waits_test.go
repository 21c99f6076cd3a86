package live

import "github.com/yarntrail/yarntrail/test/hadoop"

var (
	atAMLimit  = fields{"reason": "queue_am_limit", "am_request_mb": 256, "am_request_vcores": 1, "queue_am_limit_mb": 512, "queue_am_used_mb": 384}
	atAppLimit = fields{"reason": "max_running_apps", "text": containing(`queue "root.serial" has reached the maximum limit`)}
)

func waitOnEmptyCluster(p *play) {
	app := p.submit(hadoop.Job{Name: "wait-empty-cluster"}, "Waits until the first node joins.")
	p.seesWait(app, fields{"reason": "cluster_empty", "am_request_mb": 256, "queue_am_limit_mb": 0, "text": containing("cluster resource is empty")})
	hadoop.StartAll(p.t, p.NMs...)
	for _, nm := range p.NMs {
		p.RMs[0].AwaitLog(p.t, "Added node "+nm.NodeID)
	}
	app.succeeds(app.Register(1))
}

// waitBehind has one app wait until another, which was there first, has ended.
func (p *play) waitBehind(holder, waiter hadoop.Job, sentence string, want fields) {
	first := p.submit(holder, "Keeps `"+waiter.Name+"` waiting.")
	am := first.Register(1)
	second := p.submit(waiter, sentence)
	p.seesWait(second, want)
	first.succeeds(am)
	second.succeeds(second.Register(1))
}

func waitOnQueueAMLimit(p *play) {
	p.waitBehind(
		hadoop.Job{Name: "holds-am-share", Queue: "narrow", MemoryMB: 384},
		hadoop.Job{Name: "wait-am-limit", Queue: "narrow", User: "bob"}, "Waits because its queue's AMs may hold only 512 MB.",
		atAMLimit)
}

func waitOnFullQueue(p *play) {
	holder := p.submit(hadoop.Job{Name: "fills-queue", Queue: "capped"}, "Keeps `wait-queue-full` waiting.")
	am := holder.Register(1)
	worker := am.Run(2048 - 256)
	app := p.submit(hadoop.Job{Name: "wait-queue-full", Queue: "capped", User: "bob"}, "Waits because its queue is at its maximum capacity.")
	p.seesWait(app, fields{
		"reason": "queue_full", "partition_mb": 2 * hadoop.NodeMB, "queue_max_mb": 2048,
		"queue_capacity_percent": 12.5, "queue_used_percent": 12.5, "queue_max_percent": 12.5,
	})
	worker.Exit(0)
	app.succeeds(app.Register(1))
	holder.succeeds(am)
	holder.hasOrdinary(worker, fields{"outcome": "succeeded"})
}

func waitOnFairAppLimit(p *play) {
	p.waitBehind(
		hadoop.Job{Name: "holds-turn", Queue: "serial"},
		hadoop.Job{Name: "wait-app-limit", Queue: "serial"}, "Waits because its queue runs one app at a time.",
		atAppLimit)
}

func waitOnFullFairQueue(p *play) {
	p.waitBehind(
		hadoop.Job{Name: "fills-queue", Queue: "capped", MemoryMB: 896},
		hadoop.Job{Name: "wait-queue-full", Queue: "capped"}, "Waits because its AM would take its queue past 1024 MB.",
		fields{"reason": "queue_full", "am_request_mb": 256, "queue_max_mb": 1024})
}
