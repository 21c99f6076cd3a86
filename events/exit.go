package events

// ExitStatus is YARN's verdict on a container: one of the constants, or the process's exit code.
type ExitStatus int32

// The statuses of YARN's ContainerExitStatus.
const (
	ExitSuccess                 ExitStatus = 0
	ExitAborted                 ExitStatus = -100
	ExitDisksFailed             ExitStatus = -101
	ExitPreempted               ExitStatus = -102
	ExitExceededVirtualMemory   ExitStatus = -103
	ExitExceededPhysicalMemory  ExitStatus = -104
	ExitKilledByAppMaster       ExitStatus = -105
	ExitKilledByResourceManager ExitStatus = -106
	ExitKilledAfterAppEnd       ExitStatus = -107
	ExitKilledByNodeScheduler   ExitStatus = -108
	ExitKilledForExcessLogs     ExitStatus = -109
	// ExitUnset is what YARN stores when it has no status to give.
	ExitUnset ExitStatus = -1000
)

// Outcome returns what the status alone says about a container's end.
func (s ExitStatus) Outcome() Outcome {
	const sigkill, sigterm = 128 + 9, 128 + 15
	switch s {
	case ExitSuccess:
		return OutcomeSucceeded
	case ExitPreempted:
		return OutcomePreempted
	case ExitExceededVirtualMemory, ExitExceededPhysicalMemory:
		return OutcomeOutOfMemory
	case ExitKilledByAppMaster:
		return OutcomeStoppedByAM
	case ExitKilledByResourceManager, ExitKilledAfterAppEnd, ExitKilledByNodeScheduler, ExitKilledForExcessLogs,
		sigkill, sigterm:
		return OutcomeKilled
	case ExitAborted, ExitUnset:
		return OutcomeUnknown
	default:
		return OutcomeFailed
	}
}
