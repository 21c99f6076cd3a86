package collector

import (
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/test/rig"
)

// readAndStopped has stored n events, and goes on as a new process would.
func readAndStopped(t *testing.T, n int) *fixture {
	t.Helper()
	f := prepared(t, Config{Partitions: 1})
	f.send(n, events.Structured)
	stop := f.start()
	f.requireAllStored()
	require.NoError(t, stop())
	f.Collector = New(f.config, f.store)
	require.NoError(t, f.Prepare(t.Context()))
	return f
}

// admin uses franz-go, because kafka-go cannot delete records.
func (f *fixture) admin(request kmsg.Request) {
	f.t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(f.config.Brokers...))
	require.NoError(f.t, err)
	defer client.Close()
	_, err = client.Request(f.t.Context(), request)
	require.NoError(f.t, err)
}

func (f *fixture) client() *kafka.Client {
	client, release := f.newClient(f.config.Topic)
	f.t.Cleanup(release)
	return client
}

func (f *fixture) deleteTopic() {
	f.t.Helper()
	client := f.client()
	reply, err := client.DeleteTopics(f.t.Context(), &kafka.DeleteTopicsRequest{Topics: []string{f.config.Topic}})
	require.NoError(f.t, err)
	require.NoError(f.t, reply.Errors[f.config.Topic])
	require.EventuallyWithT(f.t, func(t *assert.CollectT) {
		_, err := rangesOf(f.t.Context(), client, f.config.Topic)
		assert.ErrorIs(t, err, kafka.UnknownTopicOrPartition)
	}, patience, 10*time.Millisecond)
}

func (f *fixture) awaitAllStored() {
	f.t.Helper()
	require.Eventually(f.t, func() bool { return f.count("events WHERE app_id != ''") == f.sent }, patience, 50*time.Millisecond)
}

func TestRecordsThatKafkaDeletedAreAGap(t *testing.T) {
	rig.Slow(t)
	reader := meter(t)
	f := readAndStopped(t, 2)
	f.send(8, events.Structured)
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: f.config.Topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 5}}}}
	f.admin(request)

	mend := f.breakInserts()
	stop := f.start()
	f.awaitLog("cannot insert into ClickHouse", 1)
	require.Error(t, stop(), "the offset must not pass a loss that is not stored")
	mend()

	f.start()
	require.NoError(t, f.caughtUpWithin(patience))
	assert.Equal(t, 7, f.count("events WHERE app_id != ''"))
	assert.Equal(t, 1, f.count("gaps"))
	assert.Equal(t, 1, f.count("gaps WHERE kind = 'records_deleted' AND cluster = 'test' AND events = 3 AND since IS NULL"))
	assert.Contains(t, f.logged(), "Kafka deleted offsets 2 to 4")
	assert.InDelta(t, 1, measure(t, reader)["gaps kind=records_deleted"], 0)
}

func TestARecreatedTopicIsAGapAndIsReadFromItsStart(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	for name, test := range map[string]struct {
		newRecords    int
		offsetRemains bool
	}{
		"Kafka drops the offset":            {newRecords: 8},
		"the offset is past the end":        {newRecords: 2, offsetRemains: true},
		"the topic has outgrown the offset": {newRecords: 8, offsetRemains: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := readAndStopped(t, 5)
			before, err := committedOf(t.Context(), f.client(), f.config.Group, f.config.Topic, []int{0})
			require.NoError(t, err)
			f.deleteTopic()
			require.NoError(t, f.Prepare(t.Context()))
			f.send(test.newRecords, events.Structured)
			if test.offsetRemains { // as after a commit that was under way
				require.NoError(t, membership{Collector: f.Collector, generation: &kafka.Generation{ID: -1}, client: f.client()}.commit(t.Context(), before))
			}
			f.start()
			f.awaitAllStored()
			assert.Equal(t, 1, f.awaitSome("gaps WHERE kind = 'topic_reset' AND cluster = 'test'"))
		})
	}
}

func TestATopicRecreatedUnderARunningCollectorIsAGap(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	f := readAndStopped(t, 5)
	f.start()
	f.awaitReady()
	require.Zero(t, f.count("gaps"))
	f.deleteTopic()
	f.awaitLog("was deleted", 1)
	require.Error(t, f.Ready())
	require.NoError(t, f.ensureTopic(t.Context()))
	f.send(8, events.Structured)
	f.awaitAllStored()
	assert.Equal(t, 1, f.awaitSome("gaps WHERE kind = 'topic_reset'"))
}

func TestNewPartitionsAreReadAndReported(t *testing.T) {
	rig.Slow(t)
	reader := meter(t)
	f := readAndStopped(t, 5)
	f.start()
	f.awaitReady()
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: f.config.Topic, Count: 3}}
	f.admin(request)
	f.awaitLog("the topic has new partitions", 1)
	f.send(30, events.Structured)
	f.requireAllStored()
	assert.InDelta(t, 2, measure(t, reader)["new_partitions"], 0)
	assert.Zero(t, f.count("gaps"))
}

// awaitSome is count for records, which follow the events by a fold.
func (f *fixture) awaitSome(table string) int {
	f.t.Helper()
	require.Eventually(f.t, func() bool { return f.count(table) > 0 }, patience, 50*time.Millisecond, table)
	return f.count(table)
}
