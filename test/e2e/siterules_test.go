package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/yarn/failure"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

func TestASitesRulesExplainWhatIsAlreadyStored(t *testing.T) {
	rig.Slow(t)
	r := stack.StartReader(t)
	r.Insert(t, events.New(events.RMSource("c"), events.AppSummarized, appID(1), "", time.Now(), events.App{
		Type: "SPARK", State: "FINISHED", FinalStatus: events.FinalStatusFailed, FinishedAt: time.Now(),
		Diagnostics: "User class threw exception: com.example.LedgerLockedException: the ledger is locked",
	}))
	rules, err := failure.ParseRules(`
- name: ledger
  says: [LedgerLockedException]
  category: ledger
  blame: platform
  advice: Ask the ledger's team.
  example: "com.example.LedgerLockedException: the ledger is locked"
`)
	require.NoError(t, err)
	for _, adopted := range []*failure.Rules{rules, nil} {
		records := folder.New(r.Store)
		require.NoError(t, records.AdoptCauseRules(t.Context(), adopted))
		require.NoError(t, records.Refold(t.Context(), func(folder.Progress) {}))
		assert.Equal(t, adopted != nil, len(stack.All[history.App](t, r.Client, "/apps?cause_category=ledger&blame=platform")) == 1)
		assert.Eventually(t, func() bool {
			return slices.Contains(stack.Get[history.Explanation](t, r.Client, "/apps/"+appID(1)+"/explanation").Advice, "Ask the ledger's team.") == (adopted != nil)
		}, time.Minute, 100*time.Millisecond)
	}
}
