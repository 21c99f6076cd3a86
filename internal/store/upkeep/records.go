package upkeep

import (
	"context"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/store/columns"
)

var (
	// appTables hold the records of single apps.
	appTables    = []string{"app_records", "attempt_records", "container_records", "segment_records"}
	recordTables = slices.Concat(appTables, []string{"node_records", "node_event_records", "gap_records"})
)

const olderThanEpoch = "version < {floor:UInt128}"

func floorOf(epoch uint32) any {
	return clickhouse.Named("floor", columns.Pack(history.Version{Epoch: epoch}).String())
}

// DeleteVoid deletes the records that were made void in an epoch or since.
func (k Keeper) DeleteVoid(ctx context.Context, since uint32) error {
	return k.onEveryShard(ctx, func(s shard) error {
		var removals []struct {
			Epoch   uint32 `ch:"epoch"`
			Cluster string `ch:"whole_cluster"`
		}
		err := s.Conn().Select(ctx, &removals, "SELECT DISTINCT epoch, if(app_id = '', toString(cluster), '') AS whole_cluster FROM removed_apps WHERE epoch >= {since:UInt32}",
			clickhouse.Named("since", max(since, 1)))
		for _, removal := range removals {
			switch {
			case err != nil:
			case removal.Cluster != "":
				_, err = s.delete(ctx, recordTables, olderThanEpoch+" AND "+ofCluster, floorOf(removal.Epoch), clickhouse.Named("cluster", removal.Cluster))
			default:
				_, err = s.delete(ctx, appTables, olderThanEpoch+" AND (app_id, cluster) IN (SELECT app_id, cluster FROM removed_apps WHERE epoch = {epoch:UInt32})",
					floorOf(removal.Epoch), clickhouse.Named("epoch", removal.Epoch))
			}
		}
		return err
	})
}

// DeleteOlder deletes all records from before an epoch, in which all were made anew.
func (k Keeper) DeleteOlder(ctx context.Context, epoch uint32) error {
	_, err := k.deleteEverywhere(ctx, recordTables, olderThanEpoch, floorOf(epoch))
	return err
}

// ShowHistory lets the views answer, once an upgrade has made all records.
func (k Keeper) ShowHistory(ctx context.Context) error {
	_, err := k.deleteEverywhere(ctx, []string{"hidden_apps"}, "app_id = ''")
	return err
}
