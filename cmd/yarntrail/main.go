// Command yarntrail runs all of Yarntrail on one machine.
package main

import (
	"os"

	"github.com/yarntrail/yarntrail/internal/cli"
	"github.com/yarntrail/yarntrail/internal/embedded/clickhouse"
)

const description = `The history of a Hadoop YARN cluster: every application, attempt and container.

Example:

	yarntrail up /var/log/hadoop-yarn`

type commands struct {
	cli.VersionFlag
	Up upCommand `cmd:"" help:"Import ResourceManager and NodeManager logs, and serve their history until stopped."`
}

func main() {
	clickhouse.RunIfChild()
	os.Exit(cli.Main("yarntrail", description, &commands{}))
}
