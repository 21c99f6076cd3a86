package yarnrest

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/yarntext"
)

// decode reads a JSON object with or without its root wrapper.
func decode(body []byte, root string, target any) error {
	var members map[string]json.RawMessage
	if json.Unmarshal(body, &members) != nil {
		return fmt.Errorf("the reply is not a JSON object: %.60q", body)
	}
	if inner, wrapped := members[root]; wrapped {
		body = inner
	}
	if isEmpty(body) {
		return nil
	}
	return json.Unmarshal(body, target)
}

// A program's colored output ends up in diagnostics, and Java writes it into XML, which forbids it.
var controlCharacter = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]|&#x(?i:[0-8bcef]|1[0-9a-f]);|&#([0-8]|1[124-9]|2\d|3[01]);`)

func decodeXML(body []byte, target any) error {
	return xml.Unmarshal(controlCharacter.ReplaceAll(bytes.ToValidUTF8(body, nil), nil), target)
}

func isEmpty(value []byte) bool {
	text := string(bytes.TrimSpace(value))
	return text == "null" || text == "{}" || text == `""`
}

// list is an array, a lone element or nothing, as Jersey's versions variously write it.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(value []byte) error {
	switch {
	case isEmpty(value):
		return nil
	case value[0] == '[':
		return json.Unmarshal(value, (*[]T)(l))
	}
	*l = make(list[T], 1)
	return json.Unmarshal(value, &(*l)[0])
}

// Text is a string. Jersey writes some that look like numbers or booleans without quotes.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(value []byte) error {
	switch {
	case value[0] == '"':
		return json.Unmarshal(value, (*string)(t))
	case value[0] != '{' && value[0] != '[' && !isEmpty(value):
		*t = Text(value)
	}
	return nil
}

// Number is a number with or without quotes. Anything else is unknown.
type Number struct {
	value float64
	known bool
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *Number) UnmarshalJSON(text []byte) error { return n.UnmarshalText(bytes.Trim(text, `"`)) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Number) UnmarshalText(text []byte) error {
	const exactLimit = 1 << 53
	if value, err := strconv.ParseFloat(string(text), 64); err == nil && math.Abs(value) <= exactLimit {
		*n = Number{value: value, known: true}
	}
	return nil
}

// Positive reports whether the number is known and above zero.
func (n Number) Positive() bool { return n.value > 0 }

// Time reads epoch milliseconds. YARN's 0 for "not yet" or "hidden" gives the zero time.
func (n Number) Time() time.Time { return yarntext.EpochMillis(int64(n.value)) }

// Uint64 rounds the number, and returns nil if it is unknown or negative.
func (n Number) Uint64() *uint64 {
	if !n.known || n.value < 0 {
		return nil
	}
	return new(uint64(math.Round(n.value)))
}

// Uint32 is Uint64 for a number that must fit 32 bits.
func (n Number) Uint32() *uint32 {
	if n.Uint64() == nil || n.value > math.MaxUint32 {
		return nil
	}
	return new(uint32(*n.Uint64()))
}

// ExitStatus returns nil for an unknown number and for YARN's -1000.
func (n Number) ExitStatus() *events.ExitStatus {
	if !n.known || math.Abs(n.value) > math.MaxInt32 || events.ExitStatus(n.value) == events.ExitUnset {
		return nil
	}
	return new(events.ExitStatus(n.value))
}
