package history

import "time"

// Verdict is what happened to an app.
type Verdict string

// Blame is whose fault that was.
type Blame string

// EvidenceKind is what a piece of evidence is about.
type EvidenceKind string

// Explanation says what happened to an app, and whose fault it was.
type Explanation struct {
	AppID       string     `json:"app_id"`
	Cluster     string     `json:"cluster"`
	Verdict     Verdict    `json:"verdict"`
	Blame       Blame      `json:"blame"`
	Summary     string     `json:"summary"`
	Evidence    []Evidence `json:"evidence" nullable:"false"`
	Advice      []string   `json:"advice" nullable:"false"`
	Warnings    []string   `json:"warnings" nullable:"false"`
	LogsCommand *string    `json:"logs_command"`
}

// Evidence is one fact behind an explanation.
type Evidence struct {
	Kind    EvidenceKind `json:"kind"`
	Text    string       `json:"text"`
	Quote   *string      `json:"quote"`
	Time    *time.Time   `json:"time"`
	Subject *string      `json:"subject"`
	Events  *string      `json:"events"`
	Related []string     `json:"related" nullable:"false"`
}
