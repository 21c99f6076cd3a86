package collector

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/yarntrail/yarntrail/internal/platform/retry"
	"github.com/yarntrail/yarntrail/internal/store/read"
)

const pollInterval = 50 * time.Millisecond

// CaughtUp blocks until the group has committed, and so stored and folded, all that the topic held at the
// time of the call. It fails only when ctx is cancelled.
func (c *Collector) CaughtUp(ctx context.Context) error {
	client, release := c.newClient(c.config.Topic)
	defer release()

	ranges, err := c.awaitRanges(ctx, client)
	if err != nil {
		return ctx.Err()
	}
	ends := map[int]int64{} // of the partitions that are behind
	for _, r := range ranges {
		if r.LastOffset > r.FirstOffset {
			ends[r.Partition] = r.LastOffset
		}
	}
	polling := c.newOutage("", "read the group's offsets")
	for len(ends) > 0 {
		if !retry.Sleep(ctx, pollInterval) || polling.retry(ctx, func() error { return c.dropReached(ctx, client, ends) }) != nil {
			return ctx.Err()
		}
	}
	return nil
}

func (c *Collector) dropReached(ctx context.Context, client *kafka.Client, ends map[int]int64) error {
	committed, err := committedOf(ctx, client, c.config.Group, c.config.Topic, slices.Collect(maps.Keys(ends)))
	maps.DeleteFunc(ends, func(partition int, end int64) bool { return committed[partition].next >= end })
	return err
}

// Whole blocks until the records may be served, which after an upgrade is when they have all been made. It fails only when ctx is cancelled.
func (c *Collector) Whole(ctx context.Context) error {
	polling := c.newOutage("", "see whether the history is whole")
	for whole := false; ; {
		if polling.retry(ctx, func() (err error) { whole, err = read.New(c.store).Whole(ctx); return err }) != nil || whole || !retry.Sleep(ctx, 5*pollInterval) {
			return ctx.Err()
		}
	}
}
