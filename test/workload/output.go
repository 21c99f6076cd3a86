package workload

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/logrecord"
	"github.com/yarntrail/yarntrail/internal/yarn/nmlog"
	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
)

type tracker interface {
	Observe(logrecord.Record) ([]events.Event, error)
	Flush() []events.Event
}

// Events yields what the real trackers make of all the lines. It panics if they cannot read one.
func (g *Generator) Events(cluster string, scope rmlog.Scope) iter.Seq[events.Event] {
	trackers := []tracker{rmlog.NewTracker(cluster, scope)}
	for _, n := range g.nodes {
		trackers = append(trackers, nmlog.NewTracker(cluster, n.daemon.Host()))
	}
	return func(yield func(events.Event) bool) {
		yieldAll := func(batch []events.Event) bool {
			for _, e := range batch {
				if !yield(e) {
					return false
				}
			}
			return true
		}
		for line := range g.Lines() {
			logger := line.Logger[strings.LastIndexByte(line.Logger, '.')+1:]
			batch, err := trackers[line.Daemon].Observe(logrecord.Record{Time: line.Time, Level: line.level(), Logger: logger, Message: line.Message})
			if err != nil {
				panic(fmt.Errorf("%w: %s", err, line.Message))
			}
			if !yieldAll(batch) {
				return
			}
		}
		for _, t := range trackers {
			if !yieldAll(t.Flush()) {
				return
			}
		}
	}
}

// WriteLogs appends lines to their daemons' logs in a folder.
func WriteLogs(dir string, lines iter.Seq[Line]) error {
	const bufferBytes = 16 << 20
	pending, size := map[Daemon][]byte{}, 0
	flush := func() error {
		for daemon, text := range pending {
			file, err := os.OpenFile(filepath.Join(dir, daemon.LogName()), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
			if err != nil {
				return err
			}
			_, err = file.Write(text)
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
		}
		clear(pending)
		size = 0
		return nil
	}
	for line := range lines {
		pending[line.Daemon] = line.Append(pending[line.Daemon])
		if size += len(line.Logger) + len(line.Message); size >= bufferBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}
