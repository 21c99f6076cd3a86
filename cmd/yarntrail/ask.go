package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/client"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/query/auth"
)

// asking is the flags of the commands that ask a query service.
type asking struct {
	Server    string `default:"http://${listen}" placeholder:"URL" help:"The query service."`
	TokenFile string `placeholder:"FILE" help:"File with a token for it. YARNTRAIL_TOKEN can hold one instead."`
	CA        string `name:"ca" placeholder:"FILE" help:"PEM file with the authorities that sign its certificate."`
	Cluster   string `placeholder:"NAME" help:"Cluster to ask about. The default is all."`
	JSON      bool   `name:"json" help:"Print the API's records as JSON."`
}

func (a asking) ask(question func(client.Client) error) error {
	token, err := a.token()
	if err != nil {
		return err
	}
	authorities, err := secret.Authorities(a.CA)
	if err != nil {
		return fmt.Errorf("--ca: %w", err)
	}
	if !strings.Contains(a.Server, "://") {
		a.Server = "http://" + a.Server
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: authorities}}
	return question(client.Client{
		Server: a.Server, Token: secret.New(token), HTTP: &http.Client{Transport: transport, Timeout: 2 * time.Minute},
		Cluster: a.Cluster, Out: os.Stdout, Notices: os.Stderr, JSON: a.JSON, Zone: time.Local,
	})
}

// token is the first one, so that the server's own file or variable serves too.
func (a asking) token() (string, error) {
	text := os.Getenv("YARNTRAIL_TOKEN")
	if a.TokenFile != "" {
		var err error
		if text, err = secret.Text(a.TokenFile); err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
	}
	for _, words := range auth.TokenLines(text) {
		return words[0], nil
	}
	if a.TokenFile != "" {
		return "", fmt.Errorf("--token-file: %q holds no token", a.TokenFile)
	}
	return "", nil
}

// anyID is an app, given by its own id or by that of an attempt, a container or its MapReduce job.
type anyID struct{ app events.AppID }

func (id *anyID) UnmarshalText(text []byte) error {
	given := strings.TrimSpace(string(text))
	if number, isJob := strings.CutPrefix(given, "job_"); isJob {
		given = "application_" + number
	}
	var known bool
	if id.app, known = events.AppOf(given); !known {
		return fmt.Errorf("expected an application, attempt or container id, such as application_1700000000000_0042, but got %q", text)
	}
	return nil
}

// Filters read no variables: YARNTRAIL_STATE is a publisher's folder, and a forgotten one would hide records.
type appsCommand struct {
	asking

	User             string `env:"-" help:"Only this user's."`
	Queue            string `env:"-" help:"Only those in this queue."`
	Result           string `env:"-" help:"Only those with this result, or one of several with commas: succeeded, failed, killed, abandoned, running, waiting, unknown."`
	State            string `env:"-" help:"Only those in this state of YARN's, such as ACCEPTED. Most failed jobs are FINISHED: use --result for them."`
	FinalStatus      string `env:"-" help:"Only those whose AM reported this, such as SUCCEEDED or FAILED."`
	Verdict          string `env:"-" help:"Only those with this verdict, such as am_out_of_memory."`
	Blame            string `env:"-" help:"Only those whose fault lies with the application, the user or the platform, or is unknown."`
	CauseCategory    string `env:"-" placeholder:"NAME" help:"Only those with a cause of this kind, such as heap."`
	CauseFingerprint string `env:"-" placeholder:"HASH" help:"Only those with this very cause."`
	Type             string `env:"-" help:"Only those of this type, such as SPARK."`
	Name             string `env:"-" help:"Only those with this in their name."`
	Job              string `env:"-" help:"Only the runs of this job, as yarntrail jobs names it."`
	Tag              string `env:"-" help:"Only those with this tag."`
	Since            string `env:"-" placeholder:"TIME" help:"Only those submitted from this date (UTC) or RFC 3339 time on."`
	Until            string `env:"-" placeholder:"TIME" help:"Only those submitted before this date (UTC) or RFC 3339 time."`
	Limit            uint16 `env:"-" default:"50" help:"Most applications to show. 0 shows all."`
}

func (appsCommand) Help() string {
	return "Example:\n\n\tyarntrail apps --result failed --since 2025-01-31"
}

func (c appsCommand) Run(ctx context.Context) error {
	filters := url.Values{
		"user": {c.User}, "queue": {c.Queue}, "state": {strings.ToUpper(c.State)}, "final_status": {strings.ToUpper(c.FinalStatus)},
		"result": {strings.ToLower(c.Result)}, "type": {c.Type}, "name": {c.Name}, "tag": {c.Tag}, "job": {c.Job}, "since": {c.Since}, "until": {c.Until},
		"verdict": {strings.ToLower(c.Verdict)}, "blame": {strings.ToLower(c.Blame)}, "cause_category": {c.CauseCategory}, "cause_fingerprint": {c.CauseFingerprint},
	}
	return c.ask(func(service client.Client) error { return service.Apps(ctx, filters, int(c.Limit)) })
}

type containersCommand struct {
	asking

	App     anyID  `arg:"" help:"Id of the application."`
	Outcome string `env:"-" help:"Only those that ended this way, such as failed or preempted."`
	Node    string `env:"-" help:"Only those on this host or node."`
	Limit   uint16 `env:"-" default:"0" help:"Most containers to show. 0 shows all."`
}

func (containersCommand) Help() string {
	return "Example:\n\n\tyarntrail containers application_1700000000000_0042 --outcome preempted"
}

func (c containersCommand) Run(ctx context.Context) error {
	filters := url.Values{"outcome": {strings.ToLower(c.Outcome)}, "node": {c.Node}}
	return c.ask(func(service client.Client) error { return service.Containers(ctx, c.App.app, filters, int(c.Limit)) })
}
