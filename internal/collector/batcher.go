package collector

import (
	"context"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/yarntrail/yarntrail/internal/store"
)

const (
	maxBatchBytes = 32 << 20
	// drainTimeout is what the last insert gets. It leaves time to commit before the session expires.
	drainTimeout = 8 * time.Second
	// catchUpWait replaces BatchWait while the collector is behind, so that inserts are few and large.
	catchUpWait = 2 * time.Second
)

// batcher gathers the records of all of a generation's partitions into one insert, and then commits them.
type batcher struct {
	config     Config
	store      *store.Store
	generation *kafka.Generation
	inserting  outage

	batch       store.Batch
	openedAt    time.Time
	offsets     map[int]int64 // by partition, the offset after the last record in batch
	rejects     int
	firstReject *store.Reject
}

func (c *Collector) newBatcher(generation *kafka.Generation) *batcher {
	return &batcher{
		config:     c.config,
		store:      c.store,
		generation: generation,
		inserting:  outage{log: c.config.Log, health: &c.health, task: "insert into ClickHouse"},
		offsets:    map[int]int64{},
	}
}

// run returns after a last flush once ctx is cancelled, or when a commit fails.
func (b *batcher) run(ctx context.Context, chunks <-chan []record) error {
	var due <-chan time.Time // nil while the batch is empty
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case chunk := <-chunks:
			if err := b.add(ctx, chunk); err != nil {
				return err
			}
		case <-due:
			if err := b.flush(ctx); err != nil {
				return err
			}
		}
		due = nil
		if len(b.offsets) > 0 {
			due = time.After(time.Until(b.dueAt()))
		}
	}
	return b.flush(ctx)
}

// dueAt lets a batch that grows quickly go on growing, until its records pause.
func (b *batcher) dueAt() time.Time {
	due := b.openedAt.Add(b.config.BatchWait)
	const backlog, pause = 2000, 50 * time.Millisecond
	if soon := time.Now().Add(pause); b.batch.Len() >= backlog && soon.After(due) && time.Since(b.openedAt) < catchUpWait {
		return soon
	}
	return due
}

func (b *batcher) add(ctx context.Context, chunk []record) error {
	for _, r := range chunk {
		if len(b.offsets) == 0 {
			b.openedAt = time.Now()
		}
		b.offsets[r.partition] = r.offset + 1
		if r.reject == nil {
			b.batch.Add(r.event)
		} else {
			b.batch.Reject(*r.reject)
			if b.rejects++; b.rejects == 1 {
				b.firstReject = r.reject
			}
		}
		if b.batch.Len() >= b.config.BatchSize || b.batch.Bytes() >= maxBatchBytes {
			if err := b.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush inserts the batch and commits it. Cancelling ctx ends the retries, but leaves one try its time.
func (b *batcher) flush(ctx context.Context) error {
	if len(b.offsets) == 0 {
		return nil
	}
	draining, cancel := outlive(ctx, drainTimeout)
	defer cancel()
	if err := b.inserting.retry(ctx, func() error { return b.store.Insert(draining, &b.batch) }); err != nil {
		return fmt.Errorf("insert %d records: %w", b.batch.Len(), err)
	}
	if first := b.firstReject; first != nil {
		b.config.Log.Warn("set aside records that are not valid events", "count", b.rejects,
			"partition", first.Partition, "offset", first.Offset, "reason", first.Reason)
	}
	if err := b.generation.CommitOffsets(map[string]map[int]int64{b.config.Topic: b.offsets}); err != nil {
		return fmt.Errorf("commit offsets: %w", err)
	}
	b.config.Log.Debug("stored a batch", "records", b.batch.Len(), "bytes", b.batch.Bytes())
	b.batch.Reset()
	clear(b.offsets)
	b.rejects, b.firstReject = 0, nil
	return nil
}

// outlive returns a context that is cancelled some time after its parent.
func outlive(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	detach := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() {
		detach()
		cancel()
	}
}
