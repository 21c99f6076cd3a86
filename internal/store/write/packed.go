package write

import (
	"encoding/binary"
	"slices"
	"time"
	"unsafe"
)

// packed is events one after another. Those of an app then lie together in memory, and the garbage collector has no pointer to follow.
type packed []byte

func (e *Event) texts() [6]*string {
	return [...]*string{&e.Source, &e.ID, &e.Type, &e.Subject, &e.Data, &e.Attributes}
}

func (p *packed) add(e *Event) {
	// Append alone would grow a large slice by a quarter at a time.
	if cap(*p)-len(*p) < 512 {
		*p = slices.Grow(*p, len(*p)+1024)
	}
	grown := binary.AppendVarint(*p, e.Time.UnixMilli())
	for _, text := range e.texts() {
		grown = append(binary.AppendUvarint(grown, uint64(len(*text))), *text...)
	}
	*p = grown
}

// next fills in the first event, and returns the rest. The event's text lies in the packed bytes, which never change.
func (p packed) next(e *Event) (rest packed) {
	millis, n := binary.Varint(p)
	e.Time, rest = time.UnixMilli(millis), p[n:]
	for _, text := range e.texts() {
		length, n := binary.Uvarint(rest)
		*text, rest = unsafe.String(unsafe.SliceData(rest[n:]), length), rest[n+int(length):]
	}
	return rest
}
