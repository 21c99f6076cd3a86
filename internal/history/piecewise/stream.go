package piecewise

import (
	"context"
	"slices"

	"github.com/yarntrail/yarntrail/internal/history"
)

// rowsAtOnce is how many events one read asks for, unless a single segment has more.
const rowsAtOnce = 60_000

// stream reads a list of segments ahead of their use, many in one query and few enough to bound the memory.
type stream struct {
	log    Log
	unread []*segment
	ready  map[history.SegmentRef]*piece
}

func newStream(log Log, segments []*segment) *stream { return &stream{log: log, unread: segments} }

// take returns a segment of the list, and passes over those before it.
func (s *stream) take(ctx context.Context, wanted *segment) (*piece, error) {
	if s.ready[wanted.SegmentRef] == nil {
		s.unread = s.unread[slices.Index(s.unread, wanted):]
		if err := s.readAhead(ctx); err != nil {
			return nil, err
		}
	}
	p := s.ready[wanted.SegmentRef]
	delete(s.ready, wanted.SegmentRef)
	return p, nil
}

func (s *stream) readAhead(ctx context.Context) error {
	s.ready = map[history.SegmentRef]*piece{}
	var refs []history.SegmentRef
	for rows := uint64(0); len(s.unread) > 0 && (len(refs) == 0 || rows+s.unread[0].rows <= rowsAtOnce); s.unread = s.unread[1:] {
		next := s.unread[0]
		refs, rows = append(refs, next.SegmentRef), rows+next.rows
		s.ready[next.SegmentRef] = newPiece(next.rows)
	}
	// Rows come in runs of one segment.
	var ref history.SegmentRef
	var current *piece
	return s.log.Inputs(ctx, refs, func(e *history.Input) {
		if e.SegmentRef != ref {
			ref, current = e.SegmentRef, s.ready[e.SegmentRef]
		}
		if current != nil {
			current.add(e)
		}
	})
}
