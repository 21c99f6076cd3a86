// Package upkeep hides and deletes rows, on every shard. Each step may be repeated. The collector's folder knows their order.
package upkeep

import (
	"context"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/yarntrail/yarntrail/internal/store"
)

// Keeper is safe for concurrent use.
type Keeper struct{ store *store.Store }

// New returns the keeper of a store.
func New(s *store.Store) Keeper { return Keeper{s} }

// shard is the database that holds one shard's rows.
type shard struct{ *store.Store }

func (k Keeper) onEveryShard(ctx context.Context, task func(shard) error) error {
	return k.store.OnEveryShard(ctx, func(local *store.Store) error { return local.Describe(task(shard{local})) })
}

func (s shard) count(ctx context.Context, table, condition string, parameters ...any) (rows uint64, err error) {
	ctx, cancel := unhurried(ctx)
	defer cancel()
	if err := s.Conn().QueryRow(ctx, "SELECT count() FROM "+table+" WHERE "+condition, parameters...).Scan(&rows); err != nil {
		return 0, fmt.Errorf("count in %s: %w", table, err)
	}
	return rows, nil
}

// delete rewrites the parts that hold the rows, which frees their space at once, unlike DELETE FROM. It reports whether there were any.
func (s shard) delete(ctx context.Context, tables []string, condition string, parameters ...any) (found bool, err error) {
	waiting := clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"mutations_sync": 2, "allow_nondeterministic_mutations": 1}))
	for _, table := range tables {
		rows, err := s.count(ctx, table, condition, parameters...)
		if err != nil {
			return found, err
		}
		if rows == 0 {
			continue
		}
		// Each replica reads its own copy of the marks when it deletes, and must be done with earlier deletions before those go.
		if !found {
			if err := s.SyncReplicas(ctx); err != nil {
				return false, err
			}
		}
		found = true
		if err := s.exec(waiting, "ALTER TABLE "+table+" DELETE WHERE "+condition, parameters...); err != nil {
			return found, fmt.Errorf("delete from %s: %w", table, err)
		}
	}
	return found, nil
}

// deleteEverywhere is delete on every shard.
func (k Keeper) deleteEverywhere(ctx context.Context, tables []string, condition string, parameters ...any) (found bool, err error) {
	err = k.onEveryShard(ctx, func(s shard) error {
		here, err := s.delete(ctx, tables, condition, parameters...)
		found = found || here
		return err
	})
	return found, err
}

func (s shard) insert(ctx context.Context, statement string, parameters ...any) error {
	return s.Insert(ctx, func(ctx context.Context) error { return s.exec(ctx, statement, parameters...) })
}

func (s shard) exec(ctx context.Context, statement string, parameters ...any) error {
	ctx, cancel := unhurried(ctx)
	defer cancel()
	return s.Conn().Exec(ctx, statement, parameters...)
}

// unhurried is for a statement that may be silent for longer than the driver's read timeout, which a deadline overrides.
func unhurried(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, 7*24*time.Hour)
}
