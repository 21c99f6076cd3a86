package store

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadersWaitInABoundedQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, results := newQueue(1, 2, time.Minute), make(chan error, 2)
		require.NoError(t, q.enter(t.Context()))
		for range 2 {
			go func() { results <- q.enter(t.Context()) }()
		}
		synctest.Wait()
		assert.Empty(t, results, "two wait")
		assert.ErrorIs(t, q.enter(t.Context()), ErrBusy, "a third has no room")

		q.leave()
		assert.NoError(t, <-results, "one gets its turn")
		assert.ErrorIs(t, <-results, ErrBusy, "the other's patience ends")
		q.leave()
		assert.NoError(t, q.enter(t.Context()))
	})
}
