// Package quickscan reads the events that publishers send by the million, in one pass and without allocating.
//
// It never rejects: what it does not recognise as plainly valid is left to events.Decode, which has the last word.
// It scans by itself because the same checks take over 1.5 times as long on a JSON library: see BenchmarkEvent.
package quickscan

import (
	"fmt"
	"strings"
	"time"
	"unsafe"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/segmentio/kafka-go"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/store/write"
)

// Event returns what write.EventOf would make of events.Decode's result, or false if the record needs them.
// The event's text shares memory with the record's value, which must not change afterwards.
func Event(message *kafka.Message) (e write.Event, ok bool) {
	if !isStructured(message) {
		return e, false
	}
	// The SDK writes the attributes in this order.
	c := cursor{rest: unsafe.String(unsafe.SliceData(message.Value), len(message.Value))} // a copy would double a batch's memory
	e.ID = c.attribute(`{"specversion":"1.0","id":"`)
	e.Source = c.attribute(`,"source":"`)
	e.Type = c.attribute(`,"type":"`)
	e.Subject = c.attribute(`,"subject":"`)
	c.skip(`,"datacontenttype":"application/json"`)
	e.Time, ok = parseTime(c.attribute(`,"time":"`))
	shape := shapes[events.Type(e.Type)]
	if c.lost || !ok || shape == nil || !shape.isSubject(e.Subject) || !isSource(e.Source) {
		return e, false
	}
	if !c.skip(`,"data":`) {
		e.Attributes, ok = closings[c.rest]
		return e, ok && shape.required == 0
	}
	from := c.rest
	if !shape.skipObject(&c) {
		return e, false
	}
	e.Data = from[:len(from)-len(c.rest)]
	e.Attributes, ok = closings[c.rest]
	return e, ok
}

// closings has the stored attributes for each usual end of an event.
var closings = func() map[string]string {
	known := map[string]string{"}": ""}
	for reading := range 10 {
		member := fmt.Sprintf(`"%s":%d}`, events.ReadingAttribute, reading)
		known[","+member] = "{" + member
	}
	return known
}()

func isStructured(message *kafka.Message) bool {
	size := len(message.Value)
	for _, header := range message.Headers {
		size += len(header.Key) + len(header.Value)
	}
	return size <= events.MaxEventBytes && (len(message.Headers) == 0 ||
		message.Headers[0].Key == "content-type" && string(message.Headers[0].Value) == event.ApplicationCloudEventsJSON)
}

func isSource(source string) bool {
	_, err := events.Source(source).Cluster()
	return err == nil
}

// parseTime takes UTC times well inside the years that the store holds.
func parseTime(text string) (time.Time, bool) {
	const seconds = len("2006-01-02T15:04:05")
	if len(text) <= seconds || len(text) > seconds+len(".999999999Z") || !strings.HasPrefix(text, "20") ||
		text[len("2006-01-02T15")] != ':' || text[seconds] == ',' || text[len(text)-1] != 'Z' {
		return time.Time{}, false
	}
	parsed, err := time.Parse(time.RFC3339, text)
	return parsed, err == nil
}
