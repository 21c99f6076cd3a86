package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
	"github.com/yarntrail/yarntrail/test/workload"
)

func chaoticHistory(seed uint64, cluster string) []events.Event { return workload.Chaos(seed, cluster) }

var orderSeeds = flag.Uint64("seeds", 2, "how many random histories arrive in a random order")

func TestAnyOrderAndAnyDuplicatesGiveOneAnswer(t *testing.T) {
	rig.Slow(t)
	r := stack.StartReader(t)
	var tables []struct {
		Name string `ch:"name"`
	}
	require.NoError(t, r.SQL.Select(t.Context(), &tables,
		"SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%MergeTree'"))
	require.NotEmpty(t, tables)
	onEveryTable := func(statement string) {
		for _, table := range tables {
			require.NoError(t, r.SQL.Exec(t.Context(), fmt.Sprintf(statement, table.Name)))
		}
	}

	onEveryTable("SYSTEM STOP MERGES %s")
	expected := map[string][]string{}
	for seed := range *orderSeeds {
		whole, shuffled := fmt.Sprint("whole-", seed), fmt.Sprint("shuffled-", seed)
		r.Insert(t, chaoticHistory(seed, whole)...)
		expected[shuffled] = answers(t, r.Client, whole)
		require.Greater(t, len(expected[shuffled]), 100)

		random := rand.New(rand.NewPCG(seed, 1))
		rest := chaoticHistory(seed, shuffled)
		rest = slices.Concat(rest, rest[:random.IntN(len(rest))], rest[random.IntN(len(rest)):])
		random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
		for len(rest) > 0 {
			size := min(len(rest), 1+random.IntN(1<<random.IntN(10)))
			r.Insert(t, rest[:size]...)
			rest = rest[size:]
		}
	}
	check := func(when string) {
		for cluster, want := range expected {
			require.Equal(t, want, answers(t, r.Client, cluster), "%s %s", cluster, when)
		}
	}
	check("before merges")
	onEveryTable("SYSTEM START MERGES %s")
	onEveryTable("OPTIMIZE TABLE %s FINAL")
	check("after merges")

	// A row that no event backs shows that the rebuild starts from nothing.
	require.NoError(t, r.SQL.Exec(t.Context(),
		"INSERT INTO app_records (app_id, cluster, listed_at) SELECT ?, 'shuffled-0', now()", appID(99)))
	require.NoError(t, folder.New(r.Store).Rebuild(t.Context(), func(folder.Progress) {}))
	check("after a rebuild")
}
