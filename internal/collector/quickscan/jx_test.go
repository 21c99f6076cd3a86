package quickscan

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/go-faster/jx"
	"github.com/segmentio/kafka-go"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/store/write"
)

// EventByJX does Event's job with jx, the library that came nearest, for BenchmarkEvent to compare.
func EventByJX(message *kafka.Message) (e write.Event, ok bool) {
	// jx does not check UTF-8.
	if !isStructured(message) || !utf8.Valid(message.Value) {
		return e, false
	}
	rest, ok := readAttributes(message.Value, &e)
	shape := shapes[events.Type(e.Type)]
	if !ok || shape == nil || !isTrimmed(e.ID) || !isTrimmed(e.Subject) ||
		!isWord(e.Source) || !isSource(e.Source) || !shape.isSubject(e.Subject) {
		return e, false
	}
	if string(rest) == "}" {
		return e, shape.required == 0
	}
	// The data comes last, so its text is known without a pass to find its end.
	if !strings.HasPrefix(view(rest), `,"data":{`) || !strings.HasSuffix(view(rest), "}}") {
		return e, false
	}
	data := rest[len(`,"data":`) : len(rest)-1]
	e.Data = view(data)
	return e, shape.fits(data)
}

// readAttributes reads the attributes in the order in which the SDK writes them, and returns what follows the last.
func readAttributes(value []byte, e *write.Event) (rest []byte, ok bool) {
	var d jx.Decoder
	d.ResetBytes(value)
	members, err := d.ObjIter()
	if err != nil || attribute(&d, &members, "specversion") != event.CloudEventsVersionV1 {
		return nil, false
	}
	e.ID = attribute(&d, &members, "id")
	e.Source = attribute(&d, &members, "source")
	e.Type = attribute(&d, &members, "type")
	e.Subject = attribute(&d, &members, "subject")
	more := members.Next()
	if more && string(members.Key()) == "datacontenttype" {
		more = readString(&d) == event.ApplicationJSON && members.Next()
	}
	if !more || string(members.Key()) != "time" {
		return nil, false
	}
	raw, err := d.Raw()
	if err != nil {
		return nil, false
	}
	end := cap(value) - cap(raw) + len(raw) // jx tells no offset, but raw is a slice of value
	e.Time, ok = parseTime(unquote(view(raw)))
	// jx copies a string that has escapes, and the event's text must lie in the value.
	return value[end:], ok && !strings.Contains(view(value[:end]), `\`)
}

// attribute returns the next member's string, or nothing if that member has another name or type.
func attribute(d *jx.Decoder, members *jx.ObjIter, name string) string {
	if !members.Next() || string(members.Key()) != name {
		return ""
	}
	return readString(d)
}

func readString(d *jx.Decoder) string {
	text, err := d.StrBytes()
	if err != nil {
		return ""
	}
	return view(text)
}

// unquote returns a JSON string's text with its escapes as they are, or nothing for any other value.
func unquote(raw string) string {
	if raw[0] != '"' {
		return ""
	}
	return raw[1 : len(raw)-1]
}

// view shares memory with text, because a copy would double a batch's memory.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// isTrimmed reports text that is not empty, and that the SDK would not trim.
func isTrimmed(text string) bool { return text != "" && strings.TrimSpace(text) == text }

func isWord(text string) bool {
	for i := range len(text) {
		if !wordBytes[text[i]] {
			return false
		}
	}
	return true
}

// fits takes an object whose fields come in the struct's order, which also rules out repeats.
func (s *shape) fits(data []byte) bool {
	var d jx.Decoder
	d.ResetBytes(data)
	members, err := d.ObjIter()
	if err != nil {
		return false
	}
	more, missing := members.Next(), s.required
	for i := 0; more && i < len(s.fields); i++ {
		if f := &s.fields[i]; f.key[1:len(f.key)-len(`":`)] == string(members.Key()) {
			if raw, err := d.Raw(); err != nil || !f.takes(raw) {
				return false
			}
			more, missing = members.Next(), missing&^(1<<i)
		}
	}
	return !more && missing == 0 && members.Err() == nil && errors.Is(d.Skip(), io.EOF)
}

// takes checks a value that is known to be JSON.
func (f *field) takes(raw jx.Raw) (ok bool) {
	var err error
	switch text := view(raw); f.kind {
	case kindString:
		return text[0] == '"' && !mayHaveSurrogate(text)
	case kindStrings:
		return areStrings(raw) && !mayHaveSurrogate(text)
	case kindBool:
		return text == "true" || text == "false"
	case kindUint32:
		_, err = strconv.ParseUint(text, 10, 32)
	case kindUint64:
		_, err = strconv.ParseUint(text, 10, 64)
	case kindInt32:
		_, err = strconv.ParseInt(text, 10, 32)
	case kindFloat:
		_, err = strconv.ParseFloat(text, 64)
	case kindTime:
		_, ok = parseTime(unquote(text))
		return ok
	case kindEnum:
		return slices.Contains(f.values, unquote(text))
	case kindContainerID:
		return isContainerID(unquote(text))
	default:
		return false
	}
	return err == nil
}

// mayHaveSurrogate finds the escapes that could be half of a pair, which jx lets through and ClickHouse cannot read.
func mayHaveSurrogate(text string) bool {
	return strings.Contains(text, `\`) && (strings.Contains(text, `\ud`) || strings.Contains(text, `\uD`))
}

func areStrings(raw jx.Raw) bool {
	var d jx.Decoder
	d.ResetBytes(raw)
	items, err := d.ArrIter()
	if err != nil {
		return false
	}
	for items.Next() {
		if d.Next() != jx.String || d.Skip() != nil {
			return false
		}
	}
	return items.Err() == nil
}
