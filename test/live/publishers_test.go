package live

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/test/stack"
)

// awaitPublishers waits until all that the daemons have logged so far can be queried.
func (s *site) awaitPublishers(t *testing.T) {
	t.Helper()
	now := time.Now()
	eventually(t, func(t *assert.CollectT) {
		publishers := stack.All[history.Publisher](t, s.history.Client, "/publishers")
		assert.Len(t, publishers, len(s.publishers))
		for _, publisher := range publishers {
			assert.True(t, publisher.HeartbeatAt.After(now), "the heartbeat of %s is old", publisher.Host)
			assert.Equal(t, new(uint64(0)), publisher.LagBytes, publisher.Host)
		}
	})
	s.history.CatchUp(t)
}

func (s *site) checkPublishers(t *testing.T) {
	assert.Empty(t, stack.All[fields](t, s.history.Client, "/gaps"))
	for _, publisher := range stack.All[fields](t, s.history.Client, "/publishers") {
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
