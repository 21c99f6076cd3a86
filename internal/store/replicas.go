package store

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// SyncReplicas waits until each replica of a shard has all rows that any has acknowledged.
func (s *Store) SyncReplicas(ctx context.Context) error {
	for _, replica := range s.replicas {
		if err := syncReplica(ctx, replica); err != nil {
			return err
		}
	}
	return nil
}

// AwaitWrites returns once any read would see all that was written, which without replicas is at once.
// It passes over a replica that is down, because no read goes there.
func (s *Store) AwaitWrites(ctx context.Context) error {
	if s.unreplicated.Load() {
		return nil
	}
	layout, err := s.layout(ctx)
	if err != nil || !layout.Replicated {
		s.unreplicated.Store(err == nil)
		return s.Describe(err)
	}
	return s.OnEveryShard(ctx, func(shard *Store) error {
		for _, replica := range shard.replicas {
			if err := syncReplica(ctx, replica); err != nil && !unreachable(err) {
				return err
			}
		}
		return nil
	})
}

func syncReplica(ctx context.Context, replica driver.Conn) error {
	var tables []string
	err := replica.QueryRow(ctx, "SELECT groupArray(name) FROM system.tables WHERE database = currentDatabase() AND engine LIKE 'Replicated%'").Scan(&tables)
	if err != nil {
		return fmt.Errorf("reach a replica: %w", err)
	}
	for _, table := range tables {
		if err := replica.Exec(ctx, "SYSTEM SYNC REPLICA "+table+" LIGHTWEIGHT"); err != nil {
			return fmt.Errorf("wait for the replicas of %s: %w", table, err)
		}
	}
	return nil
}

func unreachable(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}
