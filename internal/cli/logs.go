package cli

import (
	"context"
	"os"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/publisher/excerpts"
	"github.com/yarntrail/yarntrail/internal/publisher/importer"
	"github.com/yarntrail/yarntrail/internal/yarn/logline"
	"github.com/yarntrail/yarntrail/internal/yarn/logrecord"
	"github.com/yarntrail/yarntrail/internal/yarn/logzone"
	"github.com/yarntrail/yarntrail/internal/yarn/redact"
	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
)

// Origin is the flags that say where logs come from, and what of them is sent.
type Origin struct {
	Cluster Cluster `default:"${cluster}" help:"Name of the YARN cluster that wrote the logs."`
	Reading
	Excerpts excerpts.Mode `default:"auto" enum:"auto,on,off" help:"Send the lines of containers' own logs that state a failure: on, off, or auto, which is on for an import, and on a node only if its ACLs are off."`
}

// Reading is the flags that say how to read logs.
type Reading struct {
	Timezone      Zone `placeholder:"ZONE" help:"Zone of the logs' times, such as UTC or Europe/Berlin. By default the logs tell."`
	ForceTimezone bool `help:"Use --timezone even if the logs or the cluster's history contradict it."`

	LogPattern Pattern          `placeholder:"PATTERN" help:"The daemons' log4j ConversionPattern, if their lines are in no known layout."`
	Encoding   logline.Encoding `placeholder:"NAME" help:"Character set of the logs, such as GBK or ISO-8859-1. The default is UTF-8."`

	Redact []string `pattern:"" sep:"none" placeholder:"REGEXP" help:"Mask this in diagnostics and names too, besides the usual shapes of a secret. Repeatable."`

	CauseRules CauseRules `placeholder:"FILE" help:"YAML file with the site's own rules for causes. The service goes by its collectors' file."`
}

// Wish returns what the flags say of the logs' zone.
func (o Origin) Wish() (logzone.Wish, error) {
	if o.ForceTimezone && o.Timezone.location == nil {
		return logzone.Wish{}, Usagef("--force-timezone needs --timezone")
	}
	return logzone.Wish{Zone: o.Timezone.location, Forced: o.ForceTimezone}, nil
}

// Format returns what the flags say of how the logs are written.
func (o Origin) Format() logrecord.Format {
	return logrecord.Format{Pattern: o.LogPattern.pattern, Encoding: o.Encoding}
}

// Redactor returns the function that masks the secrets in an event.
func (o Origin) Redactor() (func(events.Event) events.Event, error) {
	redactor, err := redact.New(o.Redact...)
	if err != nil {
		return nil, Usagef("--redact: %w", err)
	}
	return redactor.Event, nil
}

// Logs is the flags that say how to import daemon logs.
type Logs struct {
	Origin

	Containers  rmlog.Scope `default:"all" enum:"all,edge" help:"Containers to take from ResourceManager logs: all, or edge for only AMs and those whose end the RM decided."`
	SameCluster bool        `help:"Import the logs as one cluster's even if they seem to be of two."`
	ListSkipped bool        `help:"Name every skipped file in the import's summary."`
}

// Plan finds the logs under paths, leaving out the ignored folders.
func (l Logs) Plan(ctx context.Context, paths []string, keep Age, ignored ...string) (*importer.Import, error) {
	return l.plan(ctx, importer.Config{Paths: paths, Retention: time.Duration(keep), Ignored: ignored})
}

// Glance is Plan for logs that will not be stored.
func (l Logs) Glance(ctx context.Context, paths []string) (*importer.Import, error) {
	return l.plan(ctx, importer.Config{Paths: paths, Glance: true})
}

func (l Logs) plan(ctx context.Context, config importer.Config) (*importer.Import, error) {
	mask, err := l.Redactor()
	if err != nil {
		return nil, err
	}
	zone, err := l.Wish()
	if err != nil {
		return nil, err
	}
	config.Stdin, config.Format, config.ListSkipped, config.Redact = os.Stdin, l.Format(), l.ListSkipped, mask
	config.Cluster, config.Zone, config.SameCluster, config.Containers = string(l.Cluster), zone, l.SameCluster, l.Containers
	config.NoExcerpts, config.CauseRules = l.Excerpts == excerpts.Off, l.CauseRules.Rules
	var plan *importer.Import
	done := make(chan error, 1)
	// Planning reads every file and changes nothing, so an interrupt need not wait for it.
	go func() {
		var err error
		plan, err = importer.Plan(config)
		done <- err
	}()
	select {
	case err := <-done:
		return plan, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Cluster is the name of a YARN cluster.
type Cluster string

// UnmarshalText refuses a name that cannot be part of an event's source.
func (c *Cluster) UnmarshalText(text []byte) error {
	*c = Cluster(text)
	return events.CheckClusterName(string(text))
}

// Zone is a time zone. The zero value is none.
type Zone struct{ location *time.Location }

// UnmarshalText reads an IANA name or an offset.
func (z *Zone) UnmarshalText(text []byte) (err error) {
	if len(text) > 0 {
		z.location, err = logzone.Load(string(text))
	}
	return err
}

// Pattern is a log4j ConversionPattern. The zero value is none.
type Pattern struct{ pattern *logrecord.Pattern }

// UnmarshalText refuses a pattern whose lines cannot be read.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	if len(text) > 0 {
		p.pattern, err = logrecord.ParsePattern(string(text))
	}
	return err
}
