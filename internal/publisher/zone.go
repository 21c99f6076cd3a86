package publisher

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/platform/unpack"
	"github.com/yarntrail/yarntrail/internal/publisher/follow"
	"github.com/yarntrail/yarntrail/internal/publisher/logfiles"
	"github.com/yarntrail/yarntrail/internal/yarn/logrecord"
	"github.com/yarntrail/yarntrail/internal/yarn/logzone"
)

const (
	// edgeBytes of a file's start or end hold a record, even beside the classpath in a banner.
	edgeBytes = 128 << 10
	// keptClues reach back a month or more.
	keptClues = 64
)

// zoneWatch keeps a log's zone true while it is followed. The daemon's zone need not be the publisher's,
// so only what the log shows tells when its daylight saving changes.
type zoneWatch struct {
	config Config
	zone   logzone.Zone
	clues  []logzone.Clue

	finder logzone.Finder
	// lookedIn is the quarter of an hour, by the log's clock, in which its end was last compared with the machine's.
	lookedIn time.Time
	lookedAt time.Time
}

// edge parses a piece of a plain file as if its zone were UTC.
func (c Config) edge(file *os.File, offset int64) (overview logrecord.Overview, entries []logrecord.Entry) {
	text, _ := io.ReadAll(io.NewSectionReader(file, offset, edgeBytes)) // reading the log reports any error
	parser := logrecord.NewParser(c.parsing(time.UTC, logzone.Reads), logrecord.Checkpoint{File: file.Name()})
	entries = slices.Concat(slices.Clone(parser.Feed(text)), parser.Flush())
	return parser.Overview(), entries
}

// look returns what the ends of a file show. Its last record was written when the file was last changed, unless it is a copy.
func (c Config) look(path string) (evidence logzone.Evidence) {
	if _, compressed := unpack.CutSuffix(path); compressed {
		return evidence
	}
	file, err := os.Open(path)
	if err != nil {
		return evidence
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return evidence
	}
	end, entries := c.edge(file, max(0, info.Size()-edgeBytes))
	var finder logzone.Finder
	for _, entry := range entries {
		if clue, found := finder.Observe(entry); found {
			clue.Line = 0
			evidence.Clues = logzone.Add(evidence.Clues, clue)
		}
	}
	if clue, found := logzone.Compare(end.Last, info.ModTime(), logzone.Prompt); found && end.Daemons != 0 {
		clue.File = path
		if len(evidence.Clues) == 0 || len(logzone.Fitting(append(slices.Clone(evidence.Clues), clue))) > 0 {
			evidence.Clues = append(evidence.Clues, clue)
		}
	}
	if start, _ := c.edge(file, 0); start.Records > 0 {
		evidence.Busy = append(evidence.Busy, start.First)
	}
	return evidence
}

// firstEvidence is what all the files that a first reading will go through show.
func (p *Publisher) firstEvidence() (evidence logzone.Evidence) {
	paths := []string{p.config.LogPath}
	if !p.config.SkipRotated {
		paths, _ = follow.Files(p.config.LogPath) // reading the log reports any error
	}
	for _, path := range paths {
		found := p.config.look(path)
		evidence.Clues, evidence.Busy = append(evidence.Clues, found.Clues...), append(evidence.Busy, found.Busy...)
	}
	if p.config.Role == RM && len(paths) > 0 && !p.fitsLikelyZone(evidence.Clues) {
		if catalog, err := logfiles.Discover(paths, logfiles.Options{Format: p.config.Format}); err == nil {
			for _, file := range catalog.Files {
				evidence.Clues = append(evidence.Clues, file.Clues...)
			}
		}
	}
	slices.SortFunc(evidence.Clues, func(a, b logzone.Clue) int { return a.At.Compare(b.At) })
	return evidence
}

// fitsLikelyZone spares most first starts a pass through all the log.
func (p *Publisher) fitsLikelyZone(clues []logzone.Clue) bool {
	_, contradicted := logzone.Contradiction(clues, cmp.Or(p.config.Zone.Zone, time.Local))
	return len(clues) > 0 && !contradicted
}

// watchZone chooses the zone to begin with. Without any evidence it is the cluster's, or else that of the machine, where the daemon runs.
func (p *Publisher) watchZone(ctx context.Context) (*zoneWatch, error) {
	w := &zoneWatch{config: p.config}
	evidence := logzone.Evidence{Clues: p.state.Clues}
	if len(evidence.Clues) == 0 {
		evidence = p.firstEvidence()
	}
	var err error
	w.zone, err = logzone.Choose(evidence, w.config.Zone, time.Local)
	if errors.Is(err, logzone.ErrNoOneZone) { // the zone was changed, and reading will come upon that
		evidence = logzone.Evidence{Clues: evidence.Clues[:1]}
		w.zone, err = logzone.Choose(evidence, w.config.Zone, time.Local)
	}
	if errors.Is(err, logzone.ErrNoEvidence) && len(evidence.Busy) > 0 && p.config.KnownZone != nil {
		w.zone, err = p.config.KnownZone(ctx, evidence.Busy[0])
	}
	if errors.Is(err, logzone.ErrNoEvidence) {
		w.zone, err = logzone.On(events.ZoneAssumed, time.Local), nil
	}
	w.clues = evidence.Clues
	return w, err
}

// review takes records that have just been read, up to a time, and reports whether they must be read again in another zone.
func (w *zoneWatch) review(entries []logrecord.Entry, reached time.Time) (changed bool, err error) {
	var fresh []logzone.Clue
	for _, entry := range entries {
		if clue, found := w.finder.Observe(entry); found {
			fresh = logzone.Add(fresh, clue)
		}
	}
	if m := w.finder.DateOrderError(); m != nil && (m.Certain || m.Read.After(time.Now().AddDate(0, 0, 2))) {
		return false, m
	}
	if reached.IsZero() {
		return false, nil
	}
	wall := logrecord.Wall(reached.In(w.zone.Location))
	// Offsets change on the quarter of an hour.
	if quarter := wall.Truncate(logzone.Step); !quarter.Equal(w.lookedIn) || len(w.clues) == 0 && time.Since(w.lookedAt) > repeatInterval {
		w.lookedIn, w.lookedAt = quarter, time.Now()
		for _, clue := range w.config.look(w.config.LogPath).Clues {
			// The end of the log says nothing about lines from before a change of zone.
			if clue.Wall().Sub(wall).Abs() <= logzone.Step || len(logzone.Fitting(slices.Concat(w.clues, fresh, []logzone.Clue{clue}))) > 0 {
				fresh = append(fresh, clue)
			}
		}
	}
	if len(fresh) == 0 {
		return false, nil
	}
	return w.learn(fresh)
}

func (w *zoneWatch) learn(fresh []logzone.Clue) (changed bool, err error) {
	clues := slices.Clone(w.clues)
	for _, clue := range fresh {
		clues = logzone.Add(clues, clue)
	}
	zone, err := logzone.Choose(logzone.Evidence{Clues: clues}, w.config.Zone, w.zone.Location, time.Local)
	if errors.Is(err, logzone.ErrNoOneZone) {
		clues = fresh[len(fresh)-1:]
		zone, err = logzone.Choose(logzone.Evidence{Clues: clues}, w.config.Zone, time.Local)
	}
	if err != nil {
		w.lookedIn = time.Time{}
		return false, err
	}
	changed = zone.Location != w.zone.Location
	w.zone, w.clues = zone, clues[max(0, len(clues)-keptClues):]
	return changed, nil
}

// beginsInSecondPass returns the time of the log's first record, if that lies in the second pass of an hour that daylight saving repeats.
func (c Config) beginsInSecondPass(began time.Time, zone *time.Location) (time.Time, bool) {
	if began.IsZero() || !logrecord.Repeated(logrecord.InZone(began, zone)) {
		return began, false
	}
	paths := []string{c.LogPath}
	if !c.SkipRotated {
		paths, _ = follow.Files(c.LogPath) // reading the log reports any error
	}
	catalog, err := logfiles.Discover(paths, logfiles.Options{Format: c.Format})
	if err != nil || len(catalog.Streams) == 0 {
		return began, false
	}
	for _, file := range catalog.Files {
		file.Clues = append(file.Clues, c.look(file.Entry.Name).Clues...)
	}
	err = catalog.InZones(func(*logfiles.File) *time.Location { return zone })
	first := catalog.Streams[0].Files[0].First
	return first, err == nil && first.After(logrecord.InZone(began, zone))
}

// misread reports whether a position was reached in another zone than one that has since been confirmed.
func misread(at follow.Position, zone logzone.Zone) bool {
	_, offset := at.Began.Zone()
	return zone.Basis == events.ZoneFromLogs && !at.Began.IsZero() && time.Duration(offset)*time.Second != logzone.OffsetAt(at.Began, zone.Location)
}
