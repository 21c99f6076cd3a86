package fold

import (
	"cmp"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
)

// Totals is all that an app and its attempts need to know of some of its events, beyond those about themselves.
// Those of disjoint sets of containers add up.
type Totals struct {
	Sightings
	// ByAttempt is keyed by the attempt's number.
	ByAttempt map[int32]Charges `json:",omitzero"`
	// From and Until enclose all that is said of the containers.
	From, Until time.Time `json:",omitzero"`
	// Unfinished says that nobody gave the end of some container, and Holding that no daemon did for one that a daemon had.
	Unfinished, Holding bool `json:",omitzero"`
}

// Sightings says when an app was heard of, and from whom.
type Sightings struct {
	FirstSeen, LastSeen, LastRMWord time.Time `json:",omitzero"`
	NMSeen                          bool      `json:",omitzero"`
}

// Charges adds up the containers of an attempt that a daemon spoke of.
type Charges struct {
	// Open ones lack an end, and Measured ones have a start, an end and a size.
	Recorded, Open, Measured    uint64 `json:",omitzero"`
	MemorySeconds, VcoreSeconds uint64 `json:",omitzero"`
}

// Any event about an app makes it exist, except a node's report of what the RM has forgotten.
func (s *Sightings) add(e *history.Input, witness history.Daemon) {
	if e.Type != events.ContainerReported {
		s.merge(Sightings{FirstSeen: e.Time, LastSeen: e.Time, LastRMWord: rmWordAt(e, witness), NMSeen: witness == history.NM})
	}
}

// The publisher closes its books on a stopped RM as late as the next one starts. That is no word from an RM.
func rmWordAt(e *history.Input, witness history.Daemon) time.Time {
	return when(witness == history.RM && e.Type != events.ContainerOrphaned && e.Type != events.AttemptTallied, e.Time)
}

func (s *Sightings) merge(other Sightings) {
	s.FirstSeen, s.LastSeen = earlier(s.FirstSeen, other.FirstSeen), later(s.LastSeen, other.LastSeen)
	s.LastRMWord, s.NMSeen = later(s.LastRMWord, other.LastRMWord), s.NMSeen || other.NMSeen
}

// Totals adds up the facts.
func (f *Facts) Totals() Totals {
	t := Totals{Sightings: f.sightings}
	for _, c := range f.containers {
		if !c.exists() {
			continue
		}
		t.From, t.Until = earlier(t.From, earlier(c.firstSeen, c.allocatedAt())), later(t.Until, later(c.lastSeen, c.allocatedAt()))
		t.Unfinished = t.Unfinished || !c.finished()
		t.Holding = t.Holding || c.daemonsEnd().IsZero() && (c.rm.seen || !c.nm.createdAt.IsZero())
		if c.rm.seen || c.nm.seen {
			t.charge(c.id.Attempt.Number, c.charges())
		}
	}
	return t
}

// YARN charges from the allocation until the RM learns of the end, and rounds each container down.
func (c *containerFacts) charges() Charges {
	from, until := cmp.Or(c.rm.allocatedAt, c.nm.createdAt), c.daemonsEnd()
	charges := Charges{Recorded: 1, Open: when[uint64](until.IsZero() && !c.neverReachedANode(), 1)}
	if from.IsZero() || until.IsZero() {
		return charges
	}
	held := uint64(until.Sub(from).Abs().Milliseconds())
	if memory := cmp.Or(c.rm.memoryMB, c.nm.memoryMB); memory != nil {
		charges.Measured, charges.MemorySeconds = 1, held*uint64(*memory)/1000
	}
	if vcores := cmp.Or(c.rm.vcores, c.nm.vcores); vcores != nil {
		charges.VcoreSeconds = held * uint64(*vcores) / 1000
	}
	return charges
}

// Add takes in the totals of other containers.
func (t *Totals) Add(other Totals) {
	t.merge(other.Sightings)
	t.From, t.Until = earlier(t.From, other.From), later(t.Until, other.Until)
	t.Unfinished, t.Holding = t.Unfinished || other.Unfinished, t.Holding || other.Holding
	for attempt, charges := range other.ByAttempt {
		t.charge(attempt, charges)
	}
}

func (t *Totals) charge(attempt int32, more Charges) {
	if t.ByAttempt == nil {
		t.ByAttempt = map[int32]Charges{}
	}
	sum := t.ByAttempt[attempt]
	t.ByAttempt[attempt] = Charges{
		Recorded: sum.Recorded + more.Recorded, Open: sum.Open + more.Open, Measured: sum.Measured + more.Measured,
		MemorySeconds: sum.MemorySeconds + more.MemorySeconds, VcoreSeconds: sum.VcoreSeconds + more.VcoreSeconds,
	}
}
