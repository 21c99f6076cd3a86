package read

import (
	"cmp"
	"context"
	"fmt"

	"github.com/yarntrail/yarntrail/internal/history"
)

// maxRejectPageBytes ends a page early, because each record may be as large as Kafka allows.
const maxRejectPageBytes = 16 << 20

var newestRejects = order[history.Reject]{
	number: "toUnixTimestamp64Milli(time)", descending: true,
	texts: []string{"topic", "toString(partition)", "leftPad(toString(offset), 19, '0')"},
	of: func(r history.Reject) position {
		return at(r.Time.UnixMilli(), r.Topic, fmt.Sprint(r.Partition), fmt.Sprintf("%019d", r.Offset))
	},
}

// Rejects lists the records that were set aside, newest first. A cluster selects those that mention it as their source.
func (s *Reader) Rejects(ctx context.Context, cluster string, paging Paging) (history.Page[history.Reject], error) {
	rejects := func() *query {
		return from("rejects").whereGiven("position(concat(bytes, toString(headers)), concat('/clusters/', ?, '/')) > 0", cluster)
	}
	type size struct {
		Bytes uint64 `column:"length(bytes)"`
	}
	q := rejects()
	if err := newestRejects.restrict(q, paging.Cursor, cmp.Or(paging.Limit, DefaultLimit)); err != nil {
		return history.Page[history.Reject]{}, err
	}
	sizes, err := all[size](ctx, s, q)
	if err != nil {
		return history.Page[history.Reject]{}, err
	}
	var total uint64
	for i, record := range sizes {
		if total += record.Bytes; total > maxRejectPageBytes {
			paging.Limit = i + 1
			break
		}
	}
	return readPage(ctx, s, rejects(), newestRejects, paging)
}
