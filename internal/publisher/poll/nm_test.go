package poll

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
)

const (
	containerReply = `{"container":{"state":%q,"exitCode":%d,"diagnostics":%q,"user":"etl","nodeId":"worker1:8041",
		"totalMemoryNeededMB":1024,"totalVCoresNeeded":"2"}}`
	beanReply = `{"beans":[{"PMemUsageMBsNumUsage":%[1]d,"PMemUsageMBsINumUsage":%[2]d,"PMemUsageMBsMaxMBs":900.0,"PMemUsageMBsAvgMBs":450.6,
		"PCpuUsagePercentNumUsage":%[1]d,"PCpuUsagePercentINumUsage":%[2]d,"PCpuUsagePercentMaxPercents":1.4E-45,
		"PCpuUsagePercentAvgPercents":0.0,"ExitCode":-105,"FinishTime":946684803000}]}`
	memoryKill = "Container [pid=7,containerID=" + worker + "] is running beyond the 'PHYSICAL' memory limit. Killing container.\n"
	dump       = "Dump of the process-tree for " + worker + " :\n\t|- PID PPID\n\t|- 7 6 java -Dpassword=secret \n"
)

func TestUsageWaitsForTheBeansCache(t *testing.T) {
	stopped := events.Container{ExitStatus: new(events.ExitKilledByAppMaster), Outcome: events.OutcomeStoppedByAM}
	peaks := stopped
	peaks.PeakMemoryMB, peaks.PeakCPUPercent = new(uint32(900)), new(uint32(0))
	whole := peaks
	whole.MeanMemoryMB, whole.MeanCPUPercent = new(uint32(451)), new(uint32(0))
	for samples, want := range map[[2]int]events.Container{{0, 0}: stopped, {4, 1}: peaks, {4, 4}: whole} {
		synctest.Test(t, func(t *testing.T) {
			d := newDaemon()
			d.set("/jmx", `{"beans":[{"name":"cached while empty"}]}`)
			p := d.startNM(t)
			batch := []events.Event{
				nmLogged(events.ContainerCreated, worker, 0, events.Container{}),
				nmLogged(events.ContainerFinished, worker, 3*time.Second, events.Container{}),
			}
			p.Notice(batch)
			pass(12 * time.Second)
			d.set("/jmx", beanReply, samples[0], samples[1])
			pass(10 * time.Second)
			p.Notice(batch)
			pass(time.Minute)

			require.Equal(t, []events.Container{want}, payloads[events.Container](d.events()))
			assert.Equal(t, epoch.Add(3*time.Second), d.events()[0].Time)
			assert.Equal(t, 1, d.count(workerPath), "one request for a container that is over; a 404 is final, and repeats ask nothing")
			assert.Equal(t, Status{Node: "worker1:8041"}, p.Status())
		})
	}
}

func TestOldLogAsksNothingAndFreshWorkGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDaemon()
		p := d.startNM(t)
		flood := func(count int, at time.Duration) {
			for i := range count {
				id := fmt.Sprintf("container_900000000000_0002_01_%06d", i)
				p.Notice([]events.Event{nmLogged(events.ContainerCreated, id, at, events.Container{})})
			}
		}
		flood(1000, -48*time.Hour)
		pass(time.Second)
		assert.Len(t, d.asked(), 1, "only the node's id")

		flood(2*maxTasks, -time.Minute)
		synctest.Wait()
		assert.LessOrEqual(t, len(p.agenda.tasks), maxTasks)
		before := len(d.asked())
		p.Notice([]events.Event{nmLogged(events.ContainerCreated, worker, 0, events.Container{})})
		pass(time.Second)
		assert.Contains(t, d.asked()[before:before+workers+1], workerPath)
	})
}

func TestAFailedRequestIsReportedAndRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDaemon()
		d.set(workerPath, containerReply, "RUNNING", -1000, "")
		p := d.startNM(t)
		d.failWith(http.StatusServiceUnavailable)
		p.Notice([]events.Event{nmLogged(events.ContainerCreated, worker, 0, events.Container{})})
		pass(2 * time.Second)
		require.ErrorContains(t, p.Status().Err, "HTTP 503")

		d.failWith(0)
		pass(2 * time.Second)
		require.NoError(t, p.Status().Err)
		assert.Equal(t, []events.Container{{Node: "worker1:8041", User: "etl", MemoryMB: new(uint32(1024)), Vcores: new(uint32(2))}},
			payloads[events.Container](d.events()))
	})
}

func TestDiagnosticsHoldNoCommandLine(t *testing.T) {
	const failed, cutOff = "AM Container for x exited with  exitCode: -104", "word=secret \n\nContainer killed on request."
	assert.Equal(t, memoryKill+"Killed.", containerDiagnostics(memoryKill+dump+"Killed.\n", events.Container{}, nil))
	assert.Empty(t, containerDiagnostics(cutOff, events.Container{}, new(events.ExitExceededPhysicalMemory)))
	assert.Equal(t, failed+"\n"+memoryKill+"More.", endDiagnostics(recoveryNote+failed+"\n"+memoryKill+dump+"More."))
	assert.Equal(t, failed, endDiagnostics(failed+"\nFailing this attempt.Diagnostics: "+cutOff))
}

func endedOnNode(t *testing.T, id string, logged events.Container, status int, diagnostics string) (all []events.Event) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		d := newDaemon()
		d.set("/ws/v1/node/containers/"+id, containerReply, "DONE", status, diagnostics)
		all = []events.Event{nmLogged(events.ContainerFinished, id, 0, logged)}
		d.startNM(t).Notice(all)
		pass(time.Second)
		all = slices.Concat(all, d.events())
	})
	return all
}

func TestARecoveredContainerHasNoUsage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDaemon()
		d.set("/jmx", beanReply, 4, 4)
		d.startNM(t).Notice([]events.Event{
			{Type: events.ContainerRecovered, Subject: worker},
			nmLogged(events.ContainerFinished, worker, 0, events.Container{}),
		})
		pass(time.Minute)
		assert.Equal(t, []events.Container{{ExitStatus: new(events.ExitKilledByAppMaster), Outcome: events.OutcomeStoppedByAM}},
			payloads[events.Container](d.events()))
	})
}

func TestUsageArrivesWhateverTheSitesMetricsPeriod(t *testing.T) {
	for _, period := range []time.Duration{time.Second, 10 * time.Second, time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			d := newDaemon()
			d.set("/jmx", `{"beans":[{"name":"cached while empty"}]}`)
			d.startNM(t).Notice([]events.Event{
				nmLogged(events.ContainerCreated, worker, time.Second-period, events.Container{}),
				nmLogged(events.ContainerFinished, worker, 0, events.Container{}),
			})
			pass(time.Second)
			d.set("/jmx", beanReply, 4, 4)
			pass(2 * time.Second) // a site may let the bean go soon after
			got := payloads[events.Container](d.events())
			require.Len(t, got, 1, period)
			assert.Equal(t, new(uint32(900)), got[0].PeakMemoryMB)
		})
	}
}

func TestOnlyWhatTheLogLacksIsAskedAndSent(t *testing.T) {
	placed := events.Container{Node: "worker1:8041", MemoryMB: new(uint32(1024)), Vcores: new(uint32(2))}
	stopped := events.Container{ExitStatus: new(events.ExitKilledByAppMaster), Outcome: events.OutcomeStoppedByAM}
	guessed, exact := stopped, stopped
	guessed.ExitStatusInferred, guessed.OutcomeInferred, exact.User = true, true, "etl"
	used := events.Container{PeakMemoryMB: new(uint32(900)), PeakCPUPercent: new(uint32(0))}
	measured, empty := fmt.Sprintf(beanReply, 4, 1), `{"beans":[{"name":"cached while empty"}]}`
	usedByUser := used
	usedByUser.User = "etl"
	for name, tc := range map[string]struct {
		logged events.Container
		bean   string
		want   []events.Container
	}{
		"the user goes with the usage":  {stopped, measured, []events.Container{usedByUser}},
		"or alone, if there is none":    {stopped, `{"beans":[]}`, []events.Container{{User: "etl"}}},
		"or if that never comes":        {stopped, empty, []events.Container{{User: "etl"}}},
		"an exact status does not wait": {guessed, measured, []events.Container{exact, used}},
	} {
		synctest.Test(t, func(t *testing.T) {
			d := newDaemon()
			d.set(workerPath, containerReply, "DONE", -105, "")
			d.set("/jmx", "%s", empty)
			p := d.startNM(t)
			p.Notice([]events.Event{nmLogged(events.ContainerCreated, worker, 0, placed)})
			pass(time.Second)
			assert.Zero(t, d.count(workerPath), name)
			p.Notice([]events.Event{nmLogged(events.ContainerFinished, worker, time.Second, tc.logged)})
			pass(time.Second)
			d.set("/jmx", "%s", tc.bean)
			pass(time.Minute)
			assert.Equal(t, tc.want, payloads[events.Container](d.events()), name)
		})
	}
}
