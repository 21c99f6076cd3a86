package collector_test

import (
	"iter"
	"math/rand/v2"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
	"github.com/yarntrail/yarntrail/test/release"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/workload"
)

// shuffleWindow is about three seconds of the history, within which events arrive in any order.
const shuffleWindow = 5000

// fullBatch is what events.Producer sends at once when it has a backlog.
const fullBatch = 128

func history() iter.Seq[events.Event] {
	return workload.New(workload.Config{Seed: 1, Nodes: 10_000, Rate: 500}).Events("prod", rmlog.Edge)
}

// fill writes events to a new topic in batches of a size, and returns the size of their JSON.
func fill(tb testing.TB, topic rig.Topic, source iter.Seq[events.Event], count, batchSize int) (jsonBytes int) {
	tb.Helper()
	topic.Create(tb)
	writer := topic.Writer(tb)
	writer.BatchSize = batchSize

	random := rand.New(rand.NewPCG(1, 1))
	var window []kafka.Message
	for e := range source {
		message := release.Records(tb, e)[0]
		jsonBytes += len(message.Value)
		window = append(window, message)
		if count--; count == 0 || len(window) == shuffleWindow {
			random.Shuffle(len(window), func(i, j int) { window[i], window[j] = window[j], window[i] })
			require.NoError(tb, writer.WriteMessages(tb.Context(), window...))
			window = window[:0]
		}
		if count == 0 {
			break
		}
	}
	return jsonBytes
}
