package collector

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	fetchWait     = 2 * time.Second // an idle fetch; one with data returns at once
	maxFetchBytes = 256 << 10
	// maxReplyBytes is far above any batch that a broker takes, so a longer reply is none of Kafka's.
	maxReplyBytes = 256 << 20
)

var decompressor = kgo.DefaultDecompressor()

// fetchCommitted returns a partition's records from an offset on, without those of aborted or open transactions, and the offset after them.
// kafka-go finds the leader and logs in, and franz-go reads the reply, because kafka-go's readers know no transactions.
func fetchCommitted(ctx context.Context, client *kafka.Client, topic string, partition int, offset int64, wait time.Duration) (kgo.FetchPartition, int64, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+requestTimeout)
	defer cancel()
	number := int32(partition)
	asked := kmsg.NewFetchRequestTopicPartition()
	asked.Partition, asked.FetchOffset, asked.PartitionMaxBytes = number, offset, maxFetchBytes
	request := kmsg.NewPtrFetchRequest()
	// MaxBytes stays unlimited, because the embedded broker names no aborted transactions in a reply that reaches it.
	request.MinBytes, request.IsolationLevel = 1, int8(kafka.ReadCommitted)
	request.MaxWaitMillis = int32(wait.Milliseconds())
	request.Topics = []kmsg.FetchRequestTopic{{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{asked}}}

	exchange := &rawFetch{request: request}
	exchange.Topics = []fetch.RequestTopic{{Topic: topic, Partitions: []fetch.RequestPartition{{Partition: number}}}}
	if _, err := client.Transport.RoundTrip(ctx, client.Addr, exchange); err != nil {
		return kgo.FetchPartition{}, offset, err
	}
	reply := exchange.reply
	if reply.ErrorCode != 0 {
		return kgo.FetchPartition{}, offset, kafka.Error(reply.ErrorCode)
	}
	if len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1 {
		return kgo.FetchPartition{}, offset, errors.New("the broker's reply lacks the partition")
	}
	options := kgo.ProcessFetchPartitionOpts{KeepControlRecords: true, Offset: offset, IsolationLevel: kgo.ReadCommitted(), Topic: topic, Partition: number}
	fetched, next := kgo.ProcessFetchPartition(options, &reply.Topics[0].Partitions[0], decompressor, nil)
	return fetched, next, fetched.Err
}

// rawFetch is a protocol.RawExchanger. The embedded request only tells kafka-go which broker to take.
type rawFetch struct {
	fetch.Request

	request *kmsg.FetchRequest
	reply   kmsg.FetchResponse
}

func (f *rawFetch) Required(versions map[protocol.ApiKey]int16) bool {
	f.request.Version, f.reply.Version = versions[protocol.Fetch], versions[protocol.Fetch]
	return true
}

func (f *rawFetch) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	if _, err := conn.Write(kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID)).AppendRequest(nil, f.request, 0)); err != nil {
		return nil, err
	}
	var header struct{ Size, CorrelationID int32 }
	if err := binary.Read(conn, binary.BigEndian, &header); err != nil {
		return nil, err
	}
	if header.Size < 4 || header.Size > maxReplyBytes {
		return nil, fmt.Errorf("the broker's reply claims to have %d bytes", header.Size)
	}
	body := make([]byte, header.Size-4)
	if _, err := io.ReadFull(conn, body); err != nil {
		return nil, err
	}
	return f, f.reply.ReadFrom(body)
}

// messageOf shares the record's bytes. Its HighWaterMark is as far as can be read while a transaction is open.
func messageOf(r *kgo.Record, from *kgo.FetchPartition) kafka.Message {
	message := kafka.Message{Topic: r.Topic, Partition: int(r.Partition), Offset: r.Offset, HighWaterMark: from.LastStableOffset, Key: r.Key, Value: r.Value}
	if r.Timestamp.UnixMilli() > 0 {
		message.Time = r.Timestamp.UTC()
	}
	for _, header := range r.Headers {
		message.Headers = append(message.Headers, kafka.Header{Key: header.Key, Value: header.Value})
	}
	return message
}
