package timeline

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/yarntrail/yarntrail/internal/store/read"
)

const (
	// A list past either limit is refused, because no client would notice a cut.
	maxEntities = 100_000
	maxListMiB  = 160
	// Lists larger than this take turns, so that memory holds one of them.
	largeListBytes = 4 << 20
)

// listing gathers a whole list before any of it is sent, so that a late error still has a status.
type listing struct {
	turn     chan struct{}
	hasTurn  bool
	entities []jsontext.Value
	bytes    int
}

func (l *listing) add(ctx context.Context, e entity) error {
	encoded, err := json.Marshal(e, lenient)
	if err != nil {
		return err
	}
	l.entities, l.bytes = append(l.entities, encoded), l.bytes+len(encoded)
	if len(l.entities) > maxEntities || l.bytes > maxListMiB<<20 {
		return badParameter("limit", fmt.Errorf("the list has more than %d entities or %d MiB: page through it with limit and fromid", maxEntities, maxListMiB))
	}
	if l.bytes > largeListBytes && !l.hasTurn {
		select {
		case l.turn <- struct{}{}:
			l.hasTurn = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (l *listing) release() {
	if l.hasTurn {
		<-l.turn
	}
}

func (r *reader) list(locate locator) handler {
	return func(w http.ResponseWriter, request *http.Request) error {
		l, err := r.lookUp(request, locate, listOptions)
		if err != nil {
			return err
		}
		ctx, p := request.Context(), l.parameters
		if p.from != nil && (p.from.cluster != l.record.Cluster || p.from.app != l.app || p.from.kind != l.kind) {
			return badParameter("fromid", errors.New("it is from a list of another cluster, application or type"))
		}
		if l.attempt != "" && !owns(l.record, l.attempt) {
			return missing(l.record, l.attempt)
		}
		selected := listing{turn: r.largeListTurn}
		defer selected.release()
		var refusal error
		err = r.scan(ctx, l.record, l.kind, l.containerRange(), func(e entity) bool {
			if !p.selects(e) {
				return true
			}
			refusal = selected.add(ctx, p.trim(e))
			return refusal == nil && int64(len(selected.entities)) != p.limit
		})
		if err := errors.Join(refusal, err); err != nil {
			return err
		}
		send(w, http.StatusOK, selected.entities)
		return nil
	}
}

// containerRange is the part of the selection that the store can make.
func (l inquiry) containerRange() read.ContainerRange {
	p, part := l.parameters, read.ContainerRange{Attempt: l.attempt}
	if p.from != nil {
		part.FromID, part.FromOrdinal = p.from.id, math.MaxInt64-max(p.from.rank, 0)
	}
	if p.createdStart == nil && p.createdEnd == nil && p.events == nil && p.info == nil {
		part.Limit = p.limit
	}
	return part
}
