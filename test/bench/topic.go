package bench

import (
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/collector"
	"github.com/yarntrail/yarntrail/test/rig"
)

func clientOf(topic rig.Topic) *kafka.Client { return &kafka.Client{Addr: kafka.TCP(topic.Brokers...)} }

// CreateTopic creates a topic with a collector's default number of partitions.
func CreateTopic(t testing.TB, topic rig.Topic) {
	t.Helper()
	created, err := clientOf(topic).CreateTopics(t.Context(), &kafka.CreateTopicsRequest{
		Topics: []kafka.TopicConfig{{Topic: topic.Name, NumPartitions: collector.DefaultPartitions, ReplicationFactor: 1}},
	})
	require.NoError(t, err)
	require.NoError(t, created.Errors[topic.Name])
}

// Records counts the records that a topic has taken.
func Records(t testing.TB, topic rig.Topic) (total int64) {
	t.Helper()
	var ends []kafka.OffsetRequest
	for partition := range collector.DefaultPartitions {
		ends = append(ends, kafka.LastOffsetOf(partition))
	}
	listed, err := clientOf(topic).ListOffsets(t.Context(), &kafka.ListOffsetsRequest{Topics: map[string][]kafka.OffsetRequest{topic.Name: ends}})
	require.NoError(t, err)
	for _, partition := range listed.Topics[topic.Name] {
		require.NoError(t, partition.Error)
		total += partition.LastOffset
	}
	return total
}

// AwaitCollected waits until the group of StartCollector has committed all that the topic holds.
func AwaitCollected(t testing.TB, topic rig.Topic) {
	t.Helper()
	AwaitCommitted(t, topic, topic.Name)
}

// AwaitCommitted waits until a group has committed all that the topic holds.
func AwaitCommitted(t testing.TB, topic rig.Topic, group string) {
	t.Helper()
	request := &kafka.OffsetFetchRequest{GroupID: group, Topics: map[string][]int{}}
	for partition := range collector.DefaultPartitions {
		request.Topics[topic.Name] = append(request.Topics[topic.Name], partition)
	}
	records := Records(t, topic)
	for deadline := time.Now().Add(10 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		var committed int64
		fetched, err := clientOf(topic).OffsetFetch(t.Context(), request)
		if err == nil { // a new broker has no coordinator yet
			for _, partition := range fetched.Topics[topic.Name] {
				committed += max(0, partition.CommittedOffset)
			}
		}
		if committed >= records {
			return
		}
		require.True(t, time.Now().Before(deadline), "%d of %d records were collected (%v)", committed, records, err)
	}
}
