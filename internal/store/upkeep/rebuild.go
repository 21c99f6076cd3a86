package upkeep

import (
	"context"
	"fmt"

	"github.com/yarntrail/yarntrail/internal/store"
)

// entityTables are derived from event_log.
var entityTables = []string{"activation_facts", "app_facts", "app_minutes", "attempt_facts", "container_facts", "wait_facts"}

// Rebuild empties the entity tables and fills them again from the events. Answers are incomplete
// until it returns, and collectors may keep running.
func (s Keeper) Rebuild(ctx context.Context) error {
	return s.OnEveryShard(ctx, func(shard *store.Store) error { return New(shard).rebuild(ctx) })
}

func (s Keeper) rebuild(ctx context.Context) error {
	if err := s.SyncReplicas(ctx); err != nil {
		return s.Describe(err)
	}
	// Only the entity tables say which apps are half deleted.
	if err := s.purgeExpired(ctx); err != nil {
		return s.Describe(err)
	}
	for _, table := range entityTables {
		if err := s.Conn().Exec(ctx, "TRUNCATE TABLE "+table); err != nil {
			return fmt.Errorf("empty %s: %w", table, err)
		}
	}
	// The replay must include the events whose facts another replica had written.
	if err := s.SyncReplicas(ctx); err != nil {
		return s.Describe(err)
	}
	if err := s.execLong(ctx, "INSERT INTO event_feed SELECT * EXCEPT attributes FROM event_log"); err != nil {
		return fmt.Errorf("replay the events: %w", err)
	}
	return nil
}
