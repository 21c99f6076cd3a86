package collector

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/segmentio/kafka-go"
)

const (
	fetchWait     = 2 * time.Second // an idle fetch; one with data returns at once
	maxFetchBytes = 1 << 20
	// A fetch may decompress to any size, so it goes to the batcher in chunks.
	maxChunkRecords = 256
	maxChunkBytes   = 256 << 10
)

// partitionReader decodes one partition. It uses a bare connection, because kafka.Reader skips
// lost offsets in silence, waits forever at one past the end, and cannot be closed during a fetch.
type partitionReader struct {
	brokers   []string
	topic     string
	dialer    *kafka.Dialer
	partition int
	next      int64 // the offset to read, or kafka.FirstOffset
	chunks    chan<- []record
	log       *slog.Logger
	reading   outage
}

func (c *Collector) newPartitionReader(assignment kafka.PartitionAssignment, chunks chan<- []record) *partitionReader {
	log := c.config.Log.With("partition", assignment.ID)
	return &partitionReader{
		brokers:   c.config.Brokers,
		topic:     c.config.Topic,
		dialer:    c.dialer,
		partition: assignment.ID,
		next:      assignment.Offset,
		chunks:    chunks,
		log:       log,
		reading:   outage{log: log, health: &c.health, task: "read from Kafka"},
	}
}

// run reads until ctx is cancelled, reconnecting after any error.
func (r *partitionReader) run(ctx context.Context) {
	_ = r.reading.retry(ctx, func() error { return r.read(ctx) }) // only ever the cancellation
}

func (r *partitionReader) read(ctx context.Context) error {
	conn, err := r.dialLeader(ctx)
	if err != nil {
		return err
	}
	hangUp := func() { _ = conn.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	if err := r.seek(conn); err != nil {
		return err
	}
	for {
		if err := r.fetch(ctx, conn); err != nil {
			return err
		}
		r.reading.end()
	}
}

func (r *partitionReader) dialLeader(ctx context.Context) (conn *kafka.Conn, err error) {
	for _, broker := range r.brokers {
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		conn, err = r.dialer.DialLeader(attempt, "tcp", broker, r.topic, r.partition)
		cancel()
		if err == nil {
			break
		}
	}
	return conn, err
}

// seek goes to the next offset or, if the partition does not hold that, to its start. Reading twice does no harm.
func (r *partitionReader) seek(conn *kafka.Conn) error {
	if err := conn.SetDeadline(time.Now().Add(requestTimeout)); err != nil {
		return err
	}
	first, end, err := conn.ReadOffsets()
	switch {
	case err != nil:
		return err
	case r.next == kafka.FirstOffset:
		r.next = first
	case r.next < first:
		r.log.Error("Kafka deleted records before they were collected", "from", r.next, "lost", first-r.next)
		r.next = first
	case r.next > end:
		r.log.Warn("the partition ends before the offset to read, so it is read from its start", "offset", r.next, "end", end)
		r.next = first
	}
	_, err = conn.Seek(r.next, kafka.SeekAbsolute|kafka.SeekDontCheck)
	return err
}

// fetch passes on the records of one fetch request.
func (r *partitionReader) fetch(ctx context.Context, conn *kafka.Conn) error {
	if err := conn.SetDeadline(time.Now().Add(fetchWait + requestTimeout)); err != nil {
		return err
	}
	fetched := conn.ReadBatchWith(kafka.ReadBatchConfig{MinBytes: 1, MaxBytes: maxFetchBytes, MaxWait: fetchWait})
	for chunk := readChunk(fetched); len(chunk) > 0; chunk = readChunk(fetched) {
		select {
		case r.chunks <- chunk:
			r.next = chunk[len(chunk)-1].offset + 1
		case <-ctx.Done():
			return errors.Join(ctx.Err(), fetched.Close())
		}
		// The time spent waiting for the batcher is not the broker's.
		if err := conn.SetDeadline(time.Now().Add(requestTimeout)); err != nil {
			return errors.Join(err, fetched.Close())
		}
	}
	if err := fetched.Close(); !errors.Is(err, kafka.RequestTimedOut) { // which is how an idle fetch ends
		return err
	}
	return nil
}

// readChunk returns nothing at the end of the fetch and after an error, which Close reports.
func readChunk(fetched *kafka.Batch) []record {
	var chunk []record
	for size := 0; len(chunk) < maxChunkRecords && size < maxChunkBytes; {
		message, err := fetched.ReadMessage()
		if err != nil {
			break
		}
		chunk = append(chunk, decode(message))
		size += sizeOf(message)
	}
	return chunk
}
