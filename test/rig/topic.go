package rig

import (
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
)

// partitions is what a collector gives a topic by default.
const partitions = 6

func (topic Topic) client() *kafka.Client { return &kafka.Client{Addr: kafka.TCP(topic.Brokers...)} }

// Create creates the topic as a collector would.
func (topic Topic) Create(t testing.TB) {
	t.Helper()
	created, err := topic.client().CreateTopics(t.Context(), &kafka.CreateTopicsRequest{
		Topics: []kafka.TopicConfig{{Topic: topic.Name, NumPartitions: partitions, ReplicationFactor: 1}},
	})
	require.NoError(t, err)
	require.NoError(t, created.Errors[topic.Name])
}

// Writer returns a writer with the settings of events.Producer, for records that a Producer would not make.
func (topic Topic) Writer(t testing.TB) *kafka.Writer {
	writer := &kafka.Writer{
		Addr: kafka.TCP(topic.Brokers...), Topic: topic.Name, Transport: &kafka.Transport{MetadataTTL: time.Second},
		Balancer: kafka.Murmur2Balancer{}, RequiredAcks: kafka.RequireAll, MaxAttempts: 30,
		Compression: kafka.Snappy, BatchSize: 128, BatchBytes: 900 << 10, BatchTimeout: 5 * time.Millisecond,
	}
	t.Cleanup(func() { _ = writer.Close() })
	return writer
}

// Records counts the records that the topic has taken.
func (topic Topic) Records(t testing.TB) (total int64) {
	t.Helper()
	var ends []kafka.OffsetRequest
	for partition := range partitions {
		ends = append(ends, kafka.LastOffsetOf(partition))
	}
	listed, err := topic.client().ListOffsets(t.Context(), &kafka.ListOffsetsRequest{Topics: map[string][]kafka.OffsetRequest{topic.Name: ends}})
	require.NoError(t, err)
	for _, partition := range listed.Topics[topic.Name] {
		require.NoError(t, partition.Error)
		total += partition.LastOffset
	}
	return total
}

// AwaitCommitted waits until a group has committed all that the topic holds now. It fails if the group stalls.
func (topic Topic) AwaitCommitted(t testing.TB, group string) {
	t.Helper()
	request := &kafka.OffsetFetchRequest{GroupID: group, Topics: map[string][]int{}}
	for partition := range partitions {
		request.Topics[topic.Name] = append(request.Topics[topic.Name], partition)
	}
	records := topic.Records(t)
	for most, grewAt := int64(0), time.Now(); ; time.Sleep(100 * time.Millisecond) {
		var committed int64
		fetched, err := topic.client().OffsetFetch(t.Context(), request)
		if err == nil { // a new broker has no coordinator yet
			for _, partition := range fetched.Topics[topic.Name] {
				committed += max(0, partition.CommittedOffset)
			}
		}
		if committed >= records {
			return
		}
		if committed > most {
			most, grewAt = committed, time.Now()
		}
		require.Less(t, time.Since(grewAt), 2*patience, "%d of %d records were collected (%v)", committed, records, err)
	}
}
