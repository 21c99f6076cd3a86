package collector

import (
	"github.com/segmentio/kafka-go"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/store"
)

// record is a decoded Kafka record: an event or, if reject is set, a reject.
type record struct {
	partition int
	offset    int64
	event     store.Event
	reject    *store.Reject
}

func decode(message kafka.Message) record {
	r := record{partition: message.Partition, offset: message.Offset}
	if event, err := events.Decode(message); err != nil {
		r.reject = rejectOf(message, err)
	} else {
		r.event = store.EventOf(event, message.Time)
	}
	return r
}

func rejectOf(message kafka.Message, reason error) *store.Reject {
	reject := &store.Reject{
		Topic:     message.Topic,
		Partition: message.Partition,
		Offset:    message.Offset,
		Time:      message.Time,
		Reason:    reason.Error(),
		Key:       message.Key,
		Value:     message.Value,
	}
	for _, header := range message.Headers {
		reject.Headers = append(reject.Headers, store.Header{Key: header.Key, Value: header.Value})
	}
	return reject
}

func sizeOf(message kafka.Message) int {
	size := len(message.Key) + len(message.Value)
	for _, header := range message.Headers {
		size += len(header.Key) + len(header.Value)
	}
	return size
}
