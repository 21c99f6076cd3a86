package collector

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/store/read"
	"github.com/yarntrail/yarntrail/internal/store/write"
)

// Each position is stamped and stored before it is committed. So a database that lacks a committed stamp has been restored or
// replaced, in whatever way. An offset that somebody has moved on purpose has no stamp.

// rewindHours reaches back at least an hour before a backup, which need not copy all its tables at the same instant.
const rewindHours = 3

var errRestored = errors.New("the database lacks events that it had, as after a restore")

// storedPositions has each partition's, newest first.
type storedPositions map[int][]position

func (c *Collector) readPositions(ctx context.Context) (storedPositions, error) {
	rows, err := read.New(c.store).LastPositions(ctx, c.config.Group, c.config.Topic, rewindHours)
	stored := storedPositions{}
	for _, row := range rows {
		stored[int(row.Partition)] = append(stored[int(row.Partition)], position{next: row.Next, mark: row.Mark, stamp: row.Stamp})
	}
	return stored, err
}

// newest is the start of a partition that has none.
func (s storedPositions) newest(partition int) position {
	if len(s[partition]) == 0 {
		return position{}
	}
	return s[partition][0]
}

// lacking returns the partitions whose committed positions the database has not reached.
func (s storedPositions) lacking(committed map[int]position) (partitions []int) {
	for partition, p := range committed {
		if p.stamp > s.newest(partition).stamp {
			partitions = append(partitions, partition)
		}
	}
	return partitions
}

// beforeBackup returns where to read a partition from, which still holds its newest stored position and begins at an offset.
func beforeBackup(stored []position, first int64) position {
	if len(stored) == rewindHours {
		if oldest := stored[rewindHours-1]; first <= oldest.next && oldest.next <= stored[0].next {
			return oldest
		}
	}
	return position{next: first}
}

// rewindIfRestored moves back the starts that the database has not reached, and commits them.
func (m membership) rewindIfRestored(ctx context.Context, starts map[int]position, ranges []kafka.PartitionOffsets) error {
	if err := m.store.AwaitRestore(ctx); err != nil {
		return err
	}
	stored, err := m.readPositions(ctx)
	lacking := stored.lacking(starts)
	if err != nil || len(lacking) == 0 {
		return err
	}
	back := map[int]position{}
	for _, r := range ranges {
		if !slices.Contains(lacking, r.Partition) {
			continue
		}
		start := stored.newest(r.Partition)
		// If Kafka no longer has that, the partition's reader reports the loss.
		lost, err := m.newPartitionReader(m.client, r.Partition, start, nil).findLoss(ctx, r.FirstOffset, r.LastOffset)
		if err != nil {
			return err
		}
		if lost == nil {
			start = beforeBackup(stored[r.Partition], r.FirstOffset)
		}
		back[r.Partition], starts[r.Partition] = start, start
	}
	m.config.Log.Warn("the database lacks events that this group has stored, as after a restore, and catches up from Kafka", "partitions", len(back))
	// The backup's records may be older than its events.
	if err := folder.New(m.store).AskForRefold(ctx); err != nil {
		return err
	}
	return m.commit(ctx, back)
}

// stampAndStore notes how far a fold has got, unless the database has been restored under this collector.
func (c *committer) stampAndStore(ctx context.Context, ends map[int]position) error {
	stored, err := c.readPositions(ctx)
	if err != nil {
		return err
	}
	if len(stored.lacking(c.committed)) > 0 {
		return errRestored
	}
	var rows []history.Position
	for partition, end := range ends {
		// The clock keeps a restored database from giving out again the stamps that it has lost.
		end.stamp = max(stored.newest(partition).stamp+1, uint64(time.Now().UnixMilli()))
		ends[partition] = end
		rows = append(rows, history.Position{Group: c.config.Group, Topic: c.config.Topic, Partition: int64(partition), Next: end.next, Mark: end.mark, Stamp: end.stamp})
	}
	return write.Positions(ctx, c.store, rows)
}

// Restored reports whether a database lacks events that its group has committed. The next collector then catches up.
func Restored(ctx context.Context, config Config, destination *store.Store) (bool, error) {
	c := New(config, destination)
	client, release := c.newClient(c.config.Topic)
	defer release()
	_, committed, err := progressOf(ctx, client, c.config.Group, c.config.Topic)
	if err != nil {
		return false, err
	}
	stored, err := c.readPositions(ctx)
	return err == nil && len(stored.lacking(committed)) > 0, err
}
