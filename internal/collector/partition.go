package collector

import (
	"context"
	"path"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/yarntrail/yarntrail/internal/platform/retry"
)

const (
	// fetchPause follows a fetch that reached the end. Without it, each lone record would cost a request.
	fetchPause = 100 * time.Millisecond
	// maxChunkRecords lets the batcher begin before a whole fetch is decoded.
	maxChunkRecords = 256
	// brokersTime is the timestamp type LogAppendTime.
	brokersTime = 1
)

// partitionReader decodes one partition. It fetches by itself, because kafka.Reader skips
// lost offsets in silence, waits forever at one past the end, and cannot be closed during a fetch.
type partitionReader struct {
	client    *kafka.Client
	topic     string
	partition int
	at        position
	chunks    chan<- []record
	reading   *outage
	// passed is the last chunk, which the batcher may still be reading, and spare is memory for the next.
	passed, spare []record
}

func (c *Collector) newPartitionReader(client *kafka.Client, partition int, start position, chunks chan<- []record) *partitionReader {
	reading := c.newOutage(stepRead, "read from Kafka")
	reading.log = reading.log.With("partition", partition)
	return &partitionReader{
		client:    client,
		topic:     c.config.Topic,
		partition: partition,
		at:        start,
		chunks:    chunks,
		reading:   reading,
	}
}

// run reads until ctx is cancelled, reconnecting after any error.
func (r *partitionReader) run(ctx context.Context) {
	_ = r.reading.retry(ctx, func() error { return r.read(ctx) }) // only ever the cancellation
}

func (r *partitionReader) read(ctx context.Context) error {
	if err := r.seek(ctx); err != nil {
		return err
	}
	for {
		atEnd, err := r.fetch(ctx)
		if err != nil {
			return err
		}
		r.reading.end()
		if atEnd && !retry.Sleep(ctx, fetchPause) {
			return ctx.Err()
		}
	}
}

// seek checks the reader's position. If the partition does not hold that, it passes on the loss and goes to its start.
func (r *partitionReader) seek(ctx context.Context) error {
	ranges, err := listRanges(ctx, r.client, r.topic, r.partition)
	if err != nil {
		return err
	}
	lost, err := r.findLoss(ctx, ranges[0].FirstOffset, ranges[0].LastOffset)
	if lost == nil {
		return err
	}
	return r.pass(ctx, []record{{message: kafka.Message{Partition: r.partition, Offset: ranges[0].FirstOffset - 1}, loss: lost}})
}

func (r *partitionReader) findLoss(ctx context.Context, first, end int64) (*loss, error) {
	switch {
	case r.at.next < first:
		return recordsDeleted(r.topic, r.partition, r.at, first), nil
	case r.at.next > end:
		return partitionReplaced(r.topic, r.partition, r.at), nil
	case r.at.next == first || r.at.mark == "":
		return nil, nil
	}
	fetched, _, err := fetchCommitted(ctx, r.client, r.topic, r.partition, r.at.next-1, 0)
	if err != nil || len(fetched.Records) == 0 {
		return nil, err
	}
	last := fetched.Records[0]
	found := positionAfter(messageOf(last, &fetched))
	// Where the broker sets the times, the mark may have the producer's.
	if found.next == r.at.next && found.mark != r.at.mark && (last.Attrs.TimestampType() != brokersTime || path.Base(found.mark) != path.Base(r.at.mark)) {
		return partitionReplaced(r.topic, r.partition, r.at), nil
	}
	return nil, nil
}

func (r *partitionReader) pass(ctx context.Context, chunk []record) error {
	end := chunk[len(chunk)-1].end()
	select {
	case r.chunks <- chunk:
		r.at = end
		// To take this chunk, the batcher had to be done with the one before.
		clear(r.passed)
		r.spare, r.passed = r.passed[:0], chunk
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// fetch passes on the records of one fetch request.
func (r *partitionReader) fetch(ctx context.Context) (atEnd bool, err error) {
	fetched, next, err := fetchCommitted(ctx, r.client, r.topic, r.partition, r.at.next, fetchWait)
	if err != nil {
		return false, err
	}
	for some := range slices.Chunk(fetched.Records, maxChunkRecords) {
		chunk := r.spare
		for _, one := range some {
			if message := messageOf(one, &fetched); one.Attrs.IsControl() {
				chunk = append(chunk, record{message: message, void: true})
			} else {
				chunk = append(chunk, decode(message))
			}
		}
		if err := r.pass(ctx, chunk); err != nil {
			return false, err
		}
	}
	if next > r.at.next { // the fetch ends in aborted records
		err = r.pass(ctx, []record{{message: kafka.Message{Partition: r.partition, Offset: next - 1}, void: true}})
	}
	return next >= fetched.LastStableOffset, err
}
