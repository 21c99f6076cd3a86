package publisher

import (
	"context"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/publisher/poll"
	"github.com/yarntrail/yarntrail/internal/yarn/yarnrest"
)

// poller adds what a daemon serves to what it logs.
type poller interface {
	Notice(batch []events.Event)
	Run(ctx context.Context, emit func(...events.Event))
	Status() poll.Status
}

// pollerMaker checks the address at once, though an NM's host may be known only later. Without REST it returns nil.
func (c Config) pollerMaker(onFailure func()) (func(host string) poller, error) {
	if c.REST.URL == "" {
		return nil, nil //nolint:nilnil // no poller is no error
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
