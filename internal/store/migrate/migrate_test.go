package migrate_test

import (
	"context"
	"fmt"
	"io"
	"testing"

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
	for ; migrate.Server(ctx, &dying{Conn: r.SQL, statements: 1 + deaths%9}) != nil; deaths++ {
		require.ErrorIs(t, migrate.Check(ctx, r.SQL), migrate.ErrOutdated)
		require.Less(t, deaths, 100)
	}
	assert.Greater(t, deaths, 5)
	assert.Equal(t, whole, definitions())
}
