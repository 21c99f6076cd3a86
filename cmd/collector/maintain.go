package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/time/rate"

	"github.com/yarntrail/yarntrail/internal/cli"
	"github.com/yarntrail/yarntrail/internal/cli/database"
	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/store"
)

type rebuildCommand struct{}

func (rebuildCommand) Help() string {
	return `Collectors may keep running, and answers stay whole. If it is interrupted, a collector finishes it.

Example:

	collector rebuild --clickhouse clickhouse://yarntrail@ch1:9000/yarntrail --clickhouse-password-file yarntrail.password`
}

func (rebuildCommand) Run(ctx context.Context, shared *commands) error {
	return shared.maintain(ctx, func(history *store.Store) error {
		printing, warning := rate.Sometimes{Interval: 5 * time.Second}, rate.Sometimes{Interval: 30 * time.Second}
		report := func(p folder.Progress) {
			if p.Setback != nil {
				warning.Do(func() { fmt.Fprintln(os.Stderr, "trying again:", p.Setback) })
				return
			}
			printing.Do(func() { fmt.Fprintf(os.Stderr, "%d%% of %d events\n", p.Percent(), p.Total) })
		}
		if err := folder.New(history).Rebuild(ctx, report); err != nil {
			return err
		}
		fmt.Println("rebuilt the records")
		return nil
	})
}

type deleteCommand struct {
	Name cli.Cluster `arg:"" help:"The cluster's name."`
	Yes  bool        `env:"-" help:"Confirm that it is to be deleted for good."`
}

func (deleteCommand) Help() string {
	return `Stop the cluster's publishers first, and let the collectors catch up: later events bring the cluster back.

Example:

	collector delete-cluster staging --yes --clickhouse clickhouse://yarntrail@ch1:9000/yarntrail --clickhouse-password-file yarntrail.password`
}

func (c deleteCommand) Run(ctx context.Context, shared *commands) error {
	if !c.Yes {
		return cli.Usagef("this deletes all history of cluster %q for good; pass --yes to do it", c.Name)
	}
	return shared.maintain(ctx, func(history *store.Store) error {
		err := folder.New(history).DeleteCluster(ctx, string(c.Name))
		if errors.Is(err, store.ErrNotFound) {
			return fmt.Errorf("there is no cluster %q; /api/v1/clusters lists them", c.Name)
		}
		if err == nil {
			fmt.Printf("deleted cluster %s\n", c.Name)
		}
		return err
	})
}

// maintain runs a task on a database that has this program's schema.
func (c *commands) maintain(ctx context.Context, task func(*store.Store) error) error {
	history, err := c.open()
	if err != nil {
		return err
	}
	defer history.Close()
	if err := history.CheckSchema(ctx); err != nil {
		return database.WithAdvice(err)
	}
	return task(history)
}
