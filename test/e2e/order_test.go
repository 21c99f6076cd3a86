package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/store/upkeep"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

// chaos makes histories that no cluster would: any witness says anything, at few distinct times,
// and copies of one id differ. Order then has every chance to matter.
type chaos struct{ *rand.Rand }

func pick[T any](c chaos, choices ...T) T { return choices[c.IntN(len(choices))] }

// maybe leaves a field out more often than not.
func maybe[T any](c chaos, choices ...T) (value T) {
	if c.IntN(3) == 0 {
		value = pick(c, choices...)
	}
	return value
}

func (c chaos) instant() time.Time { return time.Date(2025, 3, 3, 9, 0, 5*c.IntN(8), 0, time.UTC) }

func (c chaos) text() string { return maybe(c, "a", "bb", "ünï 'quoted'") }

func (c chaos) small() *uint32 { return maybe(c, new(uint32(0)), new(uint32(2)), new(uint32(1024))) }

func (c chaos) large() *uint64 { return maybe(c, new(uint64(0)), new(uint64(1<<40))) }

func (c chaos) status() *events.ExitStatus {
	return maybe(c, new(events.ExitStatus(pick(c, 0, 1, 143, -100, -102, -104, -1000))))
}

func (c chaos) fact() (kind events.Type, subject string, data any) {
	app, attempt := 1+c.IntN(3), 1+c.IntN(2)
	named := func(entity, facts string) events.Type {
		return events.Type("yarntrail." + entity + "." + pick(c, strings.Fields(facts)...) + ".v1")
	}
	switch c.IntN(12) {
	case 0, 1:
		return named("app", "submitted accepted running retrying recovered moved described finished summarized"), appID(app), events.App{
			Name: c.text(), User: c.text(), Queue: c.text(), Type: c.text(), Tags: maybe(c, []string{}, []string{"x", "y"}),
			State: maybe(c, maybe(c, events.State("").Values()...)), FinalStatus: maybe(c, events.FinalStatus("").Values()...),
			Diagnostics: c.text(), SubmittedAt: maybe(c, c.instant()), ActivatedAt: maybe(c, c.instant()), Replayed: maybe(c, true),
			MaxAttempts: c.small(), MemorySeconds: c.large(), VcoreSeconds: c.large(),
		}
	case 2, 3, 4:
		master, _ := events.ParseContainerID(containerID(app, attempt, 1+c.IntN(4)))
		return named("attempt", "created master_assigned launched registered recovered described ending finished tallied"),
			attemptID(app, attempt), events.Attempt{
				AMContainerID: maybe(c, master), AMNode: c.text(), State: maybe(c, events.State("").Values()...),
				AMExitStatus: c.status(), TimedOut: maybe(c, true), Diagnostics: c.text(), AllocatedContainers: c.small(),
			}
	case 5:
		return named("wait", "started started ended"), attemptID(app, attempt),
			events.Wait{Reason: pick(c, events.WaitQueueAMLimit, events.WaitQueueFull), Text: c.text(), AMRequestMB: c.large()}
	case 6:
		switch c.IntN(4) {
		case 0:
			return events.RMActivated, "rm", events.Activation{RecoveredApps: c.Uint32N(2)}
		case 1:
			return "com.example.note", appID(app), record{"note": c.text()}
		}
		return named("node", "registered changed"), pick(c, "a:1", "b:1"),
			events.Node{State: maybe(c, "RUNNING", "LOST"), HealthReport: c.text(), MemoryMB: c.small()}
	}
	return named("container", "allocated created started described finished orphaned recovered reported"),
		containerID(app, attempt, 1+c.IntN(4)), events.Container{
			Node: c.text(), User: c.text(), MemoryMB: c.small(), Vcores: c.small(), AllocatedAt: maybe(c, c.instant()),
			Started: maybe(c, new(true), new(false)), EndedFrom: maybe(c, events.Stage("").Values()...),
			Outcome: maybe(c, events.Outcome("").Values()...), OutcomeInferred: maybe(c, true),
			ExitStatus: c.status(), ExitStatusInferred: maybe(c, true), Diagnostics: c.text(), PeakMemoryMB: c.small(),
		}
}

// chaoticHistory gives the same events for a seed in any cluster.
func chaoticHistory(seed uint64, cluster string) []events.Event {
	c := chaos{rand.New(rand.NewPCG(seed, 0))}
	all := make([]events.Event, 150+c.IntN(250))
	for i := range all {
		kind, subject, data := c.fact()
		source := events.NewSource(cluster, pick(c, "rm", "rm", "rm", "nm/a", "nm", "tool"))
		all[i] = events.New(source, kind, subject, maybe(c, "1", "2"), c.instant(), data)
	}
	return all
}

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
		"INSERT INTO app_facts (app_id, cluster, first_seen_at) SELECT ?, 'shuffled-0', now()", appID(99)))
	require.NoError(t, upkeep.New(r.Store).Rebuild(t.Context()))
	check("after a rebuild")
}
