package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
)

var (
	// ErrNotFound means that no cluster has the id.
	ErrNotFound = errors.New("not in the history")
	// ErrBadCursor means that a cursor did not come from the list that it was passed to.
	ErrBadCursor = errors.New("not a cursor of this list")
	// ErrUnavailable means that ClickHouse is down, or has no schema yet.
	ErrUnavailable = errors.New("the store is unavailable")
)

// AmbiguousError means that several clusters have the id.
type AmbiguousError struct {
	ID       string
	Clusters []string
}

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("%s is in the clusters %s", e.ID, strings.Join(e.Clusters, ", "))
}

// ClickHouse's error codes.
const (
	codeUnknownTable    = 60
	codeUnknownDatabase = 81
)

func hasCode(err error, codes ...int32) bool {
	exception, ok := errors.AsType[*clickhouse.Exception](err)
	return ok && slices.Contains(codes, exception.Code)
}

// readError marks the failures that are no fault of the query.
func readError(err error) error {
	_, answered := errors.AsType[*clickhouse.Exception](err)
	if !answered || hasCode(err, codeUnknownTable, codeUnknownDatabase) {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}
