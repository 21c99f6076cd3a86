package events

import (
	"fmt"
	"strconv"
	"strings"
)

// AppID identifies an application within one cluster.
type AppID struct {
	// ClusterTimestamp is when the accepting ResourceManager became active, in epoch milliseconds.
	ClusterTimestamp int64
	Number           int32
}

// AttemptID identifies one attempt to run an application.
type AttemptID struct {
	App    AppID
	Number int32
}

// ContainerID identifies a container. Number restarts in each Epoch.
type ContainerID struct {
	Attempt AttemptID
	Epoch   int32
	Number  int64
}

const (
	appPrefix       = "application_"
	attemptPrefix   = "appattempt_"
	containerPrefix = "container_"

	// YARN packs a container's epoch and number into one 64-bit integer.
	epochBits           = 24
	containerNumberBits = 40
)

// ParseAppID parses an id such as application_1700000000000_0042.
func ParseAppID(text string) (AppID, error) {
	fields := newIDFields(text, appPrefix)
	id := fields.app()
	if !fields.complete() {
		return AppID{}, notAnID(text, "an application", "application_1700000000000_0042")
	}
	return id, nil
}

// ParseAttemptID parses an id such as appattempt_1700000000000_0042_000001.
func ParseAttemptID(text string) (AttemptID, error) {
	fields := newIDFields(text, attemptPrefix)
	id := fields.attempt()
	if !fields.complete() {
		return AttemptID{}, notAnID(text, "an attempt", "appattempt_1700000000000_0042_000001")
	}
	return id, nil
}

// ParseContainerID parses an id such as container_e03_1700000000000_0042_01_000007.
func ParseContainerID(text string) (ContainerID, error) {
	var id ContainerID
	fields := newIDFields(text, containerPrefix)
	if rest, hasEpoch := strings.CutPrefix(fields.rest, "e"); hasEpoch {
		fields.rest = rest
		id.Epoch = int32(fields.number(epochBits))
	}
	id.Attempt = fields.attempt()
	id.Number = fields.number(containerNumberBits)
	if !fields.complete() {
		return ContainerID{}, notAnID(text, "a container", "container_1700000000000_0042_01_000007")
	}
	return id, nil
}

// AppOf returns the application that an application, attempt or container id belongs to.
func AppOf(id string) (AppID, bool) {
	switch {
	case strings.HasPrefix(id, containerPrefix):
		container, err := ParseContainerID(id)
		return container.Attempt.App, err == nil
	case strings.HasPrefix(id, attemptPrefix):
		attempt, err := ParseAttemptID(id)
		return attempt.App, err == nil
	case strings.HasPrefix(id, appPrefix):
		app, err := ParseAppID(id)
		return app, err == nil
	}
	return AppID{}, false
}

// String returns the id as YARN prints it.
func (id AppID) String() string {
	return string(id.appendFields(append(make([]byte, 0, 64), appPrefix...)))
}

// String returns the id as YARN prints it.
func (id AttemptID) String() string {
	text := id.App.appendFields(append(make([]byte, 0, 64), attemptPrefix...))
	return string(appendPadded(append(text, '_'), int64(id.Number), 6))
}

// String returns the id as YARN prints it.
func (id ContainerID) String() string {
	text := append(make([]byte, 0, 64), containerPrefix...)
	if id.Epoch > 0 {
		text = append(appendPadded(append(text, 'e'), int64(id.Epoch), 2), '_')
	}
	text = id.Attempt.App.appendFields(text)
	text = appendPadded(append(text, '_'), int64(id.Attempt.Number), 2)
	return string(appendPadded(append(text, '_'), id.Number, 6))
}

// MarshalText implements encoding.TextMarshaler.
func (id AppID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// MarshalText implements encoding.TextMarshaler.
func (id AttemptID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// MarshalText implements encoding.TextMarshaler.
func (id ContainerID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *AppID) UnmarshalText(text []byte) (err error) {
	*id, err = parseCanonical(string(text), ParseAppID)
	return err
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *AttemptID) UnmarshalText(text []byte) (err error) {
	*id, err = parseCanonical(string(text), ParseAttemptID)
	return err
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ContainerID) UnmarshalText(text []byte) (err error) {
	*id, err = parseCanonical(string(text), ParseContainerID)
	return err
}

// parseCanonical insists on YARN's own spelling, because the store joins ids as text.
func parseCanonical[ID fmt.Stringer](text string, parse func(string) (ID, error)) (ID, error) {
	id, err := parse(text)
	if err == nil && id.String() != text {
		err = fmt.Errorf("%.100q must be written %s", text, id)
	}
	return id, err
}

func (id AppID) appendFields(text []byte) []byte {
	text = strconv.AppendInt(text, id.ClusterTimestamp, 10)
	return appendPadded(append(text, '_'), int64(id.Number), 4)
}

func appendPadded(text []byte, n int64, width int) []byte {
	var buffer [20]byte
	digits := strconv.AppendInt(buffer[:0], n, 10)
	for range width - len(digits) {
		text = append(text, '0')
	}
	return append(text, digits...)
}

func notAnID(text, kind, example string) error {
	return fmt.Errorf("%.100q is not %s id such as %s", text, kind, example)
}

// idFields reads the underscore-separated numbers of an id and remembers any failure.
type idFields struct {
	rest  string
	more  bool
	valid bool
}

func newIDFields(text, prefix string) idFields {
	rest, valid := strings.CutPrefix(text, prefix)
	return idFields{rest: rest, valid: valid}
}

func (f *idFields) number(bits int) int64 {
	var digits string
	digits, f.rest, f.more = strings.Cut(f.rest, "_")
	n, err := strconv.ParseUint(digits, 10, bits)
	f.valid = f.valid && err == nil
	return int64(n)
}

func (f *idFields) app() AppID {
	return AppID{ClusterTimestamp: f.number(63), Number: int32(f.number(31))}
}

func (f *idFields) attempt() AttemptID {
	return AttemptID{App: f.app(), Number: int32(f.number(31))}
}

func (f *idFields) complete() bool { return f.valid && !f.more }
