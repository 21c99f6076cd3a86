// Package history defines the records that the store reads and the API serves.
//
// A field's JSON name is its column in the SQL view, whose comment says what it means.
// A nil pointer is unknown.
package history

// TimeLayout has a fixed width, so that times sort as text.
const TimeLayout = "2006-01-02T15:04:05.000Z07:00"

// Page is one piece of a list.
type Page[T any] struct {
	Items []T     `json:"items" nullable:"false"`
	Next  *string `json:"next" doc:"Pass it as cursor for the next page. Null on the last."`
}

// Daemon is a kind of witness.
type Daemon = string

// The daemons that seen_by can list.
const (
	RM Daemon = "rm"
	NM Daemon = "nm"
)
