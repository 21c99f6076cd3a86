package retry

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPausesGrowToTheLimitAndBeginAnew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pauses []time.Duration
		last := time.Now()
		Until(t.Context(), 4*time.Second, func() Next {
			pauses, last = append(pauses, time.Since(last)), time.Now()
			switch len(pauses) {
			case 30:
				return Soon
			case 31:
				return Stop
			}
			return Later
		})
		assert.Len(t, pauses, 31)
		assert.InDelta(t, 4, pauses[29].Seconds(), 2)
		assert.Less(t, pauses[30], 2*firstPause)
	})
}

func TestAnEndedContextStillGetsOneTry(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	tries := 0
	Until(ctx, time.Hour, func() Next { tries++; return Later })
	assert.Equal(t, 1, tries)
}
