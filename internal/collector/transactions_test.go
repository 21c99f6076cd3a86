package collector

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/test/rig"
)

// transactor sends the submissions of apps in transactions.
type transactor struct {
	*fixture

	client *kgo.Client
	apps   int
}

func (f *fixture) newTransactor(name string, codec kgo.CompressionCodec) *transactor {
	client, err := kgo.NewClient(kgo.SeedBrokers(f.config.Brokers...), kgo.TransactionalID(f.config.Topic+name), kgo.ProducerBatchCompression(codec))
	require.NoError(f.t, err)
	f.t.Cleanup(client.Close)
	return &transactor{fixture: f, client: client}
}

func (x *transactor) begin(user string, apps int) {
	require.NoError(x.t, x.client.BeginTransaction())
	var records []*kgo.Record
	for range apps {
		x.apps++
		message, err := events.New(events.NewSource("test", user), events.AppSubmitted, fmt.Sprintf("application_1700000000000_%04d", x.apps), "",
			time.UnixMilli(1700000001000), events.App{User: user}).Record(events.Structured)
		require.NoError(x.t, err)
		records = append(records, &kgo.Record{Topic: x.config.Topic, Value: message.Value})
	}
	require.NoError(x.t, x.client.ProduceSync(x.t.Context(), records...).FirstErr())
}

func (x *transactor) end(how kgo.TransactionEndTry) {
	require.NoError(x.t, x.client.EndTransaction(x.t.Context(), how))
}

func TestOnlyCommittedTransactionsAreStored(t *testing.T) {
	rig.Slow(t)
	f := prepared(t, Config{Partitions: 1})
	good, bad := f.newTransactor("good", kgo.ZstdCompression()), f.newTransactor("bad", kgo.NoCompression())
	stop := f.start()
	f.send(1, events.Structured)
	f.requireAllStored()

	bad.begin("aborted", 3000) // more than one fetch
	good.begin("committed", 5)
	good.end(kgo.TryCommit)
	require.Error(t, f.caughtUpWithin(time.Second), "an open transaction holds up what follows it")
	assert.Equal(t, 1, f.count("events"))
	bad.end(kgo.TryAbort)
	bad.begin("committed", 2)
	bad.end(kgo.TryCommit)
	bad.begin("aborted", 1)
	bad.end(kgo.TryAbort)
	f.sent += 7
	require.EventuallyWithT(t, func(c *assert.CollectT) { // the markers follow the broker's answer
		assert.Equal(c, f.sent, f.count("events"))
	}, patience, pollInterval)
	f.requireAllStored()

	// The next collector starts after a marker.
	require.NoError(t, stop())
	f.start()
	f.send(1, events.Structured)
	f.requireAllStored()
	assert.Zero(t, f.count("events WHERE source LIKE '%aborted'"))
	assert.Zero(t, f.count("rejects"))
	assert.Zero(t, f.count("gaps"))
}
