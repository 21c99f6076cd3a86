package main

import (
	"context"
	"net"
	"os"

	"github.com/yarntrail/yarntrail/internal/cli"
	"github.com/yarntrail/yarntrail/internal/importer"
	"github.com/yarntrail/yarntrail/internal/up"
)

type upCommand struct {
	Paths  []string    `arg:"" optional:"" name:"path" help:"Log files, plain or gzipped, or folders of them. With none, earlier imports are served."`
	Data   string      `default:"yarntrail-data" type:"path" help:"Folder that keeps the history between runs."`
	Listen cli.Address `placeholder:"HOST:PORT" help:"Address of the HTTP API. The default is ${listen}, or a free port if that is taken."`
	cli.Logs

	Kafka             cli.Brokers `placeholder:"HOST:PORT,..." help:"Use these Kafka brokers instead of the embedded one."`
	Topic             cli.Topic   `default:"${topic}" help:"Kafka topic of the events."`
	Group             string      `placeholder:"NAME" help:"Consumer group. The default is the collector's; with --kafka but no --clickhouse it is the data folder's own."`
	ClickHouse        string      `name:"clickhouse" placeholder:"DSN" help:"Use this ClickHouse instead of the embedded one: clickhouse://USER:PASSWORD@HOST:9000/DATABASE."`
	ClickHouseLibrary string      `name:"clickhouse-library" placeholder:"FILE" help:"Run the embedded ClickHouse from this libchdb.so, and download nothing."`

	LogLevel cli.LogLevel `default:"warn" help:"${log_level_help}"`
}

func (upCommand) Help() string {
	return `It runs a Kafka-protocol broker and ClickHouse on loopback, and prints "ready: URL" once all that was imported can be queried. The first run downloads ClickHouse with npm.

Example:

	yarntrail up --timezone UTC /var/log/hadoop-yarn
	curl http://` + cli.DefaultListen + `/api/v1/apps`
}

func (c upCommand) Run(ctx context.Context) error {
	listener, err := c.listen(ctx)
	if err != nil {
		return err
	}
	defer listener.Close()
	var plan *importer.Import
	if len(c.Paths) > 0 {
		if plan, err = c.Plan(ctx, c.Paths, c.Data); err != nil {
			return err
		}
	}
	return up.Run(ctx, up.Config{
		Data:     c.Data,
		Import:   plan,
		Cluster:  string(c.Cluster),
		Zone:     c.Timezone.Location(),
		Listener: listener,
		Brokers:  c.Kafka,
		DSN:      c.ClickHouse,
		Library:  c.ClickHouseLibrary,
		Topic:    string(c.Topic),
		Group:    c.Group,
		Out:      os.Stdout,
		Notices:  os.Stderr,
		Log:      c.LogLevel.Logger(),
	})
}

func (c upCommand) listen(ctx context.Context) (net.Listener, error) {
	if c.Listen != "" {
		return c.Listen.Listen(ctx)
	}
	if listener, err := cli.Address(cli.DefaultListen).Listen(ctx); err == nil {
		return listener, nil
	}
	return cli.Address("127.0.0.1:0").Listen(ctx)
}
