package history

import (
	"time"

	"github.com/yarntrail/yarntrail/events"
)

// PublisherStatus says whether a publisher is being heard from.
type PublisherStatus string

// The statuses of a publisher.
const (
	Live PublisherStatus = "live"
	// Silent publishers have three heartbeats overdue, and did not say that they would stop.
	Silent  PublisherStatus = "silent"
	Stopped PublisherStatus = "stopped"
	// NoPublisher is for a node that never had one.
	NoPublisher PublisherStatus = "none"
)

// Publisher is the last heartbeat of a publisher.
type Publisher struct {
	Host        string          `json:"host"`
	Cluster     string          `json:"cluster"`
	Daemon      Daemon          `json:"daemon"`
	Log         string          `json:"log"`
	Status      PublisherStatus `json:"status" enum:"live,silent,stopped"`
	HeartbeatAt time.Time       `json:"heartbeat_at"`

	Node       *string `json:"node"`
	Active     *bool   `json:"active"`
	Containers *string `json:"containers"`
	Version    *string `json:"version"`

	File          *string    `json:"file"`
	Offset        *uint64    `json:"offset"`
	LagBytes      *uint64    `json:"lag_bytes"`
	LastRecordAt  *time.Time `json:"last_record_at"`
	UnparsedLines *uint64    `json:"unparsed_lines"`
	SpooledEvents *uint64    `json:"spooled_events"`
	Problem       *string    `json:"problem"`
}

// Gap is a report that facts were or may have been lost.
type Gap struct {
	Cluster string         `json:"cluster"`
	Source  string         `json:"source"`
	Subject string         `json:"subject"`
	Kind    events.GapKind `json:"kind"`
	FoundAt time.Time      `json:"found_at"`
	Since   *time.Time     `json:"since"`
	Until   *time.Time     `json:"until"`
	Events  *uint64        `json:"events"`
	Detail  *string        `json:"detail"`
	EventID string         `json:"event_id"`
}
