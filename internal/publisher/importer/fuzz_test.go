package importer_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/logrecord"
	"github.com/yarntrail/yarntrail/internal/yarn/nmlog"
	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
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

// fuzzTracker checks that any log gives valid events, and the same ones after a restart.
func fuzzTracker(f *testing.F, example string, start func() (tracker fuzzedTracker, state any)) {
	log, err := os.ReadFile("../../../examples/logs/" + example)
	require.NoError(f, err)
	for lines := range slices.Chunk(slices.Collect(bytes.Lines(log)), 12) {
		f.Add(bytes.Join(lines, nil), uint8(6), uint64(0))
	}
	for seed := range 20 {
		f.Add(log, uint8(10*seed), uint64(seed))
	}
	f.Fuzz(func(t *testing.T, log []byte, restartAt uint8, seed uint64) {
		parser := logrecord.NewParser(logrecord.Options{}, logrecord.Checkpoint{})
		entries := append(slices.Clone(parser.Feed(log)), parser.End()...)
		if seed != 0 {
			garble(entries, rand.New(rand.NewPCG(seed, 0)))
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

var (
	messageWord = regexp.MustCompile(`[\w.:-]+`)
	oddWords    = []string{"", "-1", "0", "4294967296", "99999999999999999999", "null", "N/A", "NaN", "container_1_2_3_4", "application_0_0"}
)

// garble moves and cuts records and swaps their words, which changes of single bytes seldom do.
func garble(entries []logrecord.Entry, random *rand.Rand) {
	for i := range entries {
		entry, other := &entries[i], &entries[random.IntN(len(entries))]
		switch random.IntN(8) {
		case 0:
			*entry, *other = *other, *entry
		case 1:
			entry.Message = strings.ToValidUTF8(entry.Message[:random.IntN(len(entry.Message)+1)], "")
		case 2:
			words := append(messageWord.FindAllString(other.Message, -1), oddWords...)
			entry.Message = messageWord.ReplaceAllStringFunc(entry.Message, func(word string) string {
				if random.IntN(6) == 0 {
					return words[random.IntN(len(words))]
				}
				return word
			})
		}
	}
}
