package upkeep

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/yarntrail/yarntrail/internal/store"
)

// appTables hold rows of single apps. The last has the marks that hide expired ones.
var appTables = []string{"event_log", "container_facts", "attempt_facts", "wait_facts", "app_minutes", "app_facts"}

// expiryRound is the most apps in one round. Its marks must fit one block, to appear all at once.
const expiryRound = 500_000

// Only an app's own end is sure. In a rebuild, an import or a backlog, a live app can look abandoned
// or stateless until its other events arrive, so those two wait for arrivals to cease.
const markExpired = `
	INSERT INTO app_facts (app_id, cluster, rank, moved_at)
	WITH
		fromUnixTimestamp64Milli({cutoff:Int64}) AS cutoff,
		old AS (
			SELECT app_id, cluster, arrived_at, ended, end_state IS NOT NULL AS has_end FROM merged_apps
			WHERE NOT expired AND last_seen_at < cutoff AND (ended OR stage = 0 OR lost_track)),
		stateless AS (SELECT app_id FROM old WHERE NOT ended)
	SELECT app_id, cluster, 'expired', fromUnixTimestamp64Milli({round:Int64}) FROM old
	WHERE has_end
		OR (ended AND arrived_at < greatest(cutoff, now() - INTERVAL 1 HOUR))
		OR (app_id, cluster) IN (SELECT app_id, cluster FROM expired_apps WHERE app_id IN stateless)
		OR (arrived_at < cutoff AND (app_id, cluster) NOT IN (
			SELECT app_id, cluster FROM container_facts FINAL
			WHERE app_id IN stateless AND rm_finished_at IS NULL AND nm_finished_at IS NULL AND (nm_created_at IS NOT NULL OR rm_seen)))
	LIMIT {most:UInt64}`

// Expire removes the ended apps that have no event since the cutoff, and older rejects and heartbeats,
// and returns the number of apps. Each app is hidden at once and then deleted table by table, so that no
// reader sees half of one. Several callers may run at once, and the next finishes what one left.
func (s Keeper) Expire(ctx context.Context, cutoff time.Time) (apps uint64, err error) {
	err = s.OnEveryShard(ctx, func(shard *store.Store) error {
		removed, err := New(shard).expire(ctx, cutoff)
		apps += removed
		return err
	})
	return apps, err
}

func (s Keeper) expire(ctx context.Context, cutoff time.Time) (apps uint64, err error) {
	if err := s.SyncReplicas(ctx); err != nil {
		return 0, s.Describe(err)
	}
	before := clickhouse.Named("cutoff", cutoff.UnixMilli())
	for marked := uint64(expiryRound); marked == expiryRound; apps += marked {
		if marked, err = s.hideExpired(ctx, cutoff); err != nil {
			return apps, s.Describe(err)
		}
		if err := s.purgeExpired(ctx); err != nil {
			return apps, s.Describe(err)
		}
	}
	for _, table := range []string{"reject_log", "heartbeats"} {
		if err := s.deleteRows(ctx, table, "time < fromUnixTimestamp64Milli({cutoff:Int64})", before); err != nil {
			return apps, s.Describe(err)
		}
	}
	return apps, nil
}

func (s Keeper) hideExpired(ctx context.Context, cutoff time.Time) (marked uint64, err error) {
	round := clickhouse.Named("round", time.Now().UnixMilli())
	err = s.execLong(ctx, markExpired, clickhouse.Named("cutoff", cutoff.UnixMilli()), round, clickhouse.Named("most", expiryRound))
	if err == nil {
		err = s.Conn().QueryRow(ctx, "SELECT count() FROM app_facts WHERE "+marksOfRound, round).Scan(&marked)
	}
	if err != nil {
		return 0, fmt.Errorf("hide expired apps: %w", err)
	}
	return marked, nil
}

const marksOfRound = "rank = 'expired' AND moved_at = fromUnixTimestamp64Milli({round:Int64})"

// purgeExpired deletes the hidden apps, a round at a time: marks that another caller adds meanwhile must outlast their apps.
func (s Keeper) purgeExpired(ctx context.Context) error {
	var rounds []int64
	err := s.Conn().QueryRow(ctx, "SELECT groupUniqArray(toUnixTimestamp64Milli(moved_at)) FROM app_facts WHERE rank = 'expired'").Scan(&rounds)
	if err != nil {
		return fmt.Errorf("look for expired apps: %w", err)
	}
	// Each replica reads its own copy of the marks when it deletes.
	if err := s.SyncReplicas(ctx); err != nil {
		return err
	}
	for _, number := range rounds {
		round := clickhouse.Named("round", number)
		if err := s.execLong(ctx, "INSERT INTO expired_apps SELECT app_id, cluster FROM app_facts WHERE "+marksOfRound, round); err != nil {
			return fmt.Errorf("note expired apps: %w", err)
		}
		for _, table := range appTables {
			condition := "(app_id, cluster) IN (SELECT app_id, cluster FROM app_facts WHERE " + marksOfRound + ")"
			if table == "app_facts" {
				condition += " AND rank != 'expired'"
			}
			if err := s.deleteRows(ctx, table, condition, round); err != nil {
				return err
			}
		}
		if err := s.deleteRows(ctx, "app_facts", marksOfRound, round); err != nil {
			return err
		}
	}
	return nil
}

// DeleteCluster removes all that is stored of a cluster. If it fails halfway, call it again.
func (s Keeper) DeleteCluster(ctx context.Context, name string) error {
	found := false
	err := s.OnEveryShard(ctx, func(shard *store.Store) error {
		here, err := New(shard).deleteCluster(ctx, name)
		found = found || here
		return shard.Describe(err)
	})
	if err == nil && !found {
		return fmt.Errorf("cluster %q is %w", name, store.ErrNotFound)
	}
	return err
}

func (s Keeper) deleteCluster(ctx context.Context, name string) (found bool, err error) {
	if err := s.SyncReplicas(ctx); err != nil {
		return false, err
	}
	cluster := clickhouse.Named("cluster", name)
	for _, table := range slices.Concat(appTables, []string{"activation_facts", "heartbeats", "expired_apps", "reject_log"}) {
		condition := "cluster = {cluster:String}"
		if table == "reject_log" {
			condition = "position(concat(value, toString(headers)), concat('/clusters/', {cluster:String}, '/')) > 0"
		}
		var rows uint64
		err := s.Conn().QueryRow(ctx, "SELECT count() FROM "+table+" WHERE "+condition, cluster).Scan(&rows)
		if err == nil && rows > 0 {
			found, err = true, s.deleteRows(ctx, table, condition, cluster)
		}
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

// deleteRows rewrites the parts that hold the rows, which frees their space at once, unlike DELETE FROM.
func (s Keeper) deleteRows(ctx context.Context, table, condition string, parameters ...any) error {
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"mutations_sync": 2, "allow_nondeterministic_mutations": 1}))
	if err := s.execLong(ctx, "ALTER TABLE "+table+" DELETE WHERE "+condition, parameters...); err != nil {
		return fmt.Errorf("delete from %s: %w", table, err)
	}
	return nil
}

// execLong runs a statement that may be silent for longer than the driver's read timeout, which a deadline overrides.
func (s Keeper) execLong(ctx context.Context, statement string, parameters ...any) error {
	ctx, cancel := context.WithTimeout(ctx, 7*24*time.Hour)
	defer cancel()
	return s.Conn().Exec(ctx, statement, parameters...)
}
