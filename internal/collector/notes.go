package collector

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/platform/notes"
	"github.com/yarntrail/yarntrail/internal/platform/retry"
	"github.com/yarntrail/yarntrail/internal/store/read"
)

// Notes returns how each cluster's logs were read.
func (c *Collector) Notes(ctx context.Context) (notes.Notes, error) {
	readings, err := read.New(c.store).LogReadings(ctx)
	all := notes.Notes{}
	for _, r := range readings {
		note := notes.Reading{Since: r.Since.UTC(), Until: r.Until.UTC(), Zone: r.Zone, Basis: string(r.Basis), Rank: r.Reading}
		if r.Kind == history.FactRMRead {
			note.Term, note.Host = r.Term, r.Host
		}
		all[r.Cluster] = append(all[r.Cluster], note)
	}
	if err != nil {
		return nil, err
	}
	hosts, err := read.New(c.store).LatestHosts(ctx)
	for _, h := range hosts {
		if own := all[h.Cluster]; len(own) > 0 {
			own[0].Nodes = append(own[0].Nodes, h.Host)
		}
	}
	return all, err
}

// keepNotes passes them on to the publishers. Collecting does not depend on that, so a failure is only logged.
func (c *Collector) keepNotes(ctx context.Context) {
	const afterFailure = time.Minute
	var written notes.Notes
	for pause := time.Duration(0); retry.Sleep(ctx, pause); {
		pause = watchInterval
		now, err := c.Notes(ctx)
		if err != nil || reflect.DeepEqual(now, written) { // the inserts report an outage
			continue
		}
		switch err := c.writeNotes(ctx, now); {
		case err == nil:
			written = now
		case ctx.Err() == nil && !isDown(err):
			pause = afterFailure
			c.config.Log.Warn("cannot tell imports which zone each cluster has; create this compacted topic, and let collectors write to it",
				"topic", notes.Topic(c.config.Topic), "error", err)
		}
	}
}

// Told passes the notes on at once, for an import that may start as soon as the caller goes on. Only the end of ctx is an error.
func (c *Collector) Told(ctx context.Context) error {
	for tries := 2; tries > 0 && !c.config.Private; tries-- { // the first may only create the topic
		if now, err := c.Notes(ctx); err != nil || c.writeNotes(ctx, now) == nil {
			break
		}
	}
	return ctx.Err()
}

func (c *Collector) writeNotes(ctx context.Context, now notes.Notes) error {
	client, release := c.newClient(notes.Topic(c.config.Topic))
	defer release()
	cluster, err := client.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{notes.Topic(c.config.Topic)}})
	if err != nil {
		return err
	}
	if _, err := partitionsIn(cluster); errors.Is(err, kafka.UnknownTopicOrPartition) {
		if len(now) == 0 {
			return nil
		}
		if err := notes.Create(ctx, client, c.config.Topic, c.replicas(len(cluster.Brokers))); err != nil {
			return err
		}
		return fmt.Errorf("the topic is new: %w", kafka.LeaderNotAvailable)
	}
	return notes.Write(ctx, client, c.config.Topic, now)
}
