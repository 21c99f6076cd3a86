package write

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/store"
)

var insertSettings = clickhouse.Settings{
	// The reply must mean that the rows are on disk, and a repeat must reach the views again:
	// a failed insert can have filled some tables and not others.
	"async_insert": 0, "insert_deduplicate": 0,
	// The server builds dictionaries faster than the driver.
	"low_cardinality_allow_in_native_format": 0,
	// The views' branches cost less than picking the rows for each. So no view may rely on if() to keep a function from throwing.
	"short_circuit_function_evaluation": "disable",
}

// Events stores a batch. After an error some of it may be stored: insert it again.
func Events(ctx context.Context, s *store.Store, b *Batch) error {
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(insertSettings))
	err := insertEvents(ctx, s, b.events)
	if err != nil {
		return fmt.Errorf("insert events: %w", err)
	}
	err = insertRows(ctx, s, "heartbeats (cluster, origin, host, time, data)", b.heartbeats, heartbeatRow)
	if err != nil {
		return fmt.Errorf("insert heartbeats: %w", err)
	}
	err = insertRows(ctx, s, "reject_log (topic, partition, offset, time, reason, key, value, headers)", b.rejects, rejectRow)
	if err != nil {
		return fmt.Errorf("insert rejects: %w", err)
	}
	return nil
}

func insertRows[T any](ctx context.Context, s *store.Store, target string, rows []T, values func(T) []any) error {
	if len(rows) == 0 {
		return nil
	}
	batch, err := s.Conn().PrepareBatch(ctx, "INSERT INTO "+target)
	if err != nil {
		return err
	}
	defer func() { _ = batch.Close() }()
	for _, row := range rows {
		if err := batch.Append(values(row)...); err != nil {
			return err
		}
	}
	return batch.Send()
}

func heartbeatRow(e *Event) []any {
	cluster, _ := events.Source(e.Source).Cluster()
	return []any{cluster, originOf(e.Source, cluster), e.Subject, e.Time, e.Data}
}

func rejectRow(r Reject) []any {
	headers := make([][]string, len(r.Headers))
	for i, header := range r.Headers {
		headers[i] = []string{header.Key, string(header.Value)}
	}
	return []any{r.Topic, r.Partition, r.Offset, r.Time, r.Reason, r.Key, r.Value, headers}
}
