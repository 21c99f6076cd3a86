package live

import (
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/hadoop"
)

// The ways in which apps and containers end on a healthy cluster.

func failedAttempt(am *hadoop.AM, status any, counts bool) fields {
	return fields{"state": "FAILED", "am_container_id": am.Container.ID, "am_exit_status": status, "counts_toward_max_attempts": counts}
}

var (
	failedApp     = fields{"state": "FAILED", "final_status": "FAILED", "complete": true}
	killedApp     = fields{"state": "KILLED", "final_status": "KILLED", "counted_failures": 0, "complete": true}
	killedAttempt = fields{"state": "KILLED", "am_exit_status": nil, "counts_toward_max_attempts": false}
	neverStarted  = fields{"started": false, "started_at": nil, "allocated_at": known, "memory_mb": 512, "seen_by": []string{"rm"}}
)

func success(p *play) {
	app := p.submit(hadoop.Job{Name: "success", Type: "SPARK", Tags: []string{"nightly"}},
		"Succeeds. One worker exits 0, one exits 3, and the AM stops one.")
	am := app.Register(1)
	p.sees(app.path(""), fields{"state": "RUNNING", "name": "success", "type": "SPARK", "tags": []string{"nightly"}, "complete": nil})

	good, bad, stopped := am.Run(512), am.Run(256), am.Run(256)
	good.Hold(40)
	p.sees("/containers/"+good.ID, fields{"started": true, "outcome": nil, "is_am": false, "memory_mb": 512})
	bad.Do("echo 'no such table: orders' >&2")
	bad.Exit(3)
	stopped.Stop()
	stopped.AwaitEnd()
	good.AwaitSample()
	good.Exit(0)
	app.succeeds(am)

	app.app = app.app.with(fields{"counted_failures": 0, "memory_seconds": between(1, 1e6)})
	app.hasOrdinary(good, fields{
		"started": true, "outcome": "succeeded", "exit_status": 0, "user": "alice", "memory_mb": 512, "vcores": 1,
		"peak_memory_mb": between(40, 100), "mean_memory_mb": between(1, 100), "peak_cpu_percent": between(0, 200),
	})
	app.hasOrdinary(bad, fields{"outcome": "failed", "exit_status": 3, "process_exit_code": 3, "diagnostics": containing("no such table")})
	app.hasOrdinary(stopped, fields{"outcome": "stopped_by_am", "exit_status": -105})
}

func failureReported(p *play) {
	app := p.submit(hadoop.Job{Name: "failure-reported", User: "bob"}, "Its AM reports a failure, so it is FINISHED with the final status FAILED.")
	app.Register(1).Finish("FAILED", "3 tasks failed")
	app.isJudged("app_failed", "unknown")
	app.ends(fields{"state": "FINISHED", "final_status": "FAILED", "diagnostics": "3 tasks failed", "counted_failures": 0, "complete": true},
		fields{"state": "FINISHED", "counts_toward_max_attempts": false})
}

func amCrashAndRetry(p *play) {
	app := p.submit(hadoop.Job{Name: "am-crash-retry"}, "The first AM exits 13 and leaves a worker behind. The second succeeds.")
	first := app.Register(1)
	leftOver := first.Run(256)
	first.Container.Exit(13)
	second := app.AwaitAM(2)
	p.sees(app.path(""), fields{"state": "ACCEPTED", "started_at": known, "counted_failures": 1})
	second.Register()
	leftOver.AwaitDone()
	app.succeeds(second, failedAttempt(first, 13, true).with(fields{"diagnostics": containing("exitCode: 13")}))
	app.app = app.app.with(fields{"counted_failures": 1, "max_attempts": 2})
	app.has(first.Container, fields{"is_am": true, "outcome": "failed", "exit_status": 13})
	app.has(leftOver, fields{"started": true, "outcome": "attempt_ended", "exit_status": -100, "ended_from": known})
}

func amCrashesTwice(p *play) {
	app := p.submit(hadoop.Job{Name: "am-crashes-twice"}, "Both AMs exit 1 before they register, so it fails.")
	first := app.AwaitAM(1)
	first.Container.Exit(1)
	second := app.AwaitAM(2)
	second.Container.Exit(1)
	app.AwaitState("FAILED")
	app.isJudged("am_exited", "unknown")
	app.ends(failedApp.with(fields{"counted_failures": 2, "max_attempts": 2, "started_at": nil, "diagnostics": containing("failed 2 times")}),
		failedAttempt(first, 1, true), failedAttempt(second, 1, true))
}

func amTimeout(p *play) {
	app := p.submit(hadoop.Job{Name: "am-timeout", MaxAttempts: 1}, "Its AM falls silent. That counts, though the AM's container ends with -100.")
	am := app.Register(1)
	am.Hang()
	app.AwaitState("FAILED")
	am.Container.AwaitDone()
	app.isJudged("am_timed_out", "application")
	app.ends(failedApp.with(fields{"counted_failures": 1}), failedAttempt(am, nil, true).with(fields{"timed_out": true}))
	app.has(am.Container, fields{"is_am": true, "started": true, "outcome": "attempt_ended", "exit_status": -100})
}

func releasedBeforeStart(p *play) {
	app := p.submit(hadoop.Job{Name: "released"}, "Gives one container back before it starts, and one while it runs.")
	am := app.Register(1)
	unused, running := am.Acquire(512), am.Run(256)
	unused.Release()
	running.Release()
	running.AwaitDone()
	app.succeeds(am)
	app.has(unused, neverStarted.with(fields{"outcome": "released", "exit_status": -100, "ended_from": "ACQUIRED"}))
	app.has(running, fields{"started": true, "outcome": "released", "exit_status": -100, "seen_by": []string{"rm", "nm"}})
}

func manyContainers(p *play) {
	const rounds, each = 10, 11
	app := p.submit(hadoop.Job{Name: "many-containers"}, "Takes 110 containers, and gives them back without starting them.")
	am := app.Register(1)
	for range rounds {
		for range each {
			am.Ask(128)
		}
		for range each {
			unused := am.Take()
			unused.Release()
			app.has(unused, neverStarted.with(fields{"outcome": "released", "memory_mb": 128}))
		}
	}
	app.succeeds(am)
}

// allocateUnfetched has the RM allocate a container of 512 MB that the AM never hears of.
func (p *play) allocateUnfetched(am *hadoop.AM) *hadoop.Container {
	am.AskAndHang(512)
	attempt := strings.TrimPrefix(am.App.ID, "application") + "_01_"
	match := p.RMs[0].AwaitLog(p.t, `Assigned container (container`+attempt+`\d+) of capacity <memory:512, vCores:1> on host (\S+),`)
	return &hadoop.Container{ID: match[1], Node: match[2]}
}

func killedWhileAllocated(p *play) {
	app := p.submit(hadoop.Job{Name: "killed-while-allocated"}, "Is killed while the RM holds a container that its AM has not fetched.")
	am := app.Register(1)
	unfetched := p.allocateUnfetched(am)
	app.Kill()
	am.Container.AwaitDone()
	app.isJudged("killed", "user")
	app.ends(killedApp, killedAttempt)
	app.has(unfetched, neverStarted.with(fields{"outcome": "attempt_ended", "exit_status": -100, "ended_from": "ALLOCATED"}))
}

func expired(p *play) {
	app := p.submit(hadoop.Job{Name: "expired"}, "Holds a container without starting it, until it expires.")
	am := app.Register(1)
	unused := am.Acquire(512)
	p.RMs[0].AwaitLog(p.t, unused.ID+" Container Transitioned from ACQUIRED to EXPIRED")
	app.succeeds(am)
	app.has(unused, neverStarted.with(fields{"outcome": "expired", "exit_status": -100, "ended_from": "ACQUIRED"}))
}

func memoryKill(p *play) {
	app := p.submit(hadoop.Job{Name: "out-of-memory", MemoryMB: 128, MaxAttempts: 1}, "A worker and then the AM are killed for using too much memory.")
	am := app.Register(1)
	worker := am.Run(128)
	for _, c := range []*hadoop.Container{worker, am.Container} {
		c.Hold(150)
		c.AwaitEnd()
	}
	app.AwaitState("FAILED")
	app.isJudged("am_out_of_memory", "application")
	app.ends(failedApp.with(fields{"counted_failures": 1}), failedAttempt(am, -104, true))
	killed := fields{"outcome": "out_of_memory", "exit_status": -104, "memory_mb": 128, "diagnostics": containing("'PHYSICAL' memory limit")}
	app.hasOrdinary(worker, killed)
	app.has(am.Container, killed.with(fields{"is_am": true}))
}

func failedLocalization(p *play) {
	unfetchable := fields{"started": false, "outcome": "localization_failed", "exit_status": nil, "diagnostics": containing("missing.jar")}
	app := p.submit(hadoop.Job{Name: "worker-file-missing"}, "A worker needs a file that does not exist.")
	am := app.Register(1)
	worker := am.Acquire(256)
	worker.StartWithMissingFile()
	worker.AwaitEnd()
	app.succeeds(am)
	app.hasOrdinary(worker, unfetchable)

	app = p.submit(hadoop.Job{Name: "am-file-missing", MissingFile: true, MaxAttempts: 1}, "Its AM needs a file that does not exist.")
	app.AwaitState("FAILED")
	id := p.RMs[0].AwaitLog(p.t, app.AttemptID(1)+` MasterContainer: Container: \[ContainerId: (\w+)`)[1]
	app.isJudged("localization_failed", "user")
	app.ends(failedApp.with(fields{"counted_failures": 1, "diagnostics": containing("missing.jar")}),
		fields{"state": "FAILED", "am_container_id": id, "am_exit_status": nil, "counts_toward_max_attempts": true})
	app.containers[id] = unfetchable.with(fields{"is_am": true})
}

func killedByUser(p *play) {
	app := p.submit(hadoop.Job{Name: "killed", User: "bob"}, "Its user kills it while a worker runs.")
	am := app.Register(1)
	worker := am.Run(256)
	app.Kill()
	worker.AwaitDone()
	am.Container.AwaitDone()
	app.isJudged("killed", "user")
	app.ends(killedApp.with(fields{"diagnostics": containing("killed by user bob")}), killedAttempt)
	ended := fields{"started": true, "outcome": "attempt_ended", "exit_status": -100, "nm_exit_status": known}
	app.has(worker, ended)
	app.has(am.Container, ended.with(fields{"is_am": true}))
}

func rejected(p *play) {
	app := p.submit(hadoop.Job{Name: "rejected", Queue: "nowhere"}, "Names a queue that does not exist, and gets no attempt.")
	app.AwaitState("FAILED")
	app.isJudged("rejected", "user")
	app.ends(failedApp.with(fields{"counted_failures": 0, "diagnostics": containing("unknown queue: nowhere")}))
}

func unmanagedAM(p *play) {
	app := p.submit(hadoop.Job{Name: "unmanaged", Unmanaged: true}, "Its AM runs outside YARN, so its container `_000001` is a worker.")
	am := app.Register(1)
	worker := am.Run(256)
	require.Regexp(p.t, "_000001$", worker.ID)
	worker.Exit(0)
	app.succeeds(am)
	app.attempts[0]["unmanaged"] = true
	app.hasOrdinary(worker, fields{"outcome": "succeeded"})
}

func resized(p *play) {
	app := p.submit(hadoop.Job{Name: "resized"}, "One worker grows and one shrinks.")
	am := app.Register(1)
	grown, shrunk := am.Run(512), am.Run(1024)
	for worker, size := range map[*hadoop.Container]int{grown: 1536, shrunk: 256} {
		p.RMs[0].AwaitLog(p.t, worker.ID+" Container Transitioned from ACQUIRED to RUNNING")
		worker.Resize(size)
		p.mutex.Lock()
		p.resized[worker.ID] = uint32(size)
		p.mutex.Unlock()
		p.sees("/containers/"+worker.ID, fields{"memory_mb": size, "outcome": nil})
		app.has(worker, fields{"memory_mb": size, "outcome": "succeeded"})
	}
	// The stand-in is the app's last allocation. Its number varies, because the scheduler can skip some.
	p.standIn = p.RMs[0].AwaitLog(p.t, `(?s).*(container`+strings.TrimPrefix(am.App.ID, "application")+`_01_\d+) Container Transitioned from NEW to ALLOCATED`)[1]
	require.NotContains(p.t, []string{grown.ID, shrunk.ID}, p.standIn)
	grown.Exit(0)
	shrunk.Exit(0)
	app.succeeds(am)
}

func relaunched(p *play) {
	app := p.submit(hadoop.Job{Name: "relaunched"}, "A worker's process fails twice, and its node starts it again each time.")
	am := app.Register(1)
	worker := am.Acquire(256)
	worker.Retries = 2
	worker.Start()
	worker.Crash(3)
	worker.Crash(4)
	p.sees("/containers/"+worker.ID, fields{"relaunches": 2, "outcome": nil})
	worker.Exit(0)
	app.succeeds(am)
	app.hasOrdinary(worker, fields{"relaunches": 2, "outcome": "succeeded", "exit_status": 0, "process_exit_code": 0})
}
