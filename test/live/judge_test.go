package live

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
	"github.com/yarntrail/yarntrail/test/hadoop"
	"github.com/yarntrail/yarntrail/test/stack"
)

// judge compares the history with what the RM pushed to its Timeline Server.
// It does so again for an import of the same logs, where more has to be inferred.
func (s *site) judge(t *testing.T) {
	const imported = "logs-alone"
	s.history.Import(t, imported, rmlog.Edge, s.LogDir())
	for _, cluster := range []string{followed, imported} {
		var result score
		eventually(t, func(t *assert.CollectT) {
			result = compare(t, s.reported(), stack.All[history.Container](t, s.history.Client, "/containers?limit=1000&cluster="+cluster))
			if cluster == followed {
				assert.Empty(t, result.missing)
			}
		})
		require.NotZero(t, result.observed)
		eventually(t, func(t *assert.CollectT) { s.compareCharges(t, cluster) })
		t.Logf("Hadoop %s, %s: YARN reported %d containers, %d with an exit status: %d observed, %d inferred, %d null",
			hadoop.Version(), cluster, result.reported, result.observed+result.inferred+len(result.missing),
			result.observed, result.inferred, len(result.missing))
		for _, difference := range result.missing {
			t.Log(difference)
		}
	}
}

func (s *site) reported() map[string]hadoop.ReportedContainer {
	all := s.Timeline.Containers()
	delete(all, s.standIn)
	for id, size := range s.resized {
		c := all[id]
		c.MemoryMB = size
		all[id] = c
	}
	return all
}

// noteCharges asks about the apps that have ended, before a later RM forgets or recounts them.
func (s *site) noteCharges(t *testing.T) {
	for _, story := range s.stories {
		if story.charged == nil && story.Report().FinishedTime > 0 && story.Report().MemorySeconds > 0 {
			story.noteCharge(t)
		}
	}
}

func (s *story) noteCharge(t *testing.T) {
	require.Eventually(t, func() bool { return s.Report().FinishedTime > 0 && s.Report().RunningContainers < 0 }, time.Minute, 100*time.Millisecond, s.Name)
	s.charged = new(s.Report())
}

// awaitCharge is for an app that ends in the same act as its RM's term.
func (p *play) awaitCharge(ended *story) {
	ended.noteCharge(p.t)
	p.sees(ended.path(""), fields{"memory_seconds": ended.charged.MemorySeconds})
}

// compareCharges wants the RM's own totals from a followed cluster, and those within 0.5% from logs alone.
// A busy RM logs a transition some milliseconds after it has timed it, which is more than 0.5% of an app that lives for two seconds.
func (s *site) compareCharges(t require.TestingT, cluster string) {
	for _, story := range s.stories {
		if story.charged == nil {
			continue
		}
		const logLag = 50 // MB-seconds: 50 ms of 1 GB
		app, tolerance := stack.Get[history.App](t, s.history.Client, "/apps/"+story.ID+"?cluster="+cluster), max(logLag, 0.005*float64(story.charged.MemorySeconds))
		if cluster == followed {
			tolerance = 0
		}
		require.NotNil(t, app.MemorySeconds, story.Name)
		assert.InDelta(t, story.charged.MemorySeconds, *app.MemorySeconds, tolerance, "%s in %s", story.Name, cluster)
	}
}

type score struct {
	reported, observed, inferred int
	missing                      []string
}

func compare(t assert.TestingT, reported map[string]hadoop.ReportedContainer, recorded []history.Container) score {
	result := score{reported: len(reported)}
	var ids []string
	for _, got := range recorded {
		ids = append(ids, got.ID)
		want := reported[got.ID]
		if got.Host != nil {
			assert.Equal(t, want.Host, *got.Host, "host of %s", got.ID)
		}
		if got.MemoryMB != nil && want.MemoryMB != 0 {
			assert.Equal(t, want.MemoryMB, *got.MemoryMB, "memory of %s", got.ID)
		}
		switch {
		case want.ExitStatus == nil:
		case events.ExitStatus(*want.ExitStatus) == events.ExitUnset:
			assert.Nil(t, got.ExitStatus, "exit status of %s", got.ID)
		case got.ExitStatus == nil:
			result.missing = append(result.missing, fmt.Sprintf("%s: null, reported %d", got.ID, *want.ExitStatus))
		default:
			if slices.Contains(got.Inferred, "exit_status") {
				result.inferred++
			} else {
				result.observed++
			}
			assert.EqualValues(t, *want.ExitStatus, *got.ExitStatus, "exit status of %s (inferred: %v), of which YARN said %q", got.ID, got.Inferred, want.Diagnostics)
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(reported)), ids, "each container, once")
	return result
}
