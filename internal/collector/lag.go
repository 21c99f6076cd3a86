package collector

import (
	"context"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/yarntrail/yarntrail/internal/platform/retry"
)

const lagUpdateInterval = time.Second

// lag compares the partitions' ends with what is committed.
type lag struct {
	mutex           sync.Mutex
	committed, ends map[int]int64
}

func (l *lag) advance(positions map[int]position) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.committed == nil {
		l.committed = map[int]int64{}
	}
	for partition, p := range positions {
		l.committed[partition] = p.next
	}
}

func (l *lag) setEnds(ranges []kafka.PartitionOffsets) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.ends = map[int]int64{}
	for _, r := range ranges {
		l.ends[r.Partition] = r.LastOffset
	}
}

// reset forgets the partitions, which may go to another collector.
func (l *lag) reset() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.committed, l.ends = nil, nil
}

func (m *metrics) observeLag(_ context.Context, observer metric.Observer) error {
	m.lag.mutex.Lock()
	defer m.lag.mutex.Unlock()
	for partition, next := range m.lag.committed {
		if end, known := m.lag.ends[partition]; known {
			observer.ObserveInt64(m.lagGauge, max(0, end-next), metric.WithAttributes(attribute.Int("partition", partition)))
		}
	}
	return nil
}

// watchEnds asks the brokers itself, because the readers stand still while inserts fail.
func (m membership) watchEnds(ctx context.Context) {
	for ok := true; ok; ok = retry.Sleep(ctx, lagUpdateInterval) {
		ranges, _ := rangesOf(ctx, m.client, m.config.Topic) // without them the lag is unknown, and the readers report why
		m.metrics.lag.setEnds(ranges)
	}
}
