package cli

import (
	"context"
	"fmt"
	"time"
	_ "time/tzdata" // so that --timezone works in an image without zone files

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/publisher/importer"
	"github.com/yarntrail/yarntrail/internal/publisher/redact"
	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
)

// Origin is the flags that say where daemon logs come from.
type Origin struct {
	Cluster  Cluster `default:"${cluster}" help:"Name of the YARN cluster that wrote the logs."`
	Timezone Zone    `placeholder:"ZONE" help:"Zone of the logs' times, such as UTC or Europe/Berlin. The default is this machine's."`

	Redact []string `sep:"none" placeholder:"REGEXP" help:"Mask this in diagnostics and names too, besides the usual shapes of a secret. Repeatable."`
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

	Containers rmlog.Scope `default:"all" enum:"all,edge" help:"Containers to take from ResourceManager logs: all, or edge for only AMs and those whose end the RM decided."`
}

// Plan finds the logs under paths, leaving out the ignored folders.
func (l Logs) Plan(ctx context.Context, paths []string, keep Age, ignored ...string) (*importer.Import, error) {
	mask, err := l.Redactor()
	if err != nil {
		return nil, err
	}
	var plan *importer.Import
	done := make(chan error, 1)
	// Planning reads every file and changes nothing, so an interrupt need not wait for it.
	go func() {
		var err error
		plan, err = importer.Plan(importer.Config{
			Paths:      paths,
			Ignored:    ignored,
			Cluster:    string(l.Cluster),
			Zone:       l.Timezone.Location(),
			Containers: l.Containers,
			Redact:     mask,
			Retention:  time.Duration(keep),
		})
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

// Zone is a time zone. The zero value is this machine's.
type Zone struct{ location *time.Location }

// UnmarshalText reads an IANA name.
func (z *Zone) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 { // which LoadLocation would take for UTC
		return nil
	}
	if z.location, err = time.LoadLocation(string(text)); err != nil {
		return fmt.Errorf("expected an IANA zone such as UTC, America/Los_Angeles or Asia/Kolkata but got %q", text)
	}
	return nil
}

// Location returns the zone.
func (z Zone) Location() *time.Location {
	if z.location == nil {
		return time.Local
	}
	return z.location
}
