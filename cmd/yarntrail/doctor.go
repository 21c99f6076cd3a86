package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/yarntrail/yarntrail/internal/cli"
	"github.com/yarntrail/yarntrail/internal/cli/database"
	"github.com/yarntrail/yarntrail/internal/collector"
	"github.com/yarntrail/yarntrail/internal/doctor"
	"github.com/yarntrail/yarntrail/internal/platform/notes"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
	"github.com/yarntrail/yarntrail/internal/yarn/yarnrest"
)

type doctorCommand struct {
	Log     []string    `sep:"none" placeholder:"PATH" help:"A daemon's current log, or the folder that holds it. Repeatable."`
	Cluster cli.Cluster `default:"${cluster}" help:"Name of the YARN cluster that wrote the logs."`
	cli.Reading
	RM         []string       `name:"rm" placeholder:"URL" help:"The web address of each ResourceManager."`
	NM         []string       `name:"nm" placeholder:"URL" help:"The web address of a NodeManager."`
	RESTAccess cli.RESTAccess `embed:"" group:"YARN security"`

	Kafka       cli.Brokers     `placeholder:"HOST:PORT,..." help:"Kafka brokers."`
	Topic       cli.Topic       `default:"${topic}" help:"Kafka topic of the events."`
	Group       string          `placeholder:"NAME" help:"The collectors' consumer group, if it is not the default."`
	KafkaAccess cli.KafkaAccess `embed:""`

	ClickHouse        secret.Value    `name:"clickhouse" placeholder:"DSN" help:"ClickHouse, as clickhouse://USER@HOST:9000/DATABASE, with the collector's user or a reader."`
	ClickHouseCluster string          `name:"clickhouse-cluster" placeholder:"NAME" help:"The cluster that a new database is to be sharded over."`
	ClickHouseAccess  database.Access `embed:""`
}

func (doctorCommand) Help() string {
	return `It checks what you name, with the other hosts of a sharded ClickHouse, and changes nothing. It exits with 1 if it finds a problem.

Example:

	yarntrail doctor --log /var/log/hadoop-yarn --rm http://rm1:8088 --kafka kafka1:9092 --clickhouse clickhouse://yarntrail_writer@ch1:9000/yarntrail`
}

func (c doctorCommand) unchecked() (parts []string) {
	for _, part := range []struct {
		name  string
		given bool
	}{
		{"logs (--log)", len(c.Log) > 0}, {"REST (--rm, --nm)", len(c.RM)+len(c.NM) > 0}, {"Kafka (--kafka)", len(c.Kafka) > 0}, {"ClickHouse (--clickhouse)", c.ClickHouse.IsSet()},
	} {
		if !part.given {
			parts = append(parts, part.name)
		}
	}
	return parts
}

func (c doctorCommand) Validate() error {
	if len(c.unchecked()) == len(doctorCommand{}.unchecked()) {
		return errors.New("name what to check, with --log, --rm, --nm, --kafka or --clickhouse")
	}
	return nil
}

// patience ends the checks of a server that hangs.
const patience = time.Minute

func (c doctorCommand) Run(ctx context.Context) error {
	bus, err := c.KafkaAccess.Connect(c.Kafka, c.Topic)
	if err != nil {
		return err
	}
	report := &doctor.Report{Out: os.Stdout}
	c.checkLogs(ctx, report, bus)
	if err := c.checkDaemons(ctx, report); err != nil {
		return err
	}
	if len(c.Kafka) > 0 {
		report.Add("Kafka at "+bus.String(), c.checkKafka(ctx, bus))
	}
	if c.ClickHouse.IsSet() {
		if err := c.checkClickHouse(ctx, report, bus); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if report.End(c.unchecked()); report.Problems > 0 {
		return cli.Status(1)
	}
	return nil
}

func (c doctorCommand) checkLogs(ctx context.Context, report *doctor.Report, bus cli.Bus) {
	var readings []notes.Reading
	if len(c.Log) > 0 && len(c.Kafka) > 0 {
		readings, _ = bus.Readings(ctx, string(c.Cluster)) // Kafka has checks of its own
	}
	flags := cli.Logs{Origin: cli.Origin{Cluster: c.Cluster, Reading: c.Reading, Excerpts: "off"}, Containers: rmlog.All}
	for _, path := range c.Log {
		for _, log := range doctor.CurrentLogs(path) {
			report.Add("Log "+log, doctor.Log(ctx, flags, log, readings))
		}
	}
}

func (c doctorCommand) checkDaemons(ctx context.Context, report *doctor.Report) error {
	addresses := slices.Concat(c.RM, c.NM)
	web, err := c.RESTAccess.HTTP(c.KafkaAccess.Krb5Conf, addresses...)
	if err != nil {
		return err
	}
	for i, address := range addresses {
		client, err := yarnrest.New(yarnrest.Config{URL: address, User: c.RESTAccess.User, HTTP: web})
		switch {
		case err != nil:
			return cli.Usagef("--rm, --nm: %w", err)
		case i < len(c.RM):
			report.Add("ResourceManager at "+address, doctor.ResourceManager(ctx, client))
		default:
			report.Add("NodeManager at "+address, doctor.NodeManager(ctx, client))
		}
	}
	return nil
}

func (c doctorCommand) collectorOn(bus cli.Bus) collector.Config {
	return collector.Config{Brokers: bus.Brokers, TLS: bus.TLS, SASL: bus.SASL, Topic: bus.Topic, Group: cmp.Or(c.Group, collector.DefaultGroup)}
}

func (c doctorCommand) checkKafka(ctx context.Context, bus cli.Bus) doctor.Findings {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := bus.Check(ctx); err != nil {
		return doctor.Failed(err, "")
	}
	config := c.collectorOn(bus)
	survey, err := collector.Survey(ctx, config)
	if err != nil {
		return doctor.Failed(err, "log in as the collector does, which needs Read and Describe on the topic and Read on its group")
	}
	return doctor.Topic(survey, config.Topic, config.Group, time.Now())
}

func (c doctorCommand) checkClickHouse(ctx context.Context, report *doctor.Report, bus cli.Bus) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	config, err := c.ClickHouseAccess.Config(c.ClickHouse)
	if err != nil {
		return err
	}
	config.Cluster = c.ClickHouseCluster
	history, err := store.Open(config)
	if err != nil {
		return cli.Usagef("--clickhouse: %w", err)
	}
	defer history.Close()
	survey, err := history.Survey(ctx)
	servers := doctor.Servers(survey, func(err error) error { return database.WithAdvice(store.Denial(err)) })
	if err != nil {
		servers = append(servers, doctor.Failed(err, "")...)
	}
	if report.Add("ClickHouse", servers); slices.ContainsFunc(survey.Hosts, func(host store.HostSurvey) bool { return host.Err == nil }) {
		found := doctor.History(ctx, history)
		if len(c.Kafka) > 0 {
			found = append(found, doctor.Restore(ctx, c.collectorOn(bus), history)...)
		}
		report.Add("History in "+survey.Database, found)
	}
	return nil
}
