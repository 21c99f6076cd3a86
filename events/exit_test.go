package events_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/yarntrail/yarntrail/events"
)

func TestExitStatuses(t *testing.T) {
	for status, want := range map[events.ExitStatus]events.Outcome{
		0: "succeeded", 1: "failed", -1: "failed", 137: "killed", 143: "killed",
		-100: "unknown", -101: "failed", -102: "preempted", -103: "out_of_memory", -104: "out_of_memory",
		-105: "stopped_by_am", -106: "killed", -107: "killed", -108: "killed", -109: "killed", -1000: "unknown",
	} {
		assert.Equal(t, want, status.Outcome(), status)
	}
}
