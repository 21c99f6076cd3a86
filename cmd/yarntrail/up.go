package main

import (
	"context"
	"errors"
	"net"
	"os"

	"github.com/yarntrail/yarntrail/internal/cli"
	"github.com/yarntrail/yarntrail/internal/importer"
	"github.com/yarntrail/yarntrail/internal/publisher"
	"github.com/yarntrail/yarntrail/internal/up"
)

type upCommand struct {
	Paths  []string    `arg:"" optional:"" name:"path" help:"Log files, plain or gzipped, or folders of them. With none, earlier imports are served."`
	Data   string      `default:"yarntrail-data" type:"path" help:"Folder that keeps the history between runs."`
	Listen cli.Address `placeholder:"HOST:PORT" help:"Address of the HTTP API. The default is ${listen}, or a free port if that is taken."`
	cli.Logs

	Follow   bool     `help:"Keep reading the logs as the daemons write them."`
	RM       []string `name:"rm" placeholder:"URL" help:"With --follow, the ResourceManager's web address, for names, tags and wait reasons."`
	NM       []string `name:"nm" placeholder:"URL" help:"With --follow, a NodeManager's web address, for exit statuses and resource use: one for each log, in their order."`
	RESTUser string   `name:"rest-user" placeholder:"USER" help:"User name for Hadoop's simple authentication."`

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

func (c upCommand) Validate() error {
	if !c.Follow && len(c.RM)+len(c.NM) > 0 {
		return errors.New("--rm and --nm need --follow")
	}
	return nil
}

func (c upCommand) Run(ctx context.Context) error {
	listener, err := c.listen(ctx)
	if err != nil {
		return err
	}
	defer listener.Close()
	var plan *importer.Import
	var following *up.Following
	log := c.LogLevel.Logger()
	if c.Follow {
		following = &up.Following{Paths: c.Paths, RMs: c.RM, NMs: c.NM, Common: publisher.Config{
			Cluster: string(c.Cluster), Zone: c.Timezone.Location(), Containers: c.Containers,
			REST: publisher.REST{User: c.RESTUser}, Version: cli.Version(), Log: log,
		}}
	} else if len(c.Paths) > 0 {
		if plan, err = c.Plan(ctx, c.Paths, c.Data); err != nil {
			return err
		}
	}
	return up.Run(ctx, up.Config{
		Data:     c.Data,
		Import:   plan,
		Follow:   following,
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
		Log:      log,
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
