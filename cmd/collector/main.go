// Command collector moves Yarntrail's events from Kafka into ClickHouse.
package main

import (
	"os"
	"runtime/debug"

	"github.com/yarntrail/yarntrail/internal/cli"
	"github.com/yarntrail/yarntrail/internal/cli/database"
	"github.com/yarntrail/yarntrail/internal/store"
)

const description = `Move Yarntrail's events from Kafka into ClickHouse, until stopped. The topic and the schema are created if they are missing.
Without a command it runs the service, whose flags "collector run --help" lists.

Example:

	collector --kafka kafka1:9092 --clickhouse clickhouse://yarntrail@ch1:9000/yarntrail --clickhouse-password-file yarntrail.password`

type commands struct {
	Database database.Flags `embed:""`
	Cluster  string         `name:"clickhouse-cluster" placeholder:"NAME" help:"Shard the database by application over this cluster of ClickHouse's remote_servers."`
	cli.Logging
	cli.VersionFlag

	Service       runCommand     `cmd:"" name:"run" default:"withargs" help:"Collect until stopped. This is the default."`
	Rebuild       rebuildCommand `cmd:"" help:"Make all records again from the stored events."`
	DeleteCluster deleteCommand  `cmd:"" help:"Delete all that is stored about one cluster."`
}

func (c *commands) open() (*store.Store, error) {
	config, err := c.Database.Config()
	if err != nil {
		return nil, err
	}
	config.Cluster = c.Cluster
	return store.Open(config)
}

func main() {
	// A live collector's heap is so small that Go would collect it many times a second.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(200 << 20)
	}
	os.Exit(cli.Main("collector", description, &commands{}, defaults))
}
