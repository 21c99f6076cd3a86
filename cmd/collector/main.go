// Command collector moves Yarntrail's events from Kafka into ClickHouse.
package main

import (
	"context"
	"errors"
	"os"
	"strconv"
	"time"

	"github.com/alecthomas/kong"

	"github.com/yarntrail/yarntrail/internal/cli"
	"github.com/yarntrail/yarntrail/internal/collector"
	"github.com/yarntrail/yarntrail/internal/store"
)

const description = `Move Yarntrail's events from Kafka into ClickHouse, until stopped. The topic and the schema are created if they are missing.

Example:

	collector --kafka kafka1:9092 --clickhouse clickhouse://yarntrail:PASSWORD@ch1:9000/yarntrail`

type command struct {
	cli.Kafka
	cli.ClickHouse
	Group             string        `default:"${group}" help:"Consumer group, shared by all collectors of one database."`
	Partitions        uint16        `default:"${partitions}" help:"Partitions of the topic, if it has to be created."`
	ReplicationFactor uint8         `placeholder:"N" help:"Replicas of the topic, if it has to be created. The default is 3, or as many as there are brokers."`
	BatchSize         int           `default:"${batch_size}" help:"Most records in one insert."`
	BatchWait         time.Duration `default:"${batch_wait}" help:"How long a record may wait for others to fill its batch."`
	LogLevel          cli.LogLevel  `default:"info" help:"${log_level_help}"`
	cli.VersionFlag
}

var defaults = kong.Vars{
	"group":      collector.DefaultGroup,
	"partitions": strconv.Itoa(collector.DefaultPartitions),
	"batch_size": strconv.Itoa(collector.DefaultBatchSize),
	"batch_wait": collector.DefaultBatchWait.String(),
}

func (c command) Validate() error {
	if c.Partitions == 0 || c.BatchSize <= 0 || c.BatchWait <= 0 {
		return errors.New("--partitions, --batch-size and --batch-wait must be above zero")
	}
	return nil
}

func (c command) Run(ctx context.Context) error {
	destination, err := store.Open(store.Config{DSN: c.DSN})
	if err != nil {
		return err
	}
	defer destination.Close()
	service := collector.New(collector.Config{
		Brokers:           c.Brokers,
		Topic:             string(c.Topic),
		Group:             c.Group,
		Partitions:        int(c.Partitions),
		ReplicationFactor: int(c.ReplicationFactor),
		BatchSize:         c.BatchSize,
		BatchWait:         c.BatchWait,
		Log:               c.LogLevel.Logger(),
	}, destination)
	if err := service.Prepare(ctx); err != nil {
		return err
	}
	return service.Run(ctx)
}

func main() { os.Exit(cli.Main("collector", description, &command{}, defaults)) }
