package migrate

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// LocalDatabase names the database in which each host keeps its rows of a sharded one.
func LocalDatabase(database string) string { return database + "_local" }

// Host is one server of a cluster.
type Host struct {
	Address string
	Shard   uint32
	// Front is connected to the sharded database, and Local to its LocalDatabase.
	Front, Local driver.Conn
}

// Cluster applies the migrations that each host lacks. No host records one before all have it,
// so Check on any host speaks for the cluster.
func Cluster(ctx context.Context, database string, layout Layout, hosts []Host) error {
	applied := make([]int, len(hosts))
	for i, host := range hosts {
		var err error
		if applied[i], err = host.join(ctx, database, layout); err != nil {
			return fmt.Errorf("host %s: %w", host.Address, err)
		}
	}
	for done, name := range names() {
		var lacking []Host
		for i, host := range hosts {
			if applied[i] <= done {
				lacking = append(lacking, host)
			}
		}
		for _, host := range lacking {
			if err := host.apply(ctx, placement{layout, database, host.Shard, host.Address}, name); err != nil {
				return fmt.Errorf("apply %s on %s: %w", name, host.Address, err)
			}
		}
		for _, host := range lacking {
			if err := record(ctx, host.Front, done+1, name); err != nil {
				return fmt.Errorf("record %s on %s: %w", name, host.Address, err)
			}
		}
	}
	return nil
}

// join claims both of a host's databases, and returns the number of migrations that it has.
func (h Host) join(ctx context.Context, database string, layout Layout) (int, error) {
	if err := claim(ctx, h.Front, layout); err != nil {
		return 0, err
	}
	layout.ShardOf = database
	if err := claim(ctx, h.Local, layout); err != nil {
		return 0, fmt.Errorf("database %s: %w", LocalDatabase(database), err)
	}
	return pendingFrom(ctx, h.Front)
}

func (h Host) apply(ctx context.Context, place placement, name string) error {
	for _, statement := range statements(name) {
		steps, err := place.derive(statement)
		if err != nil {
			return err
		}
		for _, step := range steps {
			conn := h.Local
			if step.front {
				conn = h.Front
			}
			if err := conn.Exec(ctx, step.sql); err != nil {
				return err
			}
		}
	}
	return nil
}
