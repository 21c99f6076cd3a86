package bench

import (
	"iter"
	"slices"
	"strings"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/yarntext"
	"github.com/yarntrail/yarntrail/test/workload"
)

// LifecycleShare is the share of lines that match LifecyclePatterns in the logs of a busy cluster. An idle one has fewer.
const LifecycleShare = 0.3

// LifecyclePatterns are fixed strings that find the lines about the lives of apps, containers and nodes.
var LifecyclePatterns = []string{
	"ransitioned from", "State change from", "Start request for", "Stopping container with", "Exit code from container",
	"Exception from container-launch", "Assigned container", "container preempted", "Accepted application", "Storing attempt:",
	"Updating application", "is done. finalState", "ApplicationSummary:", "Removed node", "beyond",
}

const (
	rm = "org.apache.hadoop.yarn.server.resourcemanager."
	nm = "org.apache.hadoop.yarn.server.nodemanager."

	queueState = "capacity=1.0, absoluteCapacity=1.0, usedResources=<memory:614400, vCores:300>, usedCapacity=0.58, numApps=12, numContainers=300"
)

// About half of these come from loggers that the trackers read, as in real logs, so they cannot be dropped by name.
var rmChatter = []workload.Line{
	{Logger: rm + "RMAuditLogger", Message: "USER=alice\tOPERATION=AM Released Container\tTARGET=SchedulerApp\tRESULT=SUCCESS\tAPPID={app}\tCONTAINERID={id}"},
	{Logger: rm + "scheduler.capacity.ParentQueue", Message: "assignedContainer queue=root usedCapacity=0.58 absoluteUsedCapacity=0.58 used=<memory:614400, vCores:300>"},
	{Logger: rm + "scheduler.capacity.CapacityScheduler", Message: "Allocation proposal accepted"},
	{Logger: rm + "scheduler.capacity.allocator.AbstractContainerAllocator", Message: "assignedContainer container={id} queue=default: " + queueState},
	{Logger: rm + "scheduler.SchedulerNode", Message: "Released container {id} of capacity <memory:2048, vCores:1> on host worker1.example.com:45454, " +
		"which currently has 7 containers, <memory:14336, vCores:7> used and <memory:247808, vCores:57> available, release resources=true"},
	{Logger: rm + "scheduler.capacity.LeafQueue", Message: "completedContainer container={id} queue=default: " + queueState},
	{Logger: "SecurityLogger.org.apache.hadoop.ipc.Server", Message: "Auth successful for {app} (auth:SIMPLE)"},
	{Logger: rm + "scheduler.capacity.ParentQueue", Message: "Re-sorting assigned queue: root.default stats: default: " + queueState},
}

var nmChatter = []workload.Line{
	{Logger: nm + "containermanager.AuxServices", Message: "Got event CONTAINER_INIT for appId {app}"},
	{Logger: nm + "DefaultContainerExecutor", Message: "Deleting absolute path : /data/yarn/local/usercache/alice/appcache/{app}/{id}"},
	{Logger: nm + "containermanager.monitor.ContainersMonitorImpl", Message: "Starting resource-monitoring for {id}"},
	{Logger: nm + "NMAuditLogger", Message: "USER=alice\tOPERATION=Container Finished - Succeeded\tTARGET=ContainerImpl\tRESULT=SUCCESS\tAPPID={app}\tCONTAINERID={id}"},
	{Logger: nm + "containermanager.launcher.ContainerLaunch", Message: "Cleaning up container {id}"},
	{Logger: nm + "containermanager.logaggregation.AppLogAggregatorImpl", Message: "Considering container {id} for log-aggregation"},
	{Logger: nm + "containermanager.localizer.ResourceLocalizationService", Message: "Writing credentials to the nmPrivate file /data/yarn/local/nmPrivate/{id}.tokens"},
	{Logger: nm + "containermanager.monitor.ContainersMonitorImpl", Message: "Memory usage of ProcessTree 20417 for container-id {id}: " +
		"412.6 MB of 2 GB physical memory used; 3.1 GB of 4.2 GB virtual memory used"},
	{Logger: "SecurityLogger.org.apache.hadoop.ipc.Server", Message: "Auth successful for {app} (auth:SIMPLE)"},
}

// Chatter adds the lines that daemons write besides the lifecycle, until that has LifecycleShare of each log.
type Chatter struct {
	logs map[workload.Daemon]*tally
}

type tally struct{ lines, lifecycle, added int }

// NewChatter returns a Chatter for the start of a history.
func NewChatter() *Chatter { return &Chatter{logs: map[workload.Daemon]*tally{}} }

// Among yields lines with the chatter between them.
func (c *Chatter) Among(lines iter.Seq[workload.Line]) iter.Seq[workload.Line] {
	return func(yield func(workload.Line) bool) {
		for line := range lines {
			if !yield(line) {
				return
			}
			for _, extra := range c.after(line) {
				if !yield(extra) {
					return
				}
			}
		}
	}
}

func (c *Chatter) after(line workload.Line) (extras []workload.Line) {
	log := c.logs[line.Daemon]
	if log == nil {
		log = &tally{}
		c.logs[line.Daemon] = log
	}
	log.lines += 1 + strings.Count(line.Message, "\n")
	if slices.ContainsFunc(LifecyclePatterns, func(pattern string) bool { return strings.Contains(line.Message, pattern) }) {
		log.lifecycle++
	}
	id := "container_" + yarntext.WordAfter(line.Message, "container_")
	app, named := events.AppOf(id)
	kinds := nmChatter
	if line.Daemon == workload.RM {
		kinds = rmChatter
	}
	for named && float64(log.lifecycle) > LifecycleShare*float64(log.lines) {
		extra := kinds[log.added%len(kinds)]
		extra.Daemon, extra.Time = line.Daemon, line.Time
		extra.Message = strings.Replace(strings.Replace(extra.Message, "{id}", id, 1), "{app}", app.String(), 1)
		extras = append(extras, extra)
		log.lines++
		log.added++
	}
	return extras
}

// UpTo yields lines until their text has reached a size.
func UpTo(size int, lines iter.Seq[workload.Line]) iter.Seq[workload.Line] {
	const headerBytes = len("2025-01-01 00:00:00,000 INFO : \n")
	return func(yield func(workload.Line) bool) {
		for line := range lines {
			if size -= headerBytes + len(line.Logger) + len(line.Message); !yield(line) || size <= 0 {
				return
			}
		}
	}
}

// Of yields the lines of one daemon.
func Of(daemon workload.Daemon, lines iter.Seq[workload.Line]) iter.Seq[workload.Line] {
	return func(yield func(workload.Line) bool) {
		for line := range lines {
			if line.Daemon == daemon && !yield(line) {
				return
			}
		}
	}
}
