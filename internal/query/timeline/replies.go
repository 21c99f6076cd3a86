package timeline

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/yarntrail/yarntrail/internal/store"
)

// Other producers' text need not be valid UTF-8.
var lenient = jsontext.AllowInvalidUTF8(true)

// send makes no copy of its value, because a list can take a hundred megabytes.
func send[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, value, lenient) // the client has gone
}

// refusalError is an error in the form of Hadoop's web services.
type refusalError struct {
	status int

	Exception string `json:"exception"`
	Message   string `json:"message"`
	Class     string `json:"javaClassName"`
}

func (r *refusalError) Error() string { return r.Message }

func refuse(status int, message string) *refusalError {
	const inYARN, inJAXRS = "org.apache.hadoop.yarn.webapp.", "javax.ws.rs."
	javaPackage, exception := inJAXRS, "WebApplicationException"
	switch status {
	case http.StatusBadRequest:
		javaPackage, exception = inYARN, "BadRequestException"
	case http.StatusNotFound:
		javaPackage, exception = inYARN, "NotFoundException"
	}
	return &refusalError{status: status, Exception: exception, Message: message, Class: javaPackage + exception}
}

func badParameter(name string, cause error) error {
	return refuse(http.StatusBadRequest, fmt.Sprintf("parameter %.100s: %v", name, cause))
}

// refusalOf turns an error into an answer. What ClickHouse said goes only to the log.
func (r *reader) refusalOf(ctx context.Context, err error) *refusalError {
	if ready, ok := errors.AsType[*refusalError](err); ok {
		return ready
	}
	if ambiguity, ok := errors.AsType[*store.AmbiguousError](err); ok {
		return refuse(http.StatusConflict, ambiguity.Error()+": "+nameTheCluster)
	}
	if errors.Is(err, store.ErrNotFound) {
		return refuse(http.StatusNotFound, err.Error())
	}
	if ctx.Err() == nil {
		r.log.ErrorContext(ctx, "a query failed", "error", err)
	}
	for _, cause := range []error{store.ErrBusy, store.ErrNotWhole, store.ErrUnavailable, store.ErrTooCostly} {
		if errors.Is(err, cause) {
			return refuse(http.StatusServiceUnavailable, cause.Error())
		}
	}
	return refuse(http.StatusInternalServerError, "the query failed; the service's log says why")
}
