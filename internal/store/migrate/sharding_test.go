package migrate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var secondShard = placement{Layout{Cluster: "it's", Weight: 3, Replicated: true}, "db", 2, "ch3:9000"}

func TestStatementsForAHostOfACluster(t *testing.T) {
	const path = "'/clickhouse/yarntrail/it%27s/db/2/t', 'ch3:9000'"
	distributed := func(key string) step {
		return step{front: true, sql: "CREATE TABLE IF NOT EXISTS t AS `db_local`.t ENGINE = Distributed('it\\'s', 'db_local', 't'" + key + ")"}
	}
	for statement, want := range map[string][]step{
		"-- Of apps.\nCREATE TABLE IF NOT EXISTS t (\n app_id String)\nENGINE = AggregatingMergeTree\nORDER BY app_id\nSETTINGS a = 1;": {
			{sql: "CREATE TABLE IF NOT EXISTS t (\n app_id String)\nENGINE = ReplicatedAggregatingMergeTree(" + path +
				")\nORDER BY app_id\nSETTINGS replicated_deduplication_window = 0, a = 1"},
			distributed(", if(app_id = '', 0, cityHash64(app_id) % 3)"),
		},
		"CREATE TABLE IF NOT EXISTS t (time Date) ENGINE = ReplacingMergeTree(time) ORDER BY time": {
			{sql: "CREATE TABLE IF NOT EXISTS t (time Date) ENGINE = ReplicatedReplacingMergeTree(" + path +
				", time) ORDER BY time\nSETTINGS replicated_deduplication_window = 0"},
			distributed(", 0"),
		},
		"CREATE VIEW IF NOT EXISTS t AS SELECT 1":         {{sql: "CREATE VIEW IF NOT EXISTS t AS SELECT 1"}, distributed("")},
		"CREATE VIEW IF NOT EXISTS t AS SELECT {n:UInt8}": {{front: true, sql: "CREATE VIEW IF NOT EXISTS t AS SELECT {n:UInt8}"}},
		"CREATE VIEW IF NOT EXISTS cluster_t AS SELECT 1": {
			{front: true, sql: "CREATE VIEW IF NOT EXISTS cluster_t AS SELECT 1"},
			{sql: "CREATE VIEW IF NOT EXISTS cluster_t AS SELECT * FROM `db`.cluster_t"},
		},
	} {
		got, err := secondShard.derive(statement)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := secondShard.derive("ALTER TABLE t ADD COLUMN c UInt8")
	assert.ErrorContains(t, err, "no rule says how to shard")
}

func TestEveryMigrationCanBeShardedAndReplicated(t *testing.T) {
	replicated := 0
	for _, name := range names() {
		for _, statement := range statements(name) {
			steps, err := secondShard.derive(statement)
			require.NoError(t, err, name)
			if sql := steps[0].sql; strings.Contains(sql, "MergeTree") {
				replicated++
				assert.Regexp(t, `ENGINE = Replicated\w*MergeTree\('/clickhouse/`, sql)
				assert.Equal(t, 1, strings.Count(sql, "SETTINGS"), sql)
				assert.Equal(t, strings.Contains(sql, "app_id"), strings.Contains(steps[1].sql, "cityHash64(app_id)"), sql)
			}
		}
	}
	assert.Greater(t, replicated, 8)
}

func TestReplicasCannotJoinTablesThatAreNotReplicated(t *testing.T) {
	err := Layout{Cluster: "c", Weight: 2}.Admit(Layout{Cluster: "c", Weight: 2, Replicated: true})
	require.ErrorIs(t, err, ErrLayout)
	assert.ErrorContains(t, err, "before the cluster had replicas")
}
