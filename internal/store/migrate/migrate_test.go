package migrate_test

import (
	"context"
	"fmt"
	"io"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/store/migrate"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestMigrations(t *testing.T) {
	conn := stack.StartReader(t).SQL
	ctx := t.Context()
	list := func(query string) (values []string) {
		require.NoError(t, conn.QueryRow(ctx, query).Scan(&values))
		return values
	}

	t.Run("every column of the public views has a comment", func(t *testing.T) {
		views := list(`SELECT groupArray(table) FROM (SELECT table FROM system.columns WHERE database = currentDatabase()
			GROUP BY table HAVING min(comment != ''))`)
		assert.Subset(t, views, []string{"apps", "attempts", "containers", "waits", "nodes", "node_events", "events", "publishers", "gaps", "rejects"})
	})

	t.Run("every statement can be repeated", func(t *testing.T) {
		const definitions = "SELECT arraySort(groupArray(create_table_query)) FROM system.tables WHERE database = currentDatabase()"
		before := list(definitions)
		require.NoError(t, conn.Exec(ctx, "TRUNCATE TABLE schema_migrations"))
		require.ErrorIs(t, migrate.Check(ctx, conn), migrate.ErrOutdated)
		require.NoError(t, migrate.Server(ctx, conn))
		require.NoError(t, migrate.Check(ctx, conn))
		assert.Equal(t, before, list(definitions))
	})

	t.Run("the views of another release are replaced", func(t *testing.T) {
		const definition = "SELECT groupArray(create_table_query) FROM system.tables WHERE database = currentDatabase() AND name = 'apps'"
		before := list(definition)
		require.NoError(t, conn.Exec(ctx, "CREATE OR REPLACE VIEW apps AS SELECT 1"))
		require.NoError(t, conn.Exec(ctx, "INSERT INTO schema_migrations SELECT max(version), 'other views' FROM schema_migrations"))
		require.ErrorIs(t, migrate.Check(ctx, conn), migrate.ErrOutdated)
		require.NoError(t, migrate.Server(ctx, conn))
		require.NoError(t, migrate.Check(ctx, conn))
		assert.Equal(t, before, list(definition))
	})

	t.Run("a newer schema is refused", func(t *testing.T) {
		require.NoError(t, conn.Exec(ctx, "INSERT INTO schema_migrations SELECT 1000, 'future'"))
		require.ErrorIs(t, migrate.Server(ctx, conn), migrate.ErrTooNew)
		require.ErrorIs(t, migrate.Check(ctx, conn), migrate.ErrTooNew)
	})
}

// dying is a connection whose collector is killed after some statements.
type dying struct {
	driver.Conn

	statements int
}

func (d *dying) Exec(ctx context.Context, statement string, args ...any) error {
	if d.statements--; d.statements < 0 {
		return io.ErrClosedPipe
	}
	return d.Conn.Exec(ctx, statement, args...)
}

func TestAMigrationThatIsKilledHalfwayIsFinishedByTheNext(t *testing.T) {
	rig.Slow(t)
	r, ctx := stack.StartReader(t), t.Context()
	definitions := func() (all []string) {
		require.NoError(t, r.SQL.QueryRow(ctx,
			"SELECT arraySort(groupArray(create_table_query)) FROM system.tables WHERE database = currentDatabase()").Scan(&all))
		return all
	}
	whole := definitions()
	for _, step := range []string{"DROP DATABASE %s SYNC", "CREATE DATABASE %s"} {
		require.NoError(t, r.SQL.Exec(ctx, fmt.Sprintf(step, r.Database.Name)))
	}
	deaths := 0
	for ; migrate.Server(ctx, &dying{Conn: r.SQL, statements: 1 + deaths*4}) != nil; deaths++ {
		require.ErrorIs(t, migrate.Check(ctx, r.SQL), migrate.ErrOutdated)
		require.Less(t, deaths, 100)
	}
	assert.Greater(t, deaths, 5)
	assert.Equal(t, whole, definitions())
}

func TestAMigrationCanAlterRenameAndDropOnShards(t *testing.T) {
	rig.Slow(t)
	const shard = "<shard><replica><host>127.0.0.1</host><port>1</port></replica></shard>" // nothing reads through it
	server := rig.StartClickHouse(t, "<remote_servers><pair>"+shard+shard+"</pair></remote_servers>")
	connect := func(database string) driver.Conn {
		rig.SQL(t, server.Server, "CREATE DATABASE "+database)
		options, err := clickhouse.ParseDSN(server.DSN(database))
		require.NoError(t, err)
		conn, err := clickhouse.Open(options)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, conn.Close()) })
		return conn
	}
	host := migrate.Host{Shard: 1, Front: connect("db"), Local: connect("db_local")}
	for _, step := range []struct{ sql, want string }{
		{"CREATE TABLE IF NOT EXISTS a (app_id String, x UInt8) ENGINE = MergeTree ORDER BY app_id", "a app_id,x"},
		{"ALTER TABLE a ADD COLUMN IF NOT EXISTS y UInt8;\nALTER TABLE a DROP COLUMN IF EXISTS x", "a app_id,y"},
		{"ALTER TABLE a RENAME COLUMN IF EXISTS y TO z", "a app_id,z"},
		{"RENAME TABLE IF EXISTS a TO b", "b app_id,z"},
		{"-- If it exists: a\nALTER TABLE a ADD COLUMN w UInt8", "b app_id,z"},
		{"DROP TABLE IF EXISTS b SYNC", ""},
	} {
		for range 2 {
			require.NoError(t, migrate.RunOn(t.Context(), host, "db", migrate.Layout{Cluster: "pair", Weight: 2}, step.sql))
		}
		for _, database := range []string{"db", "db_local"} {
			assert.Equal(t, step.want, rig.SQL(t, server.Server, "SELECT concat(table, ' ', arrayStringConcat(groupArray(name), ',')) FROM system.columns "+
				"WHERE database = '"+database+"' GROUP BY table"), "%s, after %s", database, step.sql)
		}
		if step.want != "" {
			assert.Contains(t, rig.SQL(t, server.Server, "SELECT engine_full FROM system.tables WHERE database = 'db'"), "cityHash64(app_id) % 2")
		}
	}
}
