package events_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/yarntrail/yarntrail/events"
)

func TestExitStatuses(t *testing.T) {
	for status, want := range map[events.ExitStatus]struct {
		outcome events.Outcome
		counts  bool
	}{
		0: {"succeeded", true}, 1: {"failed", true}, -1: {"failed", true}, 137: {"killed", true}, 143: {"killed", true},
		-100: {"unknown", false}, -101: {"failed", false}, -102: {"preempted", false}, -103: {"out_of_memory", true},
		-104: {"out_of_memory", true}, -105: {"stopped_by_am", true}, -106: {"killed", false}, -107: {"killed", true},
		-108: {"killed", true}, -109: {"killed", true}, -1000: {"unknown", true},
	} {
		assert.Equal(t, want.outcome, status.Outcome(), status)
		assert.Equal(t, want.counts, status.CountsTowardMaxAttempts(), status)
	}
}
