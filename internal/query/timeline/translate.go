package timeline

import (
	"cmp"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
)

// YARN's enums have no value for these cases, so the diagnostics say them.
const (
	abandonedNote    = "Yarntrail: ABANDONED, shown as FAILED. A ResourceManager became active and did not recover the application."
	unknownStateNote = "Yarntrail: the state is unknown, whatever a client shows. The ResourceManager's record of it is missing."
)

// stateOf returns one of YARN's states, or none, and the diagnostics that go with it.
func stateOf(state *history.State, diagnostics *string) (history.State, *string) {
	noted := func(note string) *string { return new(strings.TrimSpace(note + "\n" + orZero(diagnostics))) }
	switch orZero(state) {
	case "":
		return "", noted(unknownStateNote)
	case history.Abandoned:
		return history.Failed, noted(abandonedNote)
	case history.Finished, history.Failed, history.Killed:
		return *state, new(orZero(diagnostics)) // or else the client prints "null"
	default:
		return *state, diagnostics
	}
}

type appInfo struct {
	Name          *string            `json:"YARN_APPLICATION_NAME,omitzero"`
	Type          *string            `json:"YARN_APPLICATION_TYPE,omitzero"`
	User          *string            `json:"YARN_APPLICATION_USER,omitzero"`
	Queue         *string            `json:"YARN_APPLICATION_QUEUE,omitzero"`
	Tags          []string           `json:"YARN_APPLICATION_TAGS,omitzero"`
	SubmittedTime *int64             `json:"YARN_APPLICATION_SUBMITTED_TIME,omitzero"`
	Unmanaged     *bool              `json:"YARN_APPLICATION_UNMANAGED_APPLICATION,omitzero"`
	State         history.State      `json:"YARN_APPLICATION_STATE,omitzero"`
	FinalStatus   events.FinalStatus `json:"YARN_APPLICATION_FINAL_STATUS,omitzero"`
	Diagnostics   *string            `json:"YARN_APPLICATION_DIAGNOSTICS_INFO,omitzero"`
	LatestAttempt string             `json:"YARN_APPLICATION_LATEST_APP_ATTEMPT,omitzero"`
	// As a metric, the client would print it in place of the preempted vcore-seconds.
	PreemptedMemory *uint64 `json:"YARN_APPLICATION_MEM_PREEMPT_METRIC,omitzero"`
}

// appEntity takes the attempts newest first.
func appEntity(app history.App, attempts []history.Attempt) entity {
	details := &appInfo{
		Name: app.Name, Type: app.Type, User: app.User, Queue: app.Queue, Tags: app.Tags, SubmittedTime: millis(app.SubmittedAt),
		FinalStatus: orZero(app.FinalStatus), PreemptedMemory: app.PreemptedMemorySeconds,
	}
	details.State, details.Diagnostics = stateOf(app.State, app.Diagnostics)
	// The client shows any app with an end as FINISHED, so only the final status can tell of a failure.
	if (details.State == history.Failed || details.State == history.Killed) && cmp.Or(details.FinalStatus, events.FinalStatusUndefined) == events.FinalStatusUndefined {
		details.FinalStatus = events.FinalStatus(details.State)
	}
	var launchedAt *time.Time
	for _, attempt := range attempts {
		details.LatestAttempt = cmp.Or(details.LatestAttempt, attempt.ID)
		details.Unmanaged = cmp.Or(details.Unmanaged, attempt.Unmanaged)
		launchedAt = cmp.Or(attempt.LaunchedAt, launchedAt)
	}

	e := entity{ID: app.ID, Type: appType, CreatedTime: details.SubmittedTime, Info: info{App: details}}
	e.happened("YARN_APPLICATION_CREATED", app.SubmittedAt)
	e.happened("YARN_APPLICATION_LAUNCHED", launchedAt)
	e.happened("YARN_APPLICATION_FINISHED", app.FinishedAt)
	measuredAt := *cmp.Or(app.FinishedAt, &app.LastSeenAt)
	e.measured("YARN_APPLICATION_MEMORY", measuredAt, app.MemorySeconds)
	e.measured("YARN_APPLICATION_CPU", measuredAt, app.VcoreSeconds)
	e.measured("YARN_APPLICATION_CPU_PREEMPT_METRIC", measuredAt, app.PreemptedVcoreSeconds)
	return e
}

type attemptInfo struct {
	State           history.State `json:"YARN_APPLICATION_ATTEMPT_STATE,omitzero"`
	Diagnostics     *string       `json:"YARN_APPLICATION_ATTEMPT_DIAGNOSTICS_INFO,omitzero"`
	MasterContainer *string       `json:"YARN_APPLICATION_ATTEMPT_MASTER_CONTAINER,omitzero"`
	MasterNode      *string       `json:"YARN_APPLICATION_ATTEMPT_MASTER_NODE_ID,omitzero"`
	Host            string        `json:"YARN_APPLICATION_ATTEMPT_HOST,omitzero"`
	TrackingURL     *string       `json:"YARN_APPLICATION_ATTEMPT_TRACKING_URL,omitzero"`

	AMExitStatus *events.ExitStatus `json:"YARNTRAIL_AM_EXIT_STATUS,omitzero"`
	Counts       *bool              `json:"YARNTRAIL_COUNTS_TOWARD_MAX_ATTEMPTS,omitzero"`
}

func attemptEntity(attempt history.Attempt, trackingURL *string) entity {
	details := &attemptInfo{
		MasterContainer: attempt.AMContainerID, MasterNode: attempt.AMNode, TrackingURL: trackingURL,
		AMExitStatus: attempt.AMExitStatus, Counts: attempt.CountsTowardMaxAttempts,
	}
	details.State, details.Diagnostics = stateOf(attempt.State, attempt.Diagnostics)
	details.Host, _ = splitNode(attempt.AMNode)
	e := entity{
		ID: attempt.ID, Type: attemptType, IDPrefix: math.MaxInt64 - int64(attempt.Number),
		CreatedTime: millis(cmp.Or(attempt.RegisteredAt, attempt.CreatedAt)),
		Info:        info{Parent: &identifier{Type: appType, ID: attempt.AppID}, Attempt: details, Inferred: strings.Join(attempt.Inferred, ",")},
	}
	e.happened("YARN_APPLICATION_ATTEMPT_REGISTERED", attempt.RegisteredAt)
	e.happened("YARN_APPLICATION_ATTEMPT_FINISHED", attempt.FinishedAt)
	return e
}

type containerInfo struct {
	MemoryMB     *uint32            `json:"YARN_CONTAINER_ALLOCATED_MEMORY,omitzero"`
	Vcores       *uint32            `json:"YARN_CONTAINER_ALLOCATED_VCORE,omitzero"`
	Host         string             `json:"YARN_CONTAINER_ALLOCATED_HOST,omitzero"`
	Port         uint16             `json:"YARN_CONTAINER_ALLOCATED_PORT,omitzero"`
	State        string             `json:"YARN_CONTAINER_STATE"`
	ExitStatus   *events.ExitStatus `json:"YARN_CONTAINER_EXIT_STATUS,omitzero"`
	Diagnostics  *string            `json:"YARN_CONTAINER_DIAGNOSTICS_INFO,omitzero"`
	FinishedTime *int64             `json:"YARN_CONTAINER_FINISHED_TIME,omitzero"`

	Outcome *events.Outcome `json:"YARNTRAIL_OUTCOME,omitzero"`
	Started *bool           `json:"YARNTRAIL_STARTED,omitzero"`
	IsAM    *bool           `json:"YARNTRAIL_IS_AM,omitzero"`
}

func containerEntity(c history.Container) entity {
	details := &containerInfo{
		MemoryMB: javaInt(c.MemoryMB), Vcores: javaInt(c.Vcores), State: "NEW", ExitStatus: c.ExitStatus, Diagnostics: c.Diagnostics,
		FinishedTime: millis(c.FinishedAt), Outcome: c.Outcome, Started: c.Started, IsAM: c.IsAM,
	}
	details.Host, details.Port = splitNode(c.Node)
	if c.Outcome != nil {
		details.State, details.Diagnostics = "COMPLETE", new(orZero(c.Diagnostics))
	} else if orZero(c.Started) {
		details.State = "RUNNING"
	}
	id, _ := events.ParseContainerID(c.ID) // the collector stores no other
	e := entity{
		ID: c.ID, Type: containerType, IDPrefix: math.MaxInt64 - (int64(id.Epoch)<<40 + id.Number), CreatedTime: millis(c.AllocatedAt),
		Info: info{Parent: &identifier{Type: attemptType, ID: c.AttemptID}, Container: details, Inferred: strings.Join(c.Inferred, ",")},
	}
	// The client reads a container's times from these two alone.
	e.happened("YARN_RM_CONTAINER_CREATED", c.AllocatedAt)
	e.happened("YARN_RM_CONTAINER_FINISHED", c.FinishedAt)
	if c.StartedAt != nil {
		e.happened("YARN_CONTAINER_CREATED", c.StartedAt)
		e.happened("YARN_CONTAINER_FINISHED", c.FinishedAt)
	}
	return e
}

// splitNode returns port 0 for a node of which only the host is known.
func splitNode(node *string) (host string, port uint16) {
	host, digits, err := net.SplitHostPort(orZero(node))
	if err != nil {
		return orZero(node), 0
	}
	number, _ := strconv.ParseUint(digits, 10, 16)
	return host, uint16(number)
}

// javaInt leaves out a number on which the client's cast would fail, and with it the whole list.
func javaInt(number *uint32) *uint32 {
	if orZero(number) > math.MaxInt32 {
		return nil
	}
	return number
}
