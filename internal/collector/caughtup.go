package collector

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
)

const pollInterval = 50 * time.Millisecond

// CaughtUp blocks until the group has committed, and so stored, all that the topic held at the
// time of the call. It fails only when ctx is cancelled.
func (c *Collector) CaughtUp(ctx context.Context) error {
	client, release := c.newClient()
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
	polling := outage{log: c.config.Log, task: "read the group's offsets"}
	for len(ends) > 0 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
		if polling.retry(ctx, func() error { return c.dropReached(ctx, client, ends) }) != nil {
			return ctx.Err()
		}
	}
	return nil
}

func (c *Collector) dropReached(ctx context.Context, client *kafka.Client, ends map[int]int64) error {
	reply, err := client.OffsetFetch(ctx, &kafka.OffsetFetchRequest{
		GroupID: c.config.Group,
		Topics:  map[string][]int{c.config.Topic: slices.Collect(maps.Keys(ends))},
	})
	if err != nil {
		return err
	}
	for _, partition := range reply.Topics[c.config.Topic] {
		if partition.Error != nil {
			return partition.Error
		}
		if partition.CommittedOffset >= ends[partition.Partition] {
			delete(ends, partition.Partition)
		}
	}
	return reply.Error
}
