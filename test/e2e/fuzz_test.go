package e2e

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/store/write"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

// oddValues are JSON at and beyond the edges of the payloads' types.
var oddValues = strings.Fields(`null true false 0 -0 -1 1.0 1e2 -1e308 1e308 5e-324 2147483647 -2147483648 4294967295
	9223372036854775807 18446744073709551615 18446744073709551616 "" "1" "\u0000" "\ud800" "\ud83d\ude00" "'\\" [] [""] [null] {} {"a":[]}
	"1971-01-01T00:00:00Z" "2200-12-31T23:59:59.999999999Z" "2201-01-01T00:00:00+14:00" "1970-12-31T23:00:00-01:00" "0001-01-01T00:00:00Z"
	"2025-02-30T00:00:00Z" "container_e16777215_9223372036854775807_2147483647_2147483647_1099511627775" "container_0_0000_00_000000"`)

var oddSubjects = []string{
	"application_9223372036854775807_2147483647", "appattempt_9223372036854775807_2147483647_2147483647",
	"container_e16777215_9223372036854775807_2147483647_2147483647_1099511627775",
	"application_0_0000", "appattempt_0_0000_000000", "container_0_0000_00_000000", "application_1_2", "container_e0_1_2_3_4", ":",
}

// mutated returns the event as a record, with odd values in a few of its payload's fields.
func mutated(t *testing.T, random *rand.Rand, e events.Event) kafka.Message {
	oneOf := func(choices []string) string { return choices[random.IntN(len(choices))] }
	encoded, err := json.Marshal(e.Data)
	require.NoError(t, err)
	data := map[string]json.RawMessage{}
	require.NoError(t, json.Unmarshal(encoded, &data))
	if data == nil {
		data = map[string]json.RawMessage{}
	}
	names := slices.Sorted(maps.Keys(data))
	if payload := e.Type.NewPayload(); payload != nil {
		for field := range reflect.TypeOf(payload).Elem().Fields() {
			names = append(names, strings.TrimSuffix(field.Tag.Get("json"), ",omitzero"))
		}
	}
	for range 1 + random.IntN(2) {
		data[oneOf(append(names, "unknown"))] = json.RawMessage(oneOf(oddValues))
	}
	envelope := map[string]any{
		"specversion": "1.0", "id": strconv.Itoa(random.Int()), "source": e.Source, "type": e.Type, "subject": e.Subject, "time": e.Time, "data": data,
	}
	switch random.IntN(6) {
	case 0:
		envelope["subject"] = oneOf(oddSubjects)
	case 1:
		envelope[oneOf([]string{"time", "data", "extension"})] = json.RawMessage(oneOf(oddValues))
	}
	value, err := json.Marshal(envelope)
	require.NoError(t, err)
	return kafka.Message{Value: value}
}

// A view that throws on an accepted event would cost the collector a batch, or every reader an answer.
func TestWhateverDecodeAcceptsCanBeStoredAndRead(t *testing.T) {
	rig.Slow(t)
	reader, random := stack.StartReader(t), rand.New(rand.NewPCG(1, 2))
	rm, now := events.RMSource("c"), time.Date(2025, 3, 3, 9, 0, 0, 0, time.UTC)
	originals := append(chaoticHistory(1, "c"),
		events.New(rm, events.PublisherHeartbeat, "rm1", "", now, events.Heartbeat{Log: "rm.log", IntervalMS: 1000}),
		events.New(rm, events.GapFound, "rm1", "", now, events.Gap{Kind: events.GapLogLost}))
	byType := map[events.Type][]events.Event{}
	for _, e := range originals {
		byType[e.Type] = append(byType[e.Type], e)
	}
	batch := folder.NewBatch()
	for _, kind := range slices.Sorted(maps.Keys(byType)) {
		count := 0
		for i := range 1500 {
			if accepted, err := events.Decode(mutated(t, random, byType[kind][i%len(byType[kind])])); err == nil {
				batch.Add(write.EventOf(accepted, now))
				count++
			}
		}
		require.Greater(t, count, 50, "accepted events of type %s", kind)
	}
	reader.InsertBatch(t, batch)

	var views []string
	require.NoError(t, reader.SQL.QueryRow(t.Context(),
		`SELECT groupArray(name) FROM system.tables WHERE database = currentDatabase() AND engine = 'View' AND parameterized_view_parameters = []`).Scan(&views))
	require.Subset(t, views, []string{"apps", "attempts", "containers", "waits", "node_events", "events"})
	for _, view := range views {
		var size uint64
		assert.NoError(t, reader.SQL.QueryRow(t.Context(), "SELECT sum(byteSize(*)) FROM "+view).Scan(&size), view)
	}
	for _, list := range []string{"/apps", "/containers", "/nodes", "/clusters", "/publishers", "/gaps"} {
		assert.NotEmpty(t, stack.All[map[string]any](t, reader.Client, list+"?limit=1000"), list)
	}
}
