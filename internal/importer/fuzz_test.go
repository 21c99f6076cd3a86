package importer_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/logrecord"
	"github.com/yarntrail/yarntrail/internal/nmlog"
	"github.com/yarntrail/yarntrail/internal/rmlog"
)

type fuzzedTracker interface {
	Observe(logrecord.Record) ([]events.Event, error)
	Flush() []events.Event
}

func FuzzRMTracker(f *testing.F) {
	fuzzTracker(f, "hadoop-yarn-resourcemanager-rm1.log", func() (fuzzedTracker, any) {
		tracker := rmlog.NewTracker("prod", rmlog.All)
		return tracker, &tracker.State
	})
}

func FuzzNMTracker(f *testing.F) {
	fuzzTracker(f, "hadoop-yarn-nodemanager-worker2.log", func() (fuzzedTracker, any) {
		tracker := nmlog.NewTracker("prod", "n1")
		return tracker, &tracker.State
	})
}

// fuzzTracker checks that any log, in any order, gives valid events, and the same ones after a restart.
func fuzzTracker(f *testing.F, example string, start func() (tracker fuzzedTracker, state any)) {
	log, err := os.ReadFile("../../examples/logs/" + example)
	require.NoError(f, err)
	for lines := range slices.Chunk(slices.Collect(bytes.Lines(log)), 12) {
		f.Add(bytes.Join(lines, nil), uint8(6), uint64(0))
	}
	f.Add(log, uint8(40), uint64(1))
	f.Fuzz(func(t *testing.T, log []byte, restartAt uint8, order uint64) {
		parser := logrecord.NewParser(logrecord.Options{}, logrecord.Checkpoint{})
		entries := append(slices.Clone(parser.Feed(log)), parser.End()...)
		if order != 0 {
			rand.New(rand.NewPCG(order, 0)).Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		}
		track := func(restartAt int) (encoded []string) {
			var all []events.Event
			tracker, state := start()
			for i, entry := range entries {
				if i == restartAt {
					saved, err := json.Marshal(state)
					require.NoError(t, err)
					tracker, state = start()
					require.NoError(t, json.Unmarshal(saved, state))
				}
				found, _ := tracker.Observe(entry.Record) // an unreadable line is only counted
				all = append(all, found...)
			}
			for _, e := range append(all, tracker.Flush()...) {
				converted, err := e.CloudEvent()
				require.NoError(t, err)
				message, err := events.Encode(converted, events.Structured)
				require.NoError(t, err)
				encoded = append(encoded, string(message.Value))
			}
			return encoded
		}
		require.Equal(t, track(-1), track(int(restartAt)))
	})
}
