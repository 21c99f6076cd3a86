package workload

import (
	"fmt"
	"slices"
	"time"
)

const (
	exitAborted     = -100
	exitPreempted   = -102
	exitOutOfMemory = -104
	exitStopped     = -105
)

type container struct {
	*Generator

	attempt     *attempt
	id, size    string
	memoryMB    int
	node        *node
	allocatedAt time.Duration
	// inRM and onNode are its states. The RM's is empty after its end, and the node's when it is not there.
	inRM, onNode string
	ended        func(status int, diagnostics string)
}

func (t *attempt) allocate(memoryMB int, ended func(status int, diagnostics string)) *container {
	t.allocated++
	c := &container{
		Generator: t.Generator, attempt: t, memoryMB: memoryMB, node: t.pickNode(), allocatedAt: t.now, inRM: "NEW", ended: ended,
		id:   fmt.Sprintf("container_%s_%02d_%06d", t.serial, t.number, t.allocated),
		size: fmt.Sprintf("<memory:%d, vCores:1>", memoryMB),
	}
	c.node.live, t.live = append(c.node.live, c), append(t.live, c)
	c.moveInRM("ALLOCATED")
	c.log(RM, rmPlacement, "Assigned container %s of capacity %s on host %s, which has %d containers", c.id, c.size, c.node.id, len(c.node.live))
	return c
}

func (c *container) moveInRM(state string) {
	c.log(RM, rmContainer, "%s Container Transitioned from %s to %s", c.id, c.inRM, state)
	c.inRM = state
}

func (c *container) moveOnNode(states ...string) {
	for _, state := range states {
		c.log(c.node.daemon, nmContainer, "Container %s transitioned from %s to %s", c.id, c.onNode, state)
		c.onNode = state
	}
}

// then goes on with the container's life, unless something has ended it meanwhile.
func (c *container) then(median time.Duration, do func()) {
	c.after(c.around(median), func() {
		if c.inRM != "" {
			do()
		}
	})
}

func (c *container) launch(running func()) {
	c.log(c.node.daemon, nmManager, "Start request for %s by user %s with resource %s", c.id, c.attempt.id, c.size)
	c.log(c.node.daemon, nmApp, "Adding %s to application %s", c.id, c.attempt.app.id)
	c.onNode = "NEW"
	c.moveOnNode("LOCALIZING")
	c.then(500*time.Millisecond, func() {
		c.moveOnNode("SCHEDULED", "RUNNING")
		c.moveInRM("RUNNING")
		running()
	})
}

// work is the life of a worker.
func (c *container) work() {
	c.then(100*time.Millisecond, func() {
		c.moveInRM("ACQUIRED")
		switch fate := c.random.Float64(); {
		case fate < .03:
			c.then(time.Second, func() { c.end("RELEASED", exitAborted, "") })
		case fate < .032:
			c.then(2*c.config.Lifetime, func() { c.end("EXPIRED", exitAborted, "") })
		default:
			c.launch(func() { c.then(c.config.Lifetime, c.finishWork) })
		}
	})
}

func (c *container) finishWork() {
	switch fate := c.random.Float64(); {
	case fate < .02:
		c.exit(1)
	case fate < .03:
		c.exceedMemory()
	case fate < .05:
		c.preempt("Non-AM")
	case fate < .35:
		c.log(c.node.daemon, nmManager, "Stopping container with container Id: %s", c.id)
		c.end("COMPLETED", exitStopped, "")
	default:
		c.exit(0)
	}
}

func (c *container) exit(code int) {
	diagnostics := ""
	if code == 0 {
		c.moveOnNode("EXITED_WITH_SUCCESS")
	} else {
		c.log(c.node.daemon, nmExecutor, "Exit code from container %s is : %d", c.id, code)
		c.log(c.node.daemon, nmExecutor, "Exception from container-launch with container ID: %s and exit code: %d\nExitCodeException exitCode=%[2]d: \n"+
			"\tat org.apache.hadoop.util.Shell.runCommand(Shell.java:1068)", c.id, code)
		c.moveOnNode("EXITED_WITH_FAILURE")
		diagnostics = fmt.Sprintf("Exception from container-launch.\nContainer id: %s\nExit code: %d\n", c.id, code)
	}
	c.leaveNode()
	c.end("COMPLETED", code, diagnostics)
}

func (c *container) exceedMemory() {
	text := fmt.Sprintf("Container [pid=%d,containerID=%s] is running %dB beyond the 'PHYSICAL' memory limit. "+
		"Current usage: %.1f GB of %d GB physical memory used. Killing container.",
		1000+c.random.IntN(60000), c.id, c.random.IntN(100<<20), float64(c.memoryMB)/1024+.1, c.memoryMB/1024)
	c.log(c.node.daemon, nmMonitor, "%s", text)
	c.end("COMPLETED", exitOutOfMemory, text)
}

func (c *container) preempt(role string) {
	c.log(RM, rmMetrics, "%s container preempted, current appAttemptId=%s, containerId=%s, resource=%s", role, c.attempt.id, c.id, c.size)
	c.end("KILLED", exitPreempted, "Container preempted by scheduler")
}

func (c *container) leaveNode() {
	c.moveOnNode("DONE")
	c.log(c.node.daemon, nmApp, "Removing %s from application %s", c.id, c.attempt.app.id)
	c.onNode = ""
}

// end ends the container in the RM, and kills it on its node if it is still there.
func (c *container) end(state string, status int, diagnostics string) {
	if launched := c.onNode == "RUNNING"; c.onNode != "" {
		c.moveOnNode("KILLING")
		if launched {
			c.log(c.node.daemon, nmExecutor, "Exit code from container %s is : 143", c.id)
		}
		c.moveOnNode("CONTAINER_CLEANEDUP_AFTER_KILL")
		c.leaveNode()
	}
	c.moveInRM(state)
	c.inRM = ""
	c.node.live, c.attempt.live = without(c.node.live, c), without(c.attempt.live, c)
	c.attempt.charge(c.memoryMB, c.now-c.allocatedAt)
	c.after(5*time.Millisecond, func() { c.ended(status, diagnostics) })
}

func without(all []*container, c *container) []*container {
	i := slices.Index(all, c)
	return slices.Delete(all, i, i+1)
}
