package publisher

import (
	"context"
	"path/filepath"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/publisher/excerpts"
	"github.com/yarntrail/yarntrail/internal/publisher/poll"
	"github.com/yarntrail/yarntrail/internal/yarn/joblog"
	"github.com/yarntrail/yarntrail/internal/yarn/yarnrest"
)

// supplement hears the log's events, and adds what the log does not hold.
type supplement interface {
	Notice(batch []events.Event)
	Run(ctx context.Context, emit func(...events.Event))
}

// poller adds what a daemon serves.
type poller interface {
	supplement
	Status() poll.Status
}

func (p *Publisher) notice(batch []events.Event) {
	for _, l := range p.supplements {
		l.Notice(batch)
	}
}

// excerptReader has a client of its own, so that it does not wait behind the poller's requests.
func (c Config) excerptReader(source events.Source) supplement {
	config := excerpts.Config{
		Mode: c.Excerpts.Mode, Dirs: c.Excerpts.Dirs, Fallback: filepath.Join(filepath.Dir(c.LogPath), "userlogs"), Source: source, Log: c.Log,
		Reader: joblog.Reader{Rules: c.Excerpts.Rules, Encoding: c.Format.Encoding, Mask: joblog.MaskOf(c.Redact)},
	}
	if c.REST.URL != "" {
		config.Client, _ = yarnrest.New(yarnrest.Config{URL: c.REST.URL, User: c.REST.User, HTTP: c.REST.HTTP}) // the poller's has passed
	}
	return excerpts.New(config)
}

// pollerMaker checks the address at once, though an NM's host may be known only later. Without REST it returns nil.
func (c Config) pollerMaker(onFailure func()) (func(host string) poller, error) {
	if c.REST.URL == "" {
		return nil, nil
	}
	client, err := yarnrest.New(yarnrest.Config{URL: c.REST.URL, User: c.REST.User, HTTP: c.REST.HTTP})
	if err != nil {
		return nil, err
	}
	if c.Role == RM {
		return func(string) poller { return poll.NewRM(c.Cluster, client, c.Log, onFailure) }, nil
	}
	return func(host string) poller { return poll.NewNM(c.Cluster, host, client, c.Log, onFailure) }, nil
}
