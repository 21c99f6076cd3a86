// Command query serves the history in ClickHouse over HTTP.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/yarntrail/yarntrail/internal/api"
	"github.com/yarntrail/yarntrail/internal/cli"
	"github.com/yarntrail/yarntrail/internal/store"
)

const description = `Serve the YARN history in ClickHouse over HTTP, until stopped.

Example:

	query --clickhouse clickhouse://reader:PASSWORD@ch1:9000/yarntrail
	curl http://` + cli.DefaultListen + `/api/v1/apps`

type command struct {
	cli.ClickHouse
	Listen   cli.Address  `default:"${listen}" help:"Address of the HTTP API. Port 0 takes a free one."`
	LogLevel cli.LogLevel `default:"info" help:"${log_level_help}"`
	cli.VersionFlag
}

func (c command) Run(ctx context.Context) error {
	history, err := store.Open(store.Config{DSN: c.DSN})
	if err != nil {
		return err
	}
	defer history.Close()
	if err := history.CheckSchema(ctx); err != nil {
		return err
	}
	listener, err := c.Listen.Listen(ctx)
	if err != nil {
		return err
	}
	log := c.LogLevel.Logger()
	fmt.Printf("ready: http://%s\n", listener.Addr())
	return cli.Serve(ctx, listener, api.New(api.Config{Store: history, Version: cli.Version(), Log: log}), log)
}

func main() { os.Exit(cli.Main("query", description, &command{})) }
