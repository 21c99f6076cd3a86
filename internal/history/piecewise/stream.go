package piecewise

import (
	"context"
	"slices"

	"github.com/yarntrail/yarntrail/internal/history"
)

// What one read takes in, unless a single segment has more. ClickHouse is slow to match a much longer list of segments.
const (
	rowsAtOnce     = 60_000
	bytesAtOnce    = 24 << 20
	segmentsAtOnce = 4000
)

// stream reads a list of segments ahead of their use, many in one query and few enough to bound the memory.
type stream struct {
	log    Log
	unread []*segment
	ready  map[history.SegmentRef]*piece
	// rows is how many to ask for. It shrinks while events are large.
	rows uint64
}

func newStream(log Log, segments []*segment) *stream {
	return &stream{log: log, unread: segments, rows: rowsAtOnce}
}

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
	var rows uint64
	for _, next := range s.unread[:min(len(s.unread), segmentsAtOnce)] {
		if len(refs) > 0 && rows+next.rows > s.rows {
			break
		}
		refs, rows = append(refs, next.SegmentRef), rows+next.rows
		s.ready[next.SegmentRef] = newPiece(next.rows)
	}
	var (
		ref     history.SegmentRef // rows come in runs of one segment
		current *piece
		bytes   int
	)
	kept := len(refs)
	err := s.log.Inputs(ctx, refs, func(e *history.Input) {
		if e.SegmentRef != ref {
			ref, current = e.SegmentRef, s.ready[e.SegmentRef]
		}
		if current == nil {
			return
		}
		current.add(e)
		current.bytes += len(e.Data)
		// The size of events is not known beforehand, so the last segments are put back if they prove too large.
		for bytes += len(e.Data); bytes > bytesAtOnce && kept > 1; current = s.ready[ref] {
			kept--
			bytes, rows = bytes-s.ready[refs[kept]].bytes, rows-s.unread[kept].rows
			delete(s.ready, refs[kept])
		}
	})
	if s.unread, s.rows = s.unread[kept:], min(2*s.rows, rowsAtOnce); kept < len(refs) {
		s.rows = rows
	}
	return err
}
