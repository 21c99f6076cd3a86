package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/yarntrail/yarntrail/internal/cli"
	"github.com/yarntrail/yarntrail/internal/cli/database"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/publisher"
	"github.com/yarntrail/yarntrail/internal/up"
)

type upCommand struct {
	Paths  []string         `arg:"" optional:"" name:"path" help:"Logs, bundles or folders of them, or - for standard input. With none, earlier imports are served."`
	Data   string           `default:"yarntrail-data" type:"path" help:"Folder that keeps the history between runs."`
	Listen cli.Address      `placeholder:"HOST:PORT" help:"Address of the HTTP API. The default is ${listen}, or a free port if that is taken."`
	Access cli.ServerAccess `embed:"" group:"API security"`
	cli.Logs
	Retention cli.Age `placeholder:"AGE" help:"Remove applications that ended longer ago than this, such as 90d. The default keeps all."`

	Follow        bool           `help:"Keep reading the logs as the daemons write them."`
	RM            []string       `name:"rm" placeholder:"URL" help:"With --follow, the ResourceManager's web address, for names, tags and wait reasons."`
	NM            []string       `name:"nm" placeholder:"URL" help:"With --follow, a NodeManager's web address, for exit statuses and resource use: one for each log, in their order."`
	ContainerLogs []string       `placeholder:"DIR,..." help:"With --follow, the nodes' yarn.nodemanager.log-dirs. By default each NodeManager is asked."`
	RESTAccess    cli.RESTAccess `embed:"" group:"YARN security"`

	Kafka             cli.Brokers  `placeholder:"HOST:PORT,..." help:"Use these Kafka brokers instead of the embedded one."`
	Topic             cli.Topic    `default:"${topic}" help:"Kafka topic of the events."`
	Group             string       `placeholder:"NAME" help:"Consumer group. The default is the collector's; with --kafka but no --clickhouse it is the data folder's own."`
	ClickHouse        secret.Value `name:"clickhouse" placeholder:"DSN" help:"Use this ClickHouse instead of the embedded one: clickhouse://USER@HOST:9000/DATABASE."`
	ClickHouseLibrary string       `name:"clickhouse-library" placeholder:"FILE" help:"Run the embedded ClickHouse from this libchdb.so, and download nothing."`

	database.Telling
	KafkaAccess      cli.KafkaAccess `embed:""`
	ClickHouseAccess database.Access `embed:""`

	cli.Logging `set:"log_level=warn"`
}

func (upCommand) Help() string {
	return `It runs a Kafka-protocol broker and ClickHouse on loopback, and prints "ready: URL" once all that was imported can be queried. The first run downloads ClickHouse with npm.

Example:

	yarntrail up /var/log/hadoop-yarn
	curl http://` + cli.DefaultListen + `/api/v1/apps`
}

func (c upCommand) Validate() error {
	if !c.Follow && len(c.RM)+len(c.NM) > 0 {
		return errors.New("--rm and --nm need --follow")
	}
	// Neither is passed over in silence, because the user would believe the embedded server secured.
	if len(c.Kafka) == 0 && c.KafkaAccess.Given() {
		return errors.New("the --kafka-* flags need --kafka")
	}
	if !c.ClickHouse.IsSet() && c.ClickHouseAccess != (database.Access{}) {
		return errors.New("the flags for ClickHouse's TLS and password need --clickhouse")
	}
	return nil
}

func (c upCommand) Run(ctx context.Context) (err error) {
	config := up.Config{
		Data:       c.Data,
		Cluster:    string(c.Cluster),
		Retention:  time.Duration(c.Retention),
		Library:    c.ClickHouseLibrary,
		Group:      c.Group,
		CauseRules: c.CauseRules.Rules,
		Webhooks:   c.Webhooks,
		Out:        os.Stdout,
		Notices:    os.Stderr,
	}
	if config.Bus, err = c.KafkaAccess.Connect(c.Kafka, c.Topic); err != nil {
		return err
	}
	// A history of one's own must not speak on the site's topic.
	if len(c.Kafka) > 0 && !c.ClickHouse.IsSet() && c.OutcomesTopic == "" {
		c.OutcomesTopic = "none"
	}
	if config.Outcomes, err = c.Outcomes(config.Bus.Topic); err != nil {
		return err
	}
	if config.Store, err = c.ClickHouseAccess.Config(c.ClickHouse); err != nil {
		return err
	}
	if config.Server, err = c.listen(); err != nil {
		return err
	}
	defer config.Server.Close()
	if config.Monitor, err = c.Monitor(ctx, "yarntrail"); err != nil {
		return err
	}
	defer config.Monitor.Stop(ctx)
	if c.Follow {
		config.Follow, err = c.following(config.Monitor)
	} else if len(c.Paths) > 0 {
		config.Import, err = c.Plan(ctx, c.Paths, c.Retention, c.Data)
	}
	if err != nil {
		return err
	}
	return up.Run(ctx, config)
}

func (c upCommand) following(monitor *cli.Monitor) (*up.Following, error) {
	mask, err := c.Redactor()
	if err != nil {
		return nil, err
	}
	zone, err := c.Wish()
	if err != nil {
		return nil, err
	}
	client, err := c.RESTAccess.HTTP(c.KafkaAccess.Krb5Conf, slices.Concat(c.RM, c.NM)...)
	return &up.Following{Paths: c.Paths, RMs: c.RM, NMs: c.NM, Common: publisher.Config{
		Cluster: string(c.Cluster), Zone: zone, Format: c.Format(), Containers: c.Containers, Redact: mask,
		Excerpts: publisher.Excerpts{Mode: c.Excerpts, Dirs: c.ContainerLogs, Rules: c.CauseRules.Rules},
		REST:     publisher.REST{User: c.RESTAccess.User, HTTP: client}, Version: cli.Version(), Log: monitor.Log,
	}}, err
}

func (c upCommand) listen() (*cli.Server, error) {
	if c.Listen != "" {
		return c.Access.Listen(c.Listen)
	}
	server, err := c.Access.Listen(cli.DefaultListen)
	if errors.Is(err, syscall.EADDRINUSE) {
		return c.Access.Listen("127.0.0.1:0")
	}
	return server, err
}
