package live

import (
	"context"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/hadoop"
	"github.com/yarntrail/yarntrail/test/stack"
)

// orphaned is a container that an RM allocated, and no node had when that RM stopped.
var orphaned = fields{"started": false, "outcome": "unknown", "exit_status": nil, "allocated_at": known, "seen_by": []string{"rm"}}

// runSeenBy runs a worker and waits until an RM has heard that from the node.
func (p *play) runSeenBy(rm *hadoop.Daemon, am *hadoop.AM) *hadoop.Container {
	worker := am.Run(256)
	rm.AwaitLog(p.t, worker.ID+" Container Transitioned from ACQUIRED to RUNNING")
	return worker
}

// crash kills a ResourceManager once the judge has heard of its newest container.
func (p *play) crash(rm *hadoop.Daemon, newest *hadoop.Container) {
	p.Timeline.Await(p.t, newest.ID)
	rm.Kill()
}

func rmRestartWithoutRecovery(p *play) {
	rm := p.RMs[0]
	app := p.submit(hadoop.Job{Name: "abandoned"},
		"Runs when the RM crashes, and the next RM does not know it. One of its containers was allocated and never started.")
	am := app.Register(1)
	worker, unstarted := p.runSeenBy(rm, am), am.Acquire(512)
	p.sees(app.path(""), fields{"state": "RUNNING", "name": app.Name})
	p.crash(rm, unstarted)
	hadoop.StartAll(p.t, rm)
	worker.AwaitDone()
	am.Container.AwaitDone()
	app.isJudged("abandoned", "platform")
	app.ends(fields{"state": "ABANDONED", "finished_at": nil, "abandoned_at": known, "final_status": nil},
		fields{"state": "ABANDONED", "counts_toward_max_attempts": false})
	app.has(unstarted, orphaned.with(fields{"memory_mb": 512}))
	app.has(worker, fields{"started": true, "outcome": "killed"})
	app.has(am.Container, fields{"is_am": true, "outcome": "killed"})

	next := p.submit(hadoop.Job{Name: "after-restart"}, "Succeeds under the new RM.")
	next.succeeds(next.Register(1))
}

func rmRestartWithRecovery(p *play) {
	rm := p.RMs[0]
	app := p.submit(hadoop.Job{Name: "recovered", Queue: "serial"}, "Lives through a crash of the RM.")
	am := app.Register(1)
	waiter := p.submit(hadoop.Job{Name: "waits-through-restart", Queue: "serial"}, "Waits for its turn under both RMs.")
	p.seesWait(waiter, atAppLimit)
	before, unstarted := p.runSeenBy(rm, am), am.Acquire(512)
	p.crash(rm, unstarted)
	p.sees("/containers/"+unstarted.ID+"?cluster="+followed, fields{"allocated_at": known, "outcome": nil, "started": nil, "ended_from": nil})
	hadoop.StartAll(p.t, rm)
	p.seesWait(waiter, atAppLimit)
	after := am.Run(256)
	require.Regexp(p.t, `^container_e01_.*_000001$`, after.ID)
	p.sees(app.path(""), fields{"state": "RUNNING"})
	before.Exit(0)
	after.Exit(0)
	app.succeeds(am)
	waiter.succeeds(waiter.Register(1))
	// The Fair Scheduler does not log where it allocates.
	app.containers[unstarted.ID] = orphaned.with(fields{"is_am": false})
	app.has(before, fields{"started": true, "outcome": "succeeded"})
	app.hasOrdinary(after, fields{"outcome": "succeeded"})
}

// forbidAbandoned polls until stop is called, and fails on the first app that reads as abandoned.
func (p *play) forbidAbandoned() (stop func()) {
	ctx, cancel := context.WithCancel(p.t.Context())
	var polling sync.WaitGroup
	polling.Go(func() {
		for ctx.Err() == nil && assert.Empty(p.t, stack.All[fields](p.t, p.history.Client, "/apps?state=ABANDONED&cluster="+followed)) {
			time.Sleep(200 * time.Millisecond)
		}
	})
	return func() { cancel(); polling.Wait() }
}

func failoverAndBack(p *play) {
	defer p.forbidAbandoned()()
	rm1, rm2 := p.RMs[0], p.RMs[1]
	holder := p.submit(hadoop.Job{Name: "holds-am-share", Queue: "narrow", MemoryMB: 384}, "Keeps `waits-through-both` waiting.")
	holderAM := holder.Register(1)
	waiter := p.submit(hadoop.Job{Name: "waits-through-both", Queue: "narrow", User: "bob"}, "Waits through the failover and the fail-back.")
	p.seesWait(waiter, atAMLimit)
	p.awaitActive(p.t, rm1)
	early := p.submit(hadoop.Job{Name: "ends-before-failover"}, "Ends under the first RM.")
	early.succeeds(early.Register(1))
	long := p.submit(hadoop.Job{Name: "spans-both"}, "Lives through the failover and the fail-back.")
	short := p.submit(hadoop.Job{Name: "ends-on-second"}, "Starts under the first RM and ends under the second.")
	longAM, shortAM := long.Register(1), short.Register(1)
	p.sees(long.path(""), fields{"name": long.Name})
	workers := []*hadoop.Container{p.runSeenBy(rm1, longAM)}
	unstarted := longAM.Acquire(512)
	p.Timeline.Await(p.t, unstarted.ID)

	// Hadoop logs each request since 3.4. The publisher may ask a standby only whether it is one.
	polled := regexp.MustCompile(`"GET /ws/v1/cluster/apps.*"Go-http-client`)
	require.True(p.t, polled.MatchString(rm1.LogText()), "the active RM was not asked about apps")
	require.Empty(p.t, polled.FindString(rm2.LogText()))

	p.awaitCharge(early)
	p.Activate(p.t, rm2)
	workers = append(workers, p.runSeenBy(rm2, longAM))
	p.sees(long.path(""), fields{"state": "RUNNING"})
	p.seesWait(waiter, atAMLimit)
	p.awaitActive(p.t, rm2)
	short.succeeds(shortAM)
	late := p.submit(hadoop.Job{Name: "starts-on-second"}, "Starts under the second RM and ends under the first.")
	lateAM := late.Register(1)
	p.sees(late.path(""), fields{"state": "RUNNING", "name": late.Name})

	p.awaitCharge(short)
	p.crash(rm2, lateAM.Container)
	p.Activate(p.t, rm1)
	workers = append(workers, p.runSeenBy(rm1, longAM))
	p.sees(long.path(""), fields{"state": "RUNNING"})
	p.sees(late.path(""), fields{"state": "RUNNING"})
	p.seesWait(waiter, atAMLimit)
	p.awaitActive(p.t, rm1)
	holder.succeeds(holderAM)
	waiter.succeeds(waiter.Register(1))
	for _, worker := range workers {
		worker.Exit(0)
		long.has(worker, fields{"started": true, "outcome": "succeeded"})
	}
	long.has(unstarted, orphaned.with(fields{"memory_mb": 512}))
	long.succeeds(longAM)
	late.succeeds(lateAM)
	// A recovered app is ACCEPTED again, and the scheduler logs this reason until the node has found the new RM.
	for _, recovered := range []*story{holder, waiter, long, short, late} {
		recovered.mayWait = []string{"cluster_empty"}
	}

	// What a crashed RM allocated is counted once its log shows that it is over.
	p.sees(long.path(""), fields{"state": "FINISHED", "complete": nil})
	hadoop.StartAll(p.t, rm2)
}

func nmRestart(p *play) {
	nm := p.NMs[0]
	app := p.submit(hadoop.Job{Name: "nm-restart"}, "Lives through a crash of its node's NodeManager.")
	am := app.Register(1)
	survivor, meanwhile := am.Run(256), am.Run(256)
	nm.Kill()
	meanwhile.Do("exit 7")
	hadoop.StartAll(p.t, nm)
	meanwhile.AwaitDone()
	nm.AwaitLog(p.t, fmt.Sprintf(`(?s)Recovering %s in state LAUNCHED.*%[1]s transitioned from SCHEDULED to RUNNING`, survivor.ID))
	survivor.AwaitSample()
	survivor.Exit(0)
	survivor.AwaitMetricsGone()
	app.succeeds(am)
	app.hasOrdinary(survivor, fields{"started": true, "outcome": "succeeded", "exit_status": 0, "peak_memory_mb": nil, "mean_cpu_percent": nil})
	app.hasOrdinary(meanwhile, fields{"started": true, "outcome": "failed", "exit_status": 7})
}
