package collector

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/store/migrate"
)

const (
	maxBatchBytes = 40 << 20
	// drainTimeout is what the last insert and the last fold get. It leaves time to commit before the session expires.
	drainTimeout = 8 * time.Second
	// catchUpWait replaces BatchWait while the collector is behind, so that inserts are few and large.
	catchUpWait = 2 * time.Second
)

// batcher gathers the records of all of a generation's partitions into one insert, and hands them to the committer.
type batcher struct {
	membership

	committer *committer
	inserting *outage
	records   []record
	bytes     int
	openedAt  time.Time
	last      map[int]int // by partition, the index of its last record
}

func (m membership) newBatcher(c *committer) *batcher {
	return &batcher{membership: m, committer: c, inserting: m.newOutage(stepInsert, "insert into ClickHouse"), last: map[int]int{}}
}

// run returns after a last flush once ctx is cancelled.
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
		if len(b.records) > 0 {
			due = time.After(time.Until(b.dueAt()))
		}
	}
	return b.flush(ctx)
}

// dueAt lets a batch go on growing while it takes in a backlog, until its records pause.
func (b *batcher) dueAt() time.Time {
	due := b.openedAt.Add(b.config.BatchWait)
	const pause = 50 * time.Millisecond
	if soon := time.Now().Add(pause); soon.After(due) && time.Since(b.openedAt) < catchUpWait && b.behind() {
		return soon
	}
	return due
}

// behind goes by what Kafka still holds, because the records of a busy cluster never pause.
func (b *batcher) behind() bool {
	const backlog = 1000
	var unread int64
	for _, i := range b.last {
		last := &b.records[i].message
		unread += max(0, last.HighWaterMark-last.Offset-1)
	}
	return unread >= backlog
}

func (b *batcher) add(ctx context.Context, chunk []record) error {
	for i := range chunk {
		r := &chunk[i]
		if len(b.records) == 0 {
			b.openedAt = time.Now()
		}
		b.last[r.message.Partition] = len(b.records)
		b.records = append(b.records, *r)
		if b.bytes += r.weight(); len(b.records) >= b.config.BatchSize || b.bytes >= maxBatchBytes {
			if err := b.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush inserts the batch. Cancelling ctx ends the retries, but leaves one try its time.
func (b *batcher) flush(ctx context.Context) error {
	if len(b.records) == 0 {
		return nil
	}
	if cause := context.Cause(ctx); errors.Is(cause, migrate.ErrTooNew) {
		return cause
	}
	draining, cancel := outlive(ctx, drainTimeout)
	defer cancel()
	work := folder.NewWork()
	if err := b.inserting.retry(ctx, func() error { return b.insert(draining, b.records, work) }); err != nil {
		return fmt.Errorf("insert %d records: %w", len(b.records), err)
	}
	b.committer.add(ctx, stored{work: work, ends: b.ends(), behind: b.behind()})
	b.config.Log.Debug("stored a batch", "records", len(b.records), "bytes", b.bytes)
	clear(b.records)
	clear(b.last)
	b.records, b.bytes = b.records[:0], 0
	return nil
}

func (b *batcher) ends() map[int]position {
	ends := map[int]position{}
	for partition, i := range b.last {
		ends[partition] = b.records[i].end()
	}
	return ends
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
