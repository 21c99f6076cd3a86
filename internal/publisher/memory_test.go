package publisher

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
)

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestALongLogWaitsOnDiskWhileKafkaIsDown(t *testing.T) {
	const containers, heapBound = 100_000, 2 << 20 // the log has 20 MB
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, NM)
		s.write(nodeID)
		for thousand := range containers / 1000 {
			var lines strings.Builder
			for i := range 1000 {
				lines.WriteString(strings.Replace(created("1"), "_000001 ", fmt.Sprintf("_%06d ", thousand*1000+i+1), 1))
			}
			s.write(lines.String())
		}
		s.topic.down.Store(true)
		before := liveHeap()
		s.start()
		time.Sleep(10 * time.Second)
		synctest.Wait()
		assert.Less(t, liveHeap()-before, int64(heapBound))

		s.topic.down.Store(false)
		time.Sleep(time.Minute)
		require.Equal(t, containers, len(s.topic.of(events.ContainerCreated))) //nolint:testifylint // Len would print them all
	})
}
