package main

import (
	"context"
	"net/url"
	"strconv"
	"strings"

	"github.com/yarntrail/yarntrail/internal/client"
)

type period struct {
	Since string `env:"-" placeholder:"TIME" help:"From this date (UTC) or RFC 3339 time on."`
	Until string `env:"-" placeholder:"TIME" help:"Before this date (UTC) or RFC 3339 time."`
}

func (p period) with(filters url.Values) url.Values {
	filters.Set("since", p.Since)
	filters.Set("until", p.Until)
	return filters
}

type statusCommand struct {
	asking
	period
}

func (statusCommand) Help() string {
	return "By default it covers the last 24 hours if a cluster is being followed, and else the last day that has any application.\n\nExample:\n\n\tyarntrail status --cluster prod"
}

func (c statusCommand) Run(ctx context.Context) error {
	return c.ask(func(service client.Client) error { return service.Status(ctx, c.with(url.Values{})) })
}

type causesCommand struct {
	asking
	period
	User  string `env:"-" help:"Only this user's failures."`
	Queue string `env:"-" help:"Only those in this queue."`
	Blame string `env:"-" help:"Only those whose fault lies with the application, the user or the platform, or is unknown."`
	Limit uint16 `env:"-" default:"50" help:"Most causes to show. 0 shows all."`
}

func (causesCommand) Help() string {
	return "Without --since it covers all time, and marks nothing as new or rising.\n\nExample:\n\n\tyarntrail causes --since 2025-01-31 --blame platform"
}

func (c causesCommand) Run(ctx context.Context) error {
	filters := c.with(url.Values{"user": {c.User}, "queue": {c.Queue}, "blame": {strings.ToLower(c.Blame)}})
	return c.ask(func(service client.Client) error { return service.Causes(ctx, filters, int(c.Limit)) })
}

type jobsCommand struct {
	asking
	period
	User   string `env:"-" help:"Only this user's."`
	Queue  string `env:"-" help:"Only those in this queue."`
	Name   string `env:"-" help:"Only those with this in their name."`
	Slower bool   `env:"-" help:"Only those whose latest success was slower than usual."`
	Limit  uint16 `env:"-" default:"50" help:"Most jobs to show. 0 shows all."`
}

func (jobsCommand) Help() string { return "Example:\n\n\tyarntrail jobs --slower" }

func (c jobsCommand) Run(ctx context.Context) error {
	filters := c.with(url.Values{"user": {c.User}, "queue": {c.Queue}, "name": {c.Name}, "slower": {strconv.FormatBool(c.Slower)}})
	return c.ask(func(service client.Client) error { return service.Jobs(ctx, filters, int(c.Limit)) })
}

type ofRun struct {
	asking
	App anyID `arg:"" help:"Id of one of the job's applications."`
}

type compareCommand struct{ ofRun }

func (compareCommand) Help() string {
	return "Example:\n\n\tyarntrail compare application_1700000000000_0042"
}

func (c compareCommand) Run(ctx context.Context) error {
	return c.ask(func(service client.Client) error { return service.Compare(ctx, c.App.app) })
}

type sizeCommand struct{ ofRun }

func (sizeCommand) Help() string {
	return "Example:\n\n\tyarntrail size application_1700000000000_0042"
}

func (c sizeCommand) Run(ctx context.Context) error {
	return c.ask(func(service client.Client) error { return service.Size(ctx, c.App.app) })
}

type chargebackCommand struct {
	asking
	period
	By             string `env:"-" default:"queue,user" help:"What to add up by: some of month, queue, user and tag, with commas."`
	TagPrefix      string `env:"-" placeholder:"TEXT" help:"Count only the tags that start with this."`
	MemoryPrice    string `placeholder:"PRICE" help:"Price of a GB-hour."`
	VcorePrice     string `placeholder:"PRICE" help:"Price of a vcore-hour."`
	ResourcePrices string `placeholder:"NAME=PRICE,..." help:"Price of an hour of each other resource type, such as yarn.io/gpu."`
}

func (chargebackCommand) Help() string {
	return "Example:\n\n\tyarntrail chargeback --by month,queue --memory-price 0.005"
}

func (c chargebackCommand) Run(ctx context.Context) error {
	filters := c.with(url.Values{
		"by": {strings.ToLower(strings.ReplaceAll(c.By, " ", ""))}, "tag_prefix": {c.TagPrefix},
		"memory_price": {c.MemoryPrice}, "vcore_price": {c.VcorePrice}, "resource_prices": {c.ResourcePrices},
	})
	return c.ask(func(service client.Client) error { return service.Chargeback(ctx, filters) })
}
