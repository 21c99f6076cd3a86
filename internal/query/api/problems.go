package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/store/read"
)

// huma answers a bad parameter with 422 and "validation failed". This variable is its way to change that.
func init() { // before any handler runs
	newError := huma.NewError
	huma.NewError = func(status int, message string, details ...error) huma.StatusError {
		if status != http.StatusUnprocessableEntity {
			return newError(status, message, details...)
		}
		var causes []string
		for _, err := range details {
			if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
				_, name, _ := strings.Cut(detail.Location, ".")
				causes = append(causes, fmt.Sprintf("parameter %s: %s", name, detail.Message))
			}
		}
		return newError(http.StatusBadRequest, strings.Join(causes, "; "), details...)
	}
}

func badParameter(location string, cause error) error {
	return huma.Error422UnprocessableEntity("", &huma.ErrorDetail{Location: location, Message: cause.Error()})
}

// problem turns an error into an RFC 9457 answer. What ClickHouse said goes only to the log.
func (s *server) problem(ctx context.Context, err error) error {
	if _, ready := errors.AsType[huma.StatusError](err); ready {
		return err
	}
	if ambiguity, ok := errors.AsType[*store.AmbiguousError](err); ok {
		return huma.Error409Conflict(ambiguity.Error() + ": choose one with the cluster parameter")
	}
	if ambiguity, ok := errors.AsType[*read.AmbiguousQueueError](err); ok {
		return badParameter("query.queue", ambiguity)
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return huma.Error404NotFound(err.Error())
	case errors.Is(err, store.ErrTooCostly):
		s.log.WarnContext(ctx, "a query passed its limits", "error", err)
		return huma.Error400BadRequest(store.ErrTooCostly.Error() + ": narrow it with since, until or other filters")
	case errors.Is(err, store.ErrNotWhole):
		return huma.Error503ServiceUnavailable(store.ErrNotWhole.Error())
	case errors.Is(err, read.ErrTooManySteps):
		return badParameter("query.step", err)
	case errors.Is(err, read.ErrTooManyMonths):
		return badParameter("query.by", err)
	case errors.Is(err, store.ErrBadCursor):
		return badParameter("query.cursor", err)
	}
	if ctx.Err() == nil {
		s.log.ErrorContext(ctx, "a query failed", "error", err)
	}
	if errors.Is(err, store.ErrUnavailable) {
		return huma.Error503ServiceUnavailable(store.Unavailability(err).Error())
	}
	return huma.Error500InternalServerError("the query failed; the service's log says why")
}

func noRoute(w http.ResponseWriter, r *http.Request) {
	problem := huma.Error404NotFound("no such route; " + prefix + "/openapi.json lists them")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		problem = huma.Error405MethodNotAllowed("the API only reads")
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(problem.GetStatus())
	_ = json.NewEncoder(w).Encode(problem) // the client has gone
}
