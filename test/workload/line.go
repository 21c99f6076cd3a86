package workload

import (
	"fmt"
	"time"
)

const (
	rmPackage = "org.apache.hadoop.yarn.server.resourcemanager."
	nmPackage = "org.apache.hadoop.yarn.server.nodemanager."

	rmMain      = rmPackage + "ResourceManager"
	rmTracker   = rmPackage + "ResourceTrackerService"
	rmSummary   = rmPackage + "RMAppManager$ApplicationSummary"
	rmNode      = rmPackage + "rmnode.RMNodeImpl"
	rmApp       = rmPackage + "rmapp.RMAppImpl"
	rmAttempt   = rmPackage + "rmapp.attempt.RMAppAttemptImpl"
	rmMetrics   = rmPackage + "rmapp.attempt.RMAppAttemptMetrics"
	rmContainer = rmPackage + "rmcontainer.RMContainerImpl"
	rmScheduler = rmPackage + "scheduler.capacity.CapacityScheduler"
	rmQueue     = rmPackage + "scheduler.capacity.LeafQueue"
	rmPlacement = rmPackage + "scheduler.common.fica.FiCaSchedulerNode"

	nmMain      = nmPackage + "NodeManager"
	nmUpdater   = nmPackage + "NodeStatusUpdaterImpl"
	nmExecutor  = nmPackage + "DefaultContainerExecutor"
	nmManager   = nmPackage + "containermanager.ContainerManagerImpl"
	nmApp       = nmPackage + "containermanager.application.ApplicationImpl"
	nmContainer = nmPackage + "containermanager.container.ContainerImpl"
	nmMonitor   = nmPackage + "containermanager.monitor.ContainersMonitorImpl"
)

// Daemon is RM, or the NodeManager of a node from 1 to Config.Nodes.
type Daemon int

// RM is the ResourceManager.
const RM Daemon = 0

// Host is the name of the daemon's machine.
func (d Daemon) Host() string {
	if d == RM {
		return "rm1.example.com"
	}
	return fmt.Sprintf("worker%d.example.com", d)
}

// LogName is the stock name of the daemon's log.
func (d Daemon) LogName() string {
	if d == RM {
		return "hadoop-yarn-resourcemanager-" + d.Host() + ".log"
	}
	return "hadoop-yarn-nodemanager-" + d.Host() + ".log"
}

// Line is one record of a log. Its message may span lines.
type Line struct {
	Daemon          Daemon
	Time            time.Time
	Logger, Message string
}

func (l Line) level() string {
	if l.Logger == nmExecutor || l.Logger == nmMonitor {
		return "WARN"
	}
	return "INFO"
}

// Append adds the record to text in Hadoop's stock layout, with its time in UTC.
func (l Line) Append(text []byte) []byte {
	text = l.Time.AppendFormat(text, "2006-01-02 15:04:05,000 ")
	for _, part := range [...]string{l.level(), " ", l.Logger, ": ", l.Message, "\n"} {
		text = append(text, part...)
	}
	return text
}
