package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/yarntrail/yarntrail/internal/store/migrate"
)

var (
	// ErrNotFound means that no cluster has the id.
	ErrNotFound = errors.New("not in the history")
	// ErrBadCursor means that a cursor did not come from the list that it was passed to.
	ErrBadCursor = errors.New("not a cursor of this list")
	// ErrUnavailable means that ClickHouse is down, or has no schema yet.
	ErrUnavailable = errors.New("the store is unavailable")
	// ErrBusy means that too many reads are waiting already. It is an ErrUnavailable.
	ErrBusy = fmt.Errorf("%w: too many readers are waiting; try again shortly", ErrUnavailable)
	// ErrNotWhole means that records are still missing after an upgrade. It is an ErrUnavailable.
	ErrNotWhole = fmt.Errorf("%w: a collector is still folding the history after an upgrade; applications can already be read by id", ErrUnavailable)
	// ErrBehind means that the replica which was asked lacks rows, or cannot tell without Keeper. It is an ErrUnavailable.
	ErrBehind = fmt.Errorf("%w: %s", ErrUnavailable, migrate.Behind)
	// ErrDenied means that ClickHouse refused the user, the password or the statement.
	ErrDenied = errors.New("access denied; check the user, the password and the grants")
	// ErrTooCostly means that a read passed its limit of time or memory.
	ErrTooCostly = errors.New("the query needs more time or memory than it may have")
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
	// A view of the release before lacks a column while the tables are being migrated.
	codeUnknownIdentifier    = 47
	codeUnknownTable         = 60
	codeUnknownDatabase      = 81
	codeTimeoutExceeded      = 159
	codeTooSlow              = 160
	codeReadOnly             = 164
	codeTooManyQueries       = 202
	codeMemoryLimitExceeded  = 241
	codeNotEnoughSpace       = 243
	codeTooFewReplicas       = 285
	codeAllReplicasStale     = 369
	codeThrown               = 395
	codeAccessDenied         = 497
	codeAuthenticationFailed = 516
	codeRequiredPassword     = 194
)

var deniedCodes = []int32{codeReadOnly, codeAccessDenied, codeAuthenticationFailed, codeRequiredPassword}

// shardDownCodes are ATTEMPT_TO_READ_AFTER_EOF, DNS_ERROR, SOCKET_TIMEOUT, NETWORK_ERROR and ALL_CONNECTION_TRIES_FAILED.
var shardDownCodes = []int32{32, 198, 209, 210, 279}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

func hasCode(err error, codes ...int32) bool {
	exception, ok := errors.AsType[*clickhouse.Exception](err)
	return ok && slices.Contains(codes, exception.Code)
}

// readError sorts a failed read by what its caller can do about it.
func readError(err error) error {
	if hasCode(err, codeAllReplicasStale) || hasCode(err, codeThrown) && strings.Contains(err.Error(), "Exception: "+migrate.Behind) ||
		hasCode(err, codeThrown) && strings.Contains(err.Error(), "message: "+migrate.Behind) {
		return ErrBehind
	}
	if hasCode(err, codeThrown) {
		return ErrNotWhole
	}
	serverIsFull := hasCode(err, codeMemoryLimitExceeded) && strings.Contains(err.Error(), "(total)")
	if !serverIsFull && hasCode(err, codeTimeoutExceeded, codeTooSlow, codeMemoryLimitExceeded) {
		return fmt.Errorf("%w: %w", ErrTooCostly, err)
	}
	_, answered := errors.AsType[*clickhouse.Exception](err)
	if !answered || serverIsFull || hasCode(err, codeUnknownIdentifier, codeUnknownTable, codeUnknownDatabase, codeTooManyQueries) ||
		hasCode(err, deniedCodes...) || hasCode(err, shardDownCodes...) {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// Unavailability returns what may be shown to anybody of an ErrUnavailable.
func Unavailability(err error) error {
	for _, cause := range []error{ErrBusy, ErrNotWhole, ErrBehind} {
		if errors.Is(err, cause) {
			return cause
		}
	}
	return ErrUnavailable
}

// stackMark begins the frames that a shard adds to its error.
const stackMark = " Stack trace:"

type briefError struct{ error }

func (e briefError) Unwrap() error { return e.error }

func (e briefError) Error() string {
	message, _, _ := strings.Cut(e.error.Error(), stackMark)
	return message
}

// WithCause puts plain words before an error that ClickHouse gives for a full disk or a missing replica.
func WithCause(err error) error {
	if err != nil && strings.Contains(err.Error(), stackMark) {
		err = briefError{err}
	}
	if exception, ok := errors.AsType[*clickhouse.Exception](err); ok && (exception.Code == codeNotEnoughSpace || strings.Contains(exception.Message, "No space left on device")) {
		return fmt.Errorf("ClickHouse's disk is full: %w", err)
	}
	if hasCode(err, codeTooFewReplicas) {
		return fmt.Errorf("a shard lacks a majority of its replicas, so events wait in Kafka until one is back or replaced: %w", err)
	}
	return err
}

// Overloaded reports whether a server that is up refused a statement for its load.
func Overloaded(err error) bool { return hasCode(err, codeTooManyQueries, codeMemoryLimitExceeded) }

// Denial makes an ErrDenied of an error that is one.
func Denial(err error) error {
	if hasCode(err, deniedCodes...) {
		return fmt.Errorf("%w: %s", ErrDenied, firstLine(err))
	}
	return err
}
