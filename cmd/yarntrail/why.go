package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/cli"
	"github.com/yarntrail/yarntrail/internal/client"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/offline"
	"github.com/yarntrail/yarntrail/internal/publisher/importer"
	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
)

type whyCommand struct {
	asking
	ID *anyID `arg:"" optional:"" help:"Id of the application, or of one of its attempts or containers. With --logs it may be left out."`

	Wait    bool          `env:"-" help:"Wait for its end, and exit by its result: 0 if it succeeded, 3 if it failed, 4 if it was killed, and 5 if nobody knows."`
	Timeout time.Duration `env:"-" placeholder:"TIME" help:"With --wait, give up after this long, such as 2h."`

	Logs        []string `env:"-" sep:"none" placeholder:"PATH" group:"From files" help:"Explain from files alone: containers' or daemons' logs, the output of yarn logs, aggregated logs, bundles or folders of them, or - for standard input. Repeatable."`
	cli.Reading `group:"From files"`
	SameCluster bool `group:"From files" help:"Take the logs for one cluster's even if they seem to be of two."`
}

func (whyCommand) Help() string {
	return `Examples:

	yarntrail why application_1700000000000_0042
	yarn logs -applicationId application_1700000000000_0042 | yarntrail why --logs -`
}

func (c whyCommand) Validate() error {
	if c.ID == nil && len(c.Logs) == 0 {
		return errors.New(`expected "<id>", or --logs`)
	}
	if c.Wait && len(c.Logs) > 0 || !c.Wait && c.Timeout != 0 || c.Timeout < 0 {
		return errors.New("--wait needs a query service instead of --logs, and --timeout needs --wait and a positive time")
	}
	return nil
}

func (c whyCommand) Run(ctx context.Context) error {
	if len(c.Logs) > 0 {
		return c.fromFiles(ctx)
	}
	if c.CauseRules.Rules != nil { // no refusal, because its variable may be meant for a collector
		fmt.Fprintln(os.Stderr, "--cause-rules counts only with --logs. The service goes by the rules that its collectors, or `up`, were started with.")
	}
	return c.ask(func(service client.Client) error {
		if c.Wait {
			return c.await(ctx, service)
		}
		return service.Why(ctx, c.ID.app)
	})
}

var exitOf = map[history.Result]cli.Status{
	history.ResultSucceeded: 0, history.ResultFailed: 3, history.ResultKilled: 4, history.ResultAbandoned: 5, history.ResultUnknown: 5,
}

func (c whyCommand) await(ctx context.Context, service client.Client) error {
	waiting, cancel := context.WithTimeoutCause(ctx, cmp.Or(c.Timeout, math.MaxInt64), fmt.Errorf("no end of %s is on record after %s", c.ID.app, c.Timeout))
	defer cancel()
	app, err := service.Await(waiting, c.ID.app)
	if err == nil {
		err = service.Why(ctx, c.ID.app)
	}
	if err != nil {
		return err
	}
	if app.Failed() {
		return exitOf[history.ResultFailed]
	}
	return exitOf[app.Result]
}

func (c whyCommand) fromFiles(ctx context.Context) error {
	debug.SetGCPercent(importer.HeapGrowthPercent)
	flags := cli.Logs{Origin: cli.Origin{Cluster: events.DefaultCluster, Reading: c.Reading}, Containers: rmlog.All, SameCluster: c.SameCluster}
	logs, err := flags.Glance(ctx, c.Logs)
	if err != nil {
		return err
	}
	var app *events.AppID
	if c.ID != nil {
		app = &c.ID.app
	}
	answer, err := offline.Why(ctx, logs, app, c.CauseRules.Rules, os.Stderr)
	if err != nil {
		return err
	}
	terminal := client.Client{Out: os.Stdout, Notices: os.Stderr, JSON: c.JSON, Zone: time.Local}
	if answer.Several {
		return terminal.ShowSummaries(answer.Explanations, len(answer.Explanations) == offline.Most)
	}
	return terminal.Show(answer.Explanations[0])
}
