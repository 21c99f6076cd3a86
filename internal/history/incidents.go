package history

import (
	"time"

	"github.com/yarntrail/yarntrail/events"
)

// CauseGroup is the apps that failed in a period for one fault.
type CauseGroup struct {
	Fingerprint *string `json:"fingerprint" doc:"Null for the group of the apps that have no cause on record."`
	Category    *string `json:"category"`
	Text        *string `json:"text" doc:"That of the latest app."`
	Blame       Blame   `json:"blame" enum:"application,platform,user,none,unknown"`
	Apps        uint64  `json:"apps"`

	FirstSeenAt time.Time `json:"first_seen_at" doc:"In the whole history, and so perhaps before the period."`
	LastSeenAt  time.Time `json:"last_seen_at"`
	EarlierApps uint64    `json:"earlier_apps" doc:"Apps with this fault in the week before the period, or in as long as the period if that is more."`
	New         bool      `json:"new" doc:"The history goes back a day before the period, or as long as the period, and has this fault nowhere there."`
	Rising      bool      `json:"rising" doc:"It is not new, and at least three apps met it at twice the earlier rate or more, beyond what chance explains."`
	Shared      bool      `json:"shared" doc:"Several users met it."`

	UserCount uint64   `json:"user_count"`
	Users     []string `json:"users" nullable:"false" doc:"The first 20 by name, like clusters, queues and nodes."`
	Clusters  []string `json:"clusters" nullable:"false"`
	Queues    []string `json:"queues" nullable:"false"`
	NodeCount uint64   `json:"node_count"`
	Nodes     []string `json:"nodes" nullable:"false" doc:"Hosts on which it is known to have happened."`
	Examples  []string `json:"examples" nullable:"false" doc:"The ids of the latest five apps."`
}

// ResultStep counts the apps that ended during one step of time. A step in which none did has no row.
type ResultStep struct {
	Since     time.Time `json:"since"`
	Until     time.Time `json:"until"`
	Succeeded uint64    `json:"succeeded"`
	Failed    uint64    `json:"failed" doc:"Includes the abandoned, and those with the verdict app_failed."`
	Killed    uint64    `json:"killed"`
	Other     uint64    `json:"other" doc:"With an unknown result."`
}

// Standstill is the apps that wait in one queue for one reason at the end of the record.
type Standstill struct {
	Cluster string             `json:"cluster"`
	Queue   *string            `json:"queue"`
	Reason  *events.WaitReason `json:"reason"`
	Apps    uint64             `json:"apps"`
	Since   time.Time          `json:"since" doc:"When the longest of these waits began."`
	AppID   string             `json:"app_id" doc:"The app that has waited that long."`
}

// RecordStatus says whether a cluster's history is being kept up.
type RecordStatus struct {
	Cluster    string    `json:"cluster"`
	Status     string    `json:"status" enum:"current,partial,stale,imported" doc:"partial if some node's publisher delivers nothing, and stale if no active RM's does."`
	LastSeenAt time.Time `json:"last_seen_at" doc:"The last event about any of its apps."`
	Running    uint64    `json:"running"`
	Ailing     uint64    `json:"ailing_publishers" doc:"Those that are stalled, restricted, silent or far behind."`

	FirstSeenAt time.Time `json:"-" column:"first_seen_at"`
}

// Followed reports whether an active RM's publisher keeps the record up.
func (r RecordStatus) Followed() bool { return r.Status == RecordCurrent || r.Status == RecordPartial }

// The values of a RecordStatus.
const (
	RecordCurrent  = "current"
	RecordPartial  = "partial"
	RecordStale    = "stale"
	RecordImported = "imported"
)

// Overview answers whether anything is wrong.
type Overview struct {
	Summary string    `json:"summary"`
	Since   time.Time `json:"since"`
	Until   time.Time `json:"until"`

	Records []RecordStatus `json:"records" nullable:"false"`
	Results []ResultStep   `json:"results" nullable:"false"`
	// Each of these is the start of a list that has a route of its own.
	Waiting Page[Standstill]  `json:"waiting"`
	Causes  Page[CauseGroup]  `json:"causes"`
	Nodes   Page[SuspectNode] `json:"suspect_nodes"`
	Slower  Page[Job]         `json:"slower_jobs"`
}

// SuspectNode is a host on which containers of several unrelated jobs failed, far more often than on its cluster's other hosts.
type SuspectNode struct {
	Cluster       string    `json:"cluster"`
	Host          string    `json:"host"`
	Failures      uint64    `json:"failures"`
	FailedJobs    uint64    `json:"failed_jobs"`
	LastFailureAt time.Time `json:"last_failure_at"`
}

// Match is something that a search found, other than an app.
type Match struct {
	Kind    string `json:"kind" enum:"user,queue,host"`
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
}

// Findings is what a search found. Its apps have only the fields of a BriefApp.
type Findings struct {
	Names Page[Match]
	Apps  Page[App]
}

// BriefApp is enough of an app to know it by.
type BriefApp struct {
	ID            string     `json:"id"`
	Cluster       string     `json:"cluster"`
	Name          *string    `json:"name"`
	User          *string    `json:"user"`
	Queue         *string    `json:"queue"`
	Type          *string    `json:"type"`
	Result        Result     `json:"result" enum:"succeeded,failed,killed,abandoned,running,waiting,unknown"`
	CauseText     *string    `json:"cause_text"`
	SubmittedAt   *time.Time `json:"submitted_at"`
	FinishedAt    *time.Time `json:"finished_at"`
	MemorySeconds *uint64    `json:"memory_seconds"`
}

// Announcement is the last outcome that was sent of an app.
type Announcement struct {
	AppRef

	Revision uint32 `column:"revision"`
	// Answer is a digest of what it said.
	Answer        string `column:"answer"`
	Result        string `column:"result"`
	Verdict       string `column:"verdict"`
	Blame         string `column:"blame"`
	CauseCategory string `column:"cause_category"`
	// News says that it was not historical, and Refold is the last refold before it.
	News   bool      `column:"news"`
	Refold uint32    `column:"refold"`
	Time   time.Time `column:"time"`
}

// AnnouncerProgress says since when outcomes have been sent, and up to when all folded records have had theirs.
type AnnouncerProgress struct {
	BeganAt   time.Time `column:"began_at"`
	ReachedAt time.Time `column:"reached_at"`
}
