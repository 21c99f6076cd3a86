// Command publisher turns YARN's daemon logs into CloudEvents on Kafka.
package main

import (
	"context"
	"os"

	"github.com/yarntrail/yarntrail/internal/cli"
)

type commands struct {
	cli.VersionFlag
	RM     rmCommand     `cmd:"" name:"rm" help:"Follow a running ResourceManager."`
	NM     nmCommand     `cmd:"" name:"nm" help:"Follow a running NodeManager."`
	Import importCommand `cmd:"" help:"Send the events in ResourceManager and NodeManager logs on disk."`
}

type importCommand struct {
	cli.Kafka
	cli.Logs
	Paths []string `arg:"" name:"path" help:"Log files, plain or gzipped, or folders of them."`
}

func (importCommand) Help() string {
	return `Importing the same logs again changes nothing.

Example:

	publisher import --kafka kafka1:9092 --cluster prod --timezone UTC /var/log/hadoop-yarn`
}

func (c importCommand) Run(ctx context.Context) error {
	// Kafka is asked first, because planning reads every file.
	producer, err := c.Producer(ctx)
	if err != nil {
		return err
	}
	defer producer.Close()
	plan, err := c.Plan(ctx, c.Paths)
	if err != nil {
		return err
	}
	_, err = plan.Run(ctx, producer, os.Stderr)
	return err
}

const description = `Turn YARN's daemon logs into CloudEvents on Kafka.

Examples:

	publisher nm --kafka kafka1:9092 --log /var/log/hadoop-yarn --state /var/lib/yarntrail/nm
	publisher import --kafka kafka1:9092 /var/log/hadoop-yarn`

func main() { os.Exit(cli.Main("publisher", description, &commands{})) }
