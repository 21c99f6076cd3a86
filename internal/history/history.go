// Package history defines the records that the store reads and the API serves.
//
// A field's JSON name is its column in the SQL view, whose comment says what it means.
// A nil pointer is unknown.
package history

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
