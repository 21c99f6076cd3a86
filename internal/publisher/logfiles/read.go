package logfiles

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/yarntrail/yarntrail/internal/platform/unpack"
	"github.com/yarntrail/yarntrail/internal/yarn/logline"
	"github.com/yarntrail/yarntrail/internal/yarn/logrecord"
)

// Pass is one reading of some files of a daemon, in their order. Only Files and Entry are required.
type Pass struct {
	Files []*File
	// Zone is that of their times. Nil means UTC.
	Zone *time.Location
	// Keep and KeepAfter choose records, as in logrecord.Options.
	Keep      func(logger []byte) bool
	KeepAfter time.Duration
	// Entry takes each kept record. An error from it ends all reading.
	Entry func(logrecord.Entry) error
	// End follows the last, with what the last file has turned out to hold.
	End func(logrecord.Overview) error
	// Damage hears of lines that could not be read in full.
	Damage func(logrecord.Damage)
	// Broken hears of a file that could not be read to its end. Reading goes on with the next.
	Broken func(path string, err error)
	// Progress hears how many more bytes of text have been read.
	Progress func(bytes int64)
}

// running is a pass that has come as far as one of its files.
type running struct {
	Pass
	records *logrecord.Assembler
	// Files before done are read, and those before started have begun.
	done, started int
}

// Read makes the passes. They take turns where their files share a bundle, so that it is gone through
// once for each step back that a daemon's rotated files take in it, and not once for each file.
func Read(ctx context.Context, passes ...Pass) error {
	var open []*running
	for _, pass := range passes {
		options := logrecord.Options{Format: pass.Files[0].format, Zone: pass.Zone, Keep: pass.Keep, KeepAfter: pass.KeepAfter, OnDamage: pass.Damage}
		records := logrecord.NewAssembler(options)
		if first := pass.Files[0].First; pass.Zone != nil && logrecord.Repeated(first) {
			records.BeginAt(first)
		}
		open = append(open, &running{Pass: pass, records: records})
	}
	var cursor unpack.Cursor
	defer cursor.Close()
	for place := -1; len(open) > 0; {
		next := open[0].next()
		if next.Entry.Sequential() {
			next = nextAfter(open, place)
			place = next.place
		}
		if err := readEntry(ctx, &cursor, next, open); err != nil {
			return err
		}
		open = slices.DeleteFunc(open, func(r *running) bool { return r.done == len(r.Files) })
	}
	return nil
}

func (r *running) next() *File { return r.Files[r.done] }

// nextAfter returns the nearest file that is due after a place, or else the first.
func nextAfter(open []*running, place int) *File {
	distance := func(r *running) uint { return uint(r.next().place - place - 1) } // those before the place wrap around to the end
	return slices.MinFunc(open, func(a, b *running) int { return cmp.Compare(distance(a), distance(b)) }).next()
}

// share is a file of a pass, among the others in its entry.
type share struct {
	*running
	index int
}

// readEntry reads the entry of a file for all the passes that have come to it.
func readEntry(ctx context.Context, cursor *unpack.Cursor, file *File, open []*running) error {
	var here []*running
	shares := map[logline.Sender][]share{}
	for _, r := range open {
		if r.next().Entry == file.Entry {
			here = append(here, r)
		}
		for ; r.done < len(r.Files) && r.next().Entry == file.Entry; r.done++ {
			shares[r.next().sender] = append(shares[r.next().sender], share{r, r.done})
		}
	}
	sender, takers := file.sender, shares[file.sender]
	take := func(line *logline.Line) {
		if line.Sender != sender {
			sender, takers = line.Sender, shares[line.Sender]
		}
		for _, s := range takers {
			if s.index >= s.started {
				s.started = s.index + 1
				s.records.StartFile(s.Files[s.index].Path, s.Files[s.index].Layout)
			}
			s.records.Take(line)
		}
	}
	content, err := cursor.Open(file.Entry)
	if err != nil {
		err = &readError{withoutPath(err)}
	} else {
		err = newText(content, file.format, file.wrapping, take).read(func(chunk int) error {
			for _, r := range here {
				if err := r.deliver(r.records.Ready(), chunk); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	broken, isBroken := errors.AsType[*readError](err)
	if err != nil && !isBroken {
		return err
	}
	for _, r := range here {
		if isBroken && r.Broken != nil {
			r.Broken(file.Entry.Name, broken.cause)
		}
		if err := r.endIfDone(); err != nil {
			return err
		}
	}
	return nil
}

func (r *running) deliver(entries []logrecord.Entry, bytes int) error {
	for _, entry := range entries {
		if err := r.Entry(entry); err != nil {
			return err
		}
	}
	if r.Progress != nil {
		r.Progress(int64(bytes))
	}
	return nil
}

func (r *running) endIfDone() error {
	if r.done < len(r.Files) {
		return nil
	}
	if err := r.deliver(r.records.Flush(), 0); err != nil || r.End == nil {
		return err
	}
	return r.End(r.records.Overview())
}
