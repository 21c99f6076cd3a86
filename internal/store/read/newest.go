package read

import (
	"context"
	"time"

	"github.com/yarntrail/yarntrail/internal/history"
)

// widening is how much further back each try of readNewest looks.
const widening = 16

// readNewest reads a page of a list that is ordered by time, which is not the table's key. It looks at ever
// longer stretches of the past until one fills the page. stretch returns the query for one, and whether it is all the past.
func readNewest[T any](ctx context.Context, s *Reader, o order[T], paging Paging,
	stretch func(cursor time.Time, width int64) (q *query, whole bool, err error),
) (history.Page[T], error) {
	cursor := history.EndOfTime
	if paging.Cursor != "" {
		p, err := o.decode(paging.Cursor)
		if err != nil {
			return history.Page[T]{}, err
		}
		cursor = time.UnixMilli(storableMillis(time.UnixMilli(p.Number)))
	}
	for width := int64(1); ; width *= widening {
		q, whole, err := stretch(cursor, width)
		if err != nil {
			return history.Page[T]{}, err
		}
		if page, err := readPage(ctx, s, q, o, paging); err != nil || whole || page.Next != nil {
			return page, err
		}
	}
}

// earliest passes over zero times.
func earliest(t time.Time, others ...time.Time) time.Time {
	for _, other := range others {
		if !other.IsZero() && other.Before(t) {
			t = other
		}
	}
	return t
}
