// Package spool keeps events on disk, in bounded space, until Kafka has them.
package spool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/yarntrail/yarntrail/events"
)

const (
	segmentBytes = 256 << 10
	// maxMemoryBytes is what is held in memory while the disk refuses writes.
	maxMemoryBytes = 2 << 20

	segmentSuffix = ".jsonl"
	lossName      = "lost.json"
)

// Loss counts events that the spool could not keep, and says when they were offered.
type Loss struct {
	Events uint64    `json:"events"`
	Since  time.Time `json:"since,omitzero"`
	Until  time.Time `json:"until,omitzero"`
}

// Spool is a queue for many writers and one reader. When it is full, it keeps the older events.
type Spool struct {
	dir      string
	maxBytes int
	ready    chan struct{}

	mutex    sync.Mutex
	segments []*segment
	serial   uint64
	loss     Loss
	diskErr  error
}

// segment is a run of events, one on a line. Only the last one grows.
type segment struct {
	path   string // "" for one in memory
	memory []byte
	bytes  int
	events int
	sealed bool
}

// stored is an event whose payload is already JSON.
type stored struct {
	Source  events.Source   `json:"source"`
	ID      string          `json:"id"`
	Type    events.Type     `json:"type"`
	Subject string          `json:"subject"`
	Time    time.Time       `json:"time"`
	Data    json.RawMessage `json:"data"`
}

// Open finds what an earlier run left in dir. A folder that cannot be written to is no error: see Status.
func Open(dir string, maxBytes int) (*Spool, error) {
	s := &Spool{dir: dir, maxBytes: maxBytes, ready: make(chan struct{}, 1)}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the spool: %w", err)
	}
	for _, entry := range entries {
		if err := s.load(entry.Name()); err != nil {
			return nil, fmt.Errorf("read the spool: %w", err)
		}
	}
	s.signal()
	return s, nil
}

func (s *Spool) load(name string) error {
	serial, notSegment := strconv.ParseUint(strings.TrimSuffix(name, segmentSuffix), 10, 64)
	if notSegment != nil && name != lossName {
		return nil
	}
	path := filepath.Join(s.dir, name)
	text, err := os.ReadFile(path)
	switch {
	case err != nil:
		return err
	case name != lossName:
		s.serial = serial
		s.segments = append(s.segments, &segment{path: path, bytes: len(text), events: bytes.Count(text, []byte("\n")), sealed: true})
	case json.Unmarshal(text, &s.loss) != nil: // cut short by a crash, but something was lost
		s.loss = Loss{Events: 1, Until: time.Now()}
	}
	return nil
}

// Add queues events. What has been added survives the end of the process, and that of the machine once Sync has run.
func (s *Spool) Add(batch ...events.Event) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	defer s.signal()
	var lost uint64
	for _, e := range batch {
		if line, err := encode(e); err != nil || !s.keep(line) {
			lost++
		}
	}
	if lost > 0 {
		now := time.Now()
		s.loss = Loss{Events: s.loss.Events + lost, Since: cmp.Or(s.loss.Since, now), Until: now}
		s.saveLoss()
	}
}

func encode(e events.Event) ([]byte, error) {
	data, err := json.Marshal(e.Data)
	if err != nil {
		return nil, err
	}
	line, err := json.Marshal(stored{Source: e.Source, ID: e.ID, Type: e.Type, Subject: e.Subject, Time: e.Time, Data: data})
	return append(line, '\n'), err
}

func (s *Spool) keep(line []byte) bool {
	total, inMemory := len(line), len(line)
	for _, g := range s.segments {
		total, inMemory = total+g.bytes, inMemory+len(g.memory)
	}
	if total > s.maxBytes {
		return false
	}
	var g *segment
	if last := len(s.segments) - 1; last >= 0 && !s.segments[last].sealed {
		g = s.segments[last]
	}
	if g == nil || g.path != "" {
		g = s.write(g, line)
	}
	if g.path == "" {
		if inMemory > maxMemoryBytes {
			return false
		}
		g.memory = append(g.memory, line...)
	}
	g.bytes, g.events = g.bytes+len(line), g.events+1
	g.sealed = g.bytes >= segmentBytes
	return true
}

// write appends to a segment on disk, or to a new one if g is nil. If that fails, it returns a new one in memory.
func (s *Spool) write(g *segment, line []byte) *segment {
	isNew := g == nil
	if isNew {
		s.serial++
		g = &segment{path: filepath.Join(s.dir, fmt.Sprintf("%020d%s", s.serial, segmentSuffix))}
	}
	if s.diskErr = appendTo(g.path, line, isNew); s.diskErr != nil {
		// A full disk may have taken half of the line.
		if isNew {
			_ = os.Remove(g.path)
		} else {
			_ = os.Truncate(g.path, int64(g.bytes))
		}
		g.sealed, g, isNew = true, &segment{}, true
	}
	if isNew {
		s.segments = append(s.segments, g)
	}
	return g
}

func appendTo(path string, line []byte, isNew bool) error {
	if isNew {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

func (s *Spool) saveLoss() {
	path := filepath.Join(s.dir, lossName)
	if s.loss.Events == 0 {
		_ = os.Remove(path) // at worst the loss is reported again
		return
	}
	text, err := json.Marshal(s.loss)
	if err == nil {
		err = errors.Join(os.MkdirAll(s.dir, 0o700), os.WriteFile(path, text, 0o600))
	}
	s.diskErr = cmp.Or(s.diskErr, err)
}

func (s *Spool) signal() {
	select {
	case s.ready <- struct{}{}:
	default:
	}
}

// Ready has a value whenever there may be something new for Drain.
func (s *Spool) Ready() <-chan struct{} { return s.ready }

// Status returns how many events wait, and why the last write to disk failed, if it did.
func (s *Spool) Status() (waiting int, diskErr error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, g := range s.segments {
		waiting += g.events
	}
	return waiting, s.diskErr
}

// Sync makes the waiting events durable.
func (s *Spool) Sync() error {
	s.mutex.Lock()
	paths := []string{filepath.Join(s.dir, lossName), s.dir}
	for _, g := range s.segments {
		paths = append(paths, g.path)
	}
	s.mutex.Unlock()
	var errs []error
	for _, path := range paths {
		if file, err := os.Open(path); err == nil {
			errs = append(errs, file.Sync(), file.Close())
		}
	}
	return errors.Join(errs...)
}

// Drain passes on the waiting events, oldest first, and with the last of them any loss.
// It forgets what send has accepted, and stops at the first error.
func (s *Spool) Drain(send func([]events.Event, Loss) error) error {
	for {
		g, loss := s.oldest()
		if g == nil && loss.Events == 0 {
			return nil
		}
		var batch []events.Event
		reported := loss
		if g != nil {
			var damaged uint64
			if batch, damaged = g.read(); damaged > 0 {
				reported = Loss{Events: loss.Events + damaged, Until: time.Now()}
			}
		}
		if err := send(batch, reported); err != nil {
			return err
		}
		s.forget(g, loss)
	}
}

// oldest holds a loss back until the last segment, by when it has stopped growing.
func (s *Spool) oldest() (*segment, Loss) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.segments) == 0 {
		return nil, s.loss
	}
	s.segments[0].sealed = true
	if len(s.segments) > 1 {
		return s.segments[0], Loss{}
	}
	return s.segments[0], s.loss
}

func (g *segment) read() (batch []events.Event, damaged uint64) {
	text := g.memory
	if g.path != "" {
		var err error
		if text, err = os.ReadFile(g.path); err != nil {
			return nil, uint64(g.events)
		}
	}
	for line := range bytes.Lines(text) {
		var e stored
		if json.Unmarshal(line, &e) != nil {
			damaged++
			continue
		}
		batch = append(batch, events.Event{Source: e.Source, ID: e.ID, Type: e.Type, Subject: e.Subject, Time: e.Time, Data: e.Data})
	}
	return batch, damaged
}

func (s *Spool) forget(g *segment, reported Loss) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if g != nil {
		s.segments = slices.Delete(s.segments, 0, 1)
		if g.path != "" {
			_ = os.Remove(g.path) // at worst the next run sends it again
		}
	}
	if reported.Events > 0 {
		if s.loss.Events -= reported.Events; s.loss.Events == 0 {
			s.loss = Loss{}
		} else {
			s.loss.Since = reported.Until
		}
		s.saveLoss()
	}
}
