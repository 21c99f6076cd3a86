package collector

import (
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
)

func TestOnlyABacklogKeepsABatchOpen(t *testing.T) {
	const read = 5000
	for end, staysOpen := range map[int64]bool{read: false, read + 10: false, 10 * read: true} {
		b := batcher{membership: membership{Collector: &Collector{}}, openedAt: time.Now(), last: map[int]*record{0: {}}}
		b.last[0].message = kafka.Message{Offset: read - 1, HighWaterMark: end}
		assert.Equal(t, staysOpen, b.dueAt().After(b.openedAt), "the partition ends at %d", end)
	}
}
