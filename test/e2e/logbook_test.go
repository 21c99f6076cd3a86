package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	rmLoggers = "org.apache.hadoop.yarn.server.resourcemanager."
	nmLoggers = "org.apache.hadoop.yarn.server.nodemanager."
	theNode   = "worker.example.com:45454"
)

// logbook writes the logs of an RM and one NM, with 10 ms between lines.
type logbook struct {
	now    time.Time
	rm, nm strings.Builder
}

func newLogbook() *logbook {
	b := &logbook{now: time.Date(2025, 3, 3, 9, 0, 0, 0, time.UTC)}
	b.activate(func() {})
	b.onNM("NodeStatusUpdaterImpl", "Node ID assigned is : %s", theNode)
	return b
}

func appID(app int) string { return fmt.Sprintf("application_1740992400000_%04d", app) }

func attemptID(app, attempt int) string {
	return fmt.Sprintf("appattempt_1740992400000_%04d_%06d", app, attempt)
}

func containerID(app, attempt, number int) string {
	return fmt.Sprintf("container_1740992400000_%04d_%02d_%06d", app, attempt, number)
}

func (b *logbook) write(log *strings.Builder, logger, format string, args ...any) {
	b.pass(10 * time.Millisecond)
	fmt.Fprintf(log, "%s INFO %s: %s\n", b.now.Format("2006-01-02 15:04:05,000"), logger, fmt.Sprintf(format, args...))
}

func (b *logbook) onRM(logger, format string, args ...any) {
	b.write(&b.rm, rmLoggers+logger, format, args...)
}

func (b *logbook) onNM(logger, format string, args ...any) {
	b.write(&b.nm, nmLoggers+logger, format, args...)
}

func (b *logbook) pass(d time.Duration) { b.now = b.now.Add(d) }

// steps calls log for each pair of neighbours in a list of states.
func steps(states string, log func(from, to string)) {
	list := strings.Fields(states)
	for i := range list[1:] {
		log(list[i], list[i+1])
	}
}

func (b *logbook) app(app int, states string) {
	steps(states, func(from, to string) {
		b.onRM("rmapp.RMAppImpl", "%s State change from %s to %s", appID(app), from, to)
	})
}

func (b *logbook) attempt(app, attempt int, states string) {
	steps(states, func(from, to string) {
		b.onRM("rmapp.attempt.RMAppAttemptImpl", "%s State change from %s to %s", attemptID(app, attempt), from, to)
	})
}

func (b *logbook) container(id, states string) {
	steps(states, func(from, to string) {
		b.onRM("rmcontainer.RMContainerImpl", "%s Container Transitioned from %s to %s", id, from, to)
		if to == "ALLOCATED" {
			b.onRM("scheduler.SchedulerNode", "Assigned container %s of capacity <memory:1024, vCores:1> on host %s, which has 1 containers", id, theNode)
		}
	})
}

func (b *logbook) onNode(id, states string) {
	steps(states, func(from, to string) {
		b.onNM("containermanager.container.ContainerImpl", "Container %s transitioned from %s to %s", id, from, to)
	})
}

func (b *logbook) activate(recovery func()) {
	b.onRM("ResourceManager", "Transitioning to active state")
	recovery()
	b.onRM("ResourceManager", "Transitioned to active state")
}

func (b *logbook) submit(app int) {
	b.app(app, "NEW NEW_SAVING SUBMITTED")
	b.onRM("scheduler.capacity.CapacityScheduler", "Accepted application %s from user: ana, in queue: default", appID(app))
	b.app(app, "SUBMITTED ACCEPTED")
	b.attempt(app, 1, "NEW SUBMITTED SCHEDULED")
}

func (b *logbook) run(id string) {
	b.onNode(id, "NEW LOCALIZING SCHEDULED RUNNING")
	b.container(id, "ACQUIRED RUNNING")
}

func (b *logbook) startWorker(id string) {
	b.container(id, "NEW ALLOCATED ACQUIRED")
	b.run(id)
}

func (b *logbook) startAM(app, attempt, number int) {
	id := containerID(app, attempt, number)
	b.container(id, "NEW ALLOCATED ACQUIRED")
	b.onRM("rmapp.attempt.RMAppAttemptImpl",
		"Storing attempt: AppId: %s AttemptId: %s MasterContainer: Container: [ContainerId: %s, NodeId: %s, Resource: <memory:1024, vCores:1>, ]",
		appID(app), attemptID(app, attempt), id, theNode)
	b.attempt(app, attempt, "SCHEDULED ALLOCATED_SAVING ALLOCATED LAUNCHED")
	b.run(id)
	b.attempt(app, attempt, "LAUNCHED RUNNING")
	b.app(app, "ACCEPTED RUNNING")
}

func (b *logbook) exit(id string, code int) {
	if code == 0 {
		b.onNode(id, "RUNNING EXITED_WITH_SUCCESS DONE")
	} else {
		b.onNM("DefaultContainerExecutor", "Exit code from container %s is : %d", id, code)
		b.onNode(id, "RUNNING EXITED_WITH_FAILURE DONE")
	}
	b.container(id, "RUNNING COMPLETED")
}

// kill has the RM end a running container, and the node obey.
func (b *logbook) kill(id string) {
	b.container(id, "RUNNING KILLED")
	b.onNode(id, "RUNNING KILLING")
	b.onNM("DefaultContainerExecutor", "Exit code from container %s is : 143", id)
	b.onNode(id, "KILLING CONTAINER_CLEANEDUP_AFTER_KILL DONE")
}

func (b *logbook) endAttempt(app, attempt int, state string, status int) {
	b.onRM("rmapp.attempt.RMAppAttemptImpl", "Updating application attempt %s with final state: %s, and exit status: %d",
		attemptID(app, attempt), state, status)
	b.attempt(app, attempt, "RUNNING FINAL_SAVING "+state)
	b.onRM("scheduler.capacity.CapacityScheduler", "Application Attempt %s is done. finalState=%s", attemptID(app, attempt), state)
}

func (b *logbook) retry(app, attempt int) {
	b.app(app, "RUNNING ACCEPTED")
	b.attempt(app, attempt, "NEW SUBMITTED SCHEDULED")
}

func (b *logbook) succeed(app, attempt, master int) {
	b.exit(containerID(app, attempt, master), 0)
	b.endAttempt(app, attempt, "FINISHED", -1000)
	b.app(app, "RUNNING FINAL_SAVING FINISHED")
}

// save returns the paths of the two logs.
func (b *logbook) save(t *testing.T) (rm, nm string) {
	t.Helper()
	dir := t.TempDir()
	rm, nm = filepath.Join(dir, "rm.log"), filepath.Join(dir, "nm.log")
	require.NoError(t, os.WriteFile(rm, []byte(b.rm.String()), 0o600))
	require.NoError(t, os.WriteFile(nm, []byte(b.nm.String()), 0o600))
	return rm, nm
}
