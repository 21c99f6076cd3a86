package live

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/test/hadoop"
	"github.com/yarntrail/yarntrail/test/stack"
)

// awaitPublishers waits until all that the daemons have logged so far can be queried.
func (s *site) awaitPublishers(t *testing.T) {
	t.Helper()
	now := time.Now()
	eventually(t, func(t *assert.CollectT) {
		publishers := stack.All[history.Publisher](t, s.history.Client, "/publishers?cluster="+followed)
		assert.Len(t, publishers, len(s.publishers))
		for _, publisher := range publishers {
			assert.True(t, publisher.HeartbeatAt.After(now), "the heartbeat of %s is old", publisher.Host)
			assert.Equal(t, new(uint64(0)), publisher.LagBytes, publisher.Host)
		}
	})
	s.history.CatchUp(t)
}

// awaitActive waits until only one RM's publisher says active, and only those of dead daemons have a problem.
func (s *site) awaitActive(t *testing.T, active *hadoop.Daemon) {
	t.Helper()
	eventually(t, func(t *assert.CollectT) {
		byHost := map[any]fields{}
		for _, publisher := range stack.All[fields](t, s.history.Client, "/publishers?cluster="+followed) {
			byHost[publisher["host"]] = publisher
		}
		for _, daemon := range s.Daemons() {
			want := fields{"active": nil, "problem": nil}
			if !daemon.Running() {
				want["problem"] = containing("REST")
			} else if slices.Contains(s.RMs, daemon) {
				want["active"] = daemon == active
			}
			want.check(t, "the publisher on "+daemon.Host, byHost[daemon.Host])
		}
	})
}

func (s *site) checkPublishers(t *testing.T) {
	assert.Empty(t, stack.All[fields](t, s.history.Client, "/gaps"))
	s.awaitActive(t, s.RMs[0])
	for _, publisher := range stack.All[fields](t, s.history.Client, "/publishers?cluster="+followed) {
		fields{"unparsed_lines": 0, "offset": between(1, 1e9)}.check(t, asJSON(publisher), publisher)
	}

	awaitNodes := func(statuses ...history.PublisherStatus) {
		eventually(t, func(t *assert.CollectT) {
			want, got := map[string]history.PublisherStatus{}, map[string]history.PublisherStatus{}
			for i, nm := range s.NMs {
				want[nm.NodeID] = statuses[i]
			}
			for _, node := range stack.All[history.Node](t, s.history.Client, "/nodes?cluster="+followed) {
				got[node.ID] = node.Publisher
			}
			assert.Equal(t, want, got)
		})
	}
	awaitNodes(slices.Repeat([]history.PublisherStatus{history.Live}, len(s.NMs))...)
	if len(s.NMs) == 2 {
		stopped := s.publishers[s.NMs[0]]
		stopped.Signal(t, syscall.SIGTERM)
		require.Zero(t, stopped.Wait(t))
		s.publishers[s.NMs[1]].Kill()
		awaitNodes(history.Stopped, history.Silent)
	}
}
