package history

import "time"

// Verdict is what happened to an app.
type Verdict string

// The verdicts.
const (
	VerdictWaiting            Verdict = "waiting"
	VerdictRunning            Verdict = "running"
	VerdictSucceeded          Verdict = "succeeded"
	VerdictAppFailed          Verdict = "app_failed"
	VerdictAMExited           Verdict = "am_exited"
	VerdictAMOutOfMemory      Verdict = "am_out_of_memory"
	VerdictAMTimedOut         Verdict = "am_timed_out"
	VerdictAMLaunchFailed     Verdict = "am_launch_failed"
	VerdictLocalizationFailed Verdict = "localization_failed"
	VerdictAMPreempted        Verdict = "am_preempted"
	VerdictNodeLost           Verdict = "node_lost"
	VerdictKilled             Verdict = "killed"
	VerdictRejected           Verdict = "rejected"
	VerdictAbandoned          Verdict = "abandoned"
	VerdictUnknown            Verdict = "unknown"
)

// Blame is whose fault that was.
type Blame string

// Who can be at fault.
const (
	BlameApplication Blame = "application"
	BlamePlatform    Blame = "platform"
	BlameUser        Blame = "user"
	BlameNone        Blame = "none"
	BlameUnknown     Blame = "unknown"
)

// EvidenceKind is what a piece of evidence is about.
type EvidenceKind string

// The kinds of evidence.
const (
	EvidenceDiagnostics  EvidenceKind = "diagnostics"
	EvidenceFirstFailure EvidenceKind = "first_failure"
	EvidenceContainers   EvidenceKind = "containers"
	EvidenceAttempt      EvidenceKind = "attempt"
	EvidenceAttemptLimit EvidenceKind = "attempt_limit"
	EvidencePreemption   EvidenceKind = "preemption"
	EvidenceWait         EvidenceKind = "wait"
	EvidenceHolders      EvidenceKind = "holders"
	EvidenceNode         EvidenceKind = "node"
	EvidenceNodeFailures EvidenceKind = "node_failures"
	EvidencePreviousRuns EvidenceKind = "previous_runs"
	EvidenceSameCause    EvidenceKind = "same_cause"
)

// Explanation says what happened to an app, and whose fault it was.
type Explanation struct {
	AppID       string     `json:"app_id"`
	AppName     *string    `json:"-"`
	Cluster     string     `json:"cluster"`
	Verdict     Verdict    `json:"verdict" enum:"waiting,running,succeeded,app_failed,am_exited,am_out_of_memory,am_timed_out,am_launch_failed,localization_failed,am_preempted,node_lost,killed,rejected,abandoned,unknown"`
	Blame       Blame      `json:"blame" enum:"application,platform,user,none,unknown"`
	Summary     string     `json:"summary" doc:"The cause, and then whose fault it was."`
	Cause       *Cause     `json:"cause" doc:"Null if nothing on record states one."`
	Evidence    []Evidence `json:"evidence" nullable:"false"`
	Advice      []string   `json:"advice" nullable:"false"`
	Warnings    []string   `json:"warnings" nullable:"false" doc:"Ways in which the record is or may be incomplete."`
	LogsCommand *string    `json:"logs_command" doc:"Fetches the logs that matter, quoted for a POSIX shell. Null if no container ran."`
}

// Cause is why an app did not do its work.
type Cause struct {
	Category    string  `json:"category" example:"missing_input"`
	Text        string  `json:"text" doc:"The line that states it."`
	Excerpt     *string `json:"excerpt" doc:"The lines around that one."`
	ContainerID *string `json:"container_id" doc:"The container whose log or diagnostics have it."`
	File        *string `json:"file" example:"stdout"`
	Host        *string `json:"host" doc:"Where it happened, if that is known."`
	// FromLog says that it is from a container's own log, and not from YARN's diagnostics.
	FromLog     bool   `json:"-"`
	Fingerprint string `json:"fingerprint" doc:"Equal for the same fault in another run."`
}

// Evidence is one fact behind an explanation.
type Evidence struct {
	Kind    EvidenceKind `json:"kind" enum:"diagnostics,first_failure,containers,attempt,attempt_limit,preemption,wait,holders,node,node_failures,previous_runs,same_cause"`
	Text    string       `json:"text"`
	Quote   *string      `json:"quote" doc:"YARN's own words."`
	Time    *time.Time   `json:"time"`
	Subject *string      `json:"subject" doc:"The id of an application, attempt, container or node."`
	Events  *string      `json:"events" doc:"Relative URL of the events behind it."`
	Related []string     `json:"related" nullable:"false" doc:"Other ids that it names."`
}
