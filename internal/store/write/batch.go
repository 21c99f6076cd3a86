// Package write inserts events and records.
package write

import (
	"encoding/json"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/yarntrail/yarntrail/events"
)

// Event is a valid CloudEvent as it is stored.
type Event struct {
	Source, ID, Type, Subject string
	Time                      time.Time
	Data                      string
	// Attributes holds all further attributes as a JSON object, and is empty if there are none.
	Attributes string
}

// EventOf converts an event that events.Decode accepted. One without a time takes its Kafka record's.
func EventOf(e event.Event, recordTime time.Time) Event {
	stored := Event{Source: e.Source(), ID: e.ID(), Type: e.Type(), Subject: e.Subject(), Time: e.Time(), Data: string(e.Data())}
	if stored.Time.IsZero() {
		stored.Time = recordTime
	}
	attributes := map[string]json.RawMessage{}
	for name, value := range e.Extensions() {
		attributes[name], _ = json.Marshal(value) // the SDK admits only types that encode
	}
	if contentType := e.DataContentType(); contentType != "" && contentType != event.ApplicationJSON {
		attributes["datacontenttype"], _ = json.Marshal(contentType)
	}
	if dataSchema := e.DataSchema(); dataSchema != "" {
		attributes["dataschema"], _ = json.Marshal(dataSchema)
	}
	if len(attributes) > 0 {
		encoded, _ := json.Marshal(attributes)
		stored.Attributes = string(encoded)
	}
	return stored
}

// Reject is a Kafka record that holds no valid event.
type Reject struct {
	Topic      string
	Partition  int
	Offset     int64
	Time       time.Time
	Reason     string
	Key, Value []byte
	Headers    []Header
}

// Header is one header of a Kafka record.
type Header struct {
	Key   string
	Value []byte
}

// Batch collects rows for one insert. Its zero value is empty.
type Batch struct {
	events     []*Event
	groups     []*Group // of the events, once they have been asked for
	heartbeats []Event
	rejects    []Reject
	bytes      int
}

// Add appends an event.
func (b *Batch) Add(e Event) { b.AddShared(&e) }

// AddShared appends an event without copying it. It must not change until the batch is inserted.
func (b *Batch) AddShared(e *Event) {
	if e.Type == string(events.PublisherHeartbeat) {
		b.heartbeats = append(b.heartbeats, *e)
	} else {
		b.events, b.groups = append(b.events, e), nil
	}
	b.bytes += len(e.Source) + len(e.ID) + len(e.Type) + len(e.Subject) + len(e.Data) + len(e.Attributes)
}

// Reject appends a record that is set aside.
func (b *Batch) Reject(r Reject) {
	b.rejects = append(b.rejects, r)
	b.bytes += len(r.Reason) + len(r.Key) + len(r.Value)
	for _, header := range r.Headers {
		b.bytes += len(header.Key) + len(header.Value)
	}
}

// Heartbeats returns the events that are no history.
func (b *Batch) Heartbeats() []Event { return b.heartbeats }

// Bytes returns the size of the rows' text.
func (b *Batch) Bytes() int { return b.bytes }

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	clear(b.events)
	*b = Batch{events: b.events[:0]}
}
