package piecewise

import (
	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/history/fold"
)

// Changes says which records of which apps must be written anew.
type Changes map[history.AppRef]*Change

// Change is what happened to one app. The app and its attempts are always written.
type Change struct {
	// Whole says that any container may have changed.
	Whole   bool
	touched map[history.Segment]*slots
}

// slots has a bit for each container number of a segment.
type slots [history.SegmentSize / 64]uint64

// Of returns an app's change, which it adds if there is none.
func (c Changes) Of(app history.AppRef) *Change {
	change := c[app]
	if change == nil {
		change = &Change{}
		c[app] = change
	}
	return change
}

// Merge takes in other changes, which must not be used afterwards.
func (c Changes) Merge(other Changes) {
	for app, more := range other {
		change := c.Of(app)
		change.Whole = change.Whole || more.Whole
		for segment, bits := range more.touched {
			into := change.slotsOf(segment)
			for i := range bits {
				into[i] |= bits[i]
			}
		}
	}
}

// Note takes in an event of the app.
func (c *Change) Note(kind events.Type, place history.Place) {
	switch {
	case c.Whole:
	case place.InContainer:
		slot := place.Number % history.SegmentSize
		c.slotsOf(place.Segment())[slot/64] |= 1 << (slot % 64)
	case fold.SetsScene(kind):
		c.Whole, c.touched = true, nil
	}
}

func (c *Change) slotsOf(segment history.Segment) *slots {
	if c.touched[segment] == nil {
		if c.touched == nil {
			c.touched = map[history.Segment]*slots{}
		}
		c.touched[segment] = new(slots)
	}
	return c.touched[segment]
}

func (c *Change) touches(number int64) bool {
	bits, slot := c.touched[history.Place{Number: number}.Segment()], number%history.SegmentSize
	return c.Whole || bits != nil && bits[slot/64]&(1<<(slot%64)) != 0
}
