package collector

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/store/read"
	"github.com/yarntrail/yarntrail/internal/store/write"
)

const (
	maxClusters = 1000
	// unknownCluster takes a gap while the store has heard of no cluster.
	unknownCluster = "unknown"
)

// loss is records that Kafka no longer has. Its detail is the same whenever the same loss is found.
type loss struct {
	kind            events.GapKind
	subject, detail string
	foundAt         time.Time
	records         *uint64 // nil if unknown
}

func partitionLoss(kind events.GapKind, topic string, partition int, from position, detail string) *loss {
	if from.mark != "" {
		detail += "; the last record read was " + from.mark
	}
	return &loss{kind: kind, subject: fmt.Sprintf("%s/%d", topic, partition), detail: detail, foundAt: time.Now()}
}

func recordsDeleted(topic string, partition int, from position, first int64) *loss {
	l := partitionLoss(events.GapRecordsDeleted, topic, partition, from,
		fmt.Sprintf("Kafka deleted offsets %d to %d before this group read them", from.next, first-1))
	if from.mark != "" { // otherwise another group may have stored them
		l.records = new(uint64(first - from.next))
	}
	return l
}

func partitionReplaced(topic string, partition int, from position) *loss {
	return partitionLoss(events.GapTopicReset, topic, partition, from,
		fmt.Sprintf("the partition was recreated or cut short, and whatever it held from offset %d on is gone", from.next))
}

func offsetsVanished(config Config) *loss {
	now := time.Now()
	return &loss{kind: events.GapTopicReset, subject: config.Topic, foundAt: now, detail: fmt.Sprintf(
		"at %s the database had a history but group %s had no offsets: the topic was recreated, "+
			"which loses its unread records, or else the offsets expired or the group is new", now.UTC().Format(time.RFC3339), config.Group)}
}

// gapsFor reports a loss to every known cluster, because nobody can tell whose records they were.
func (c *Collector) gapsFor(ctx context.Context, l *loss, inBatch []string) ([]write.Event, error) {
	clusters, err := c.knownClusters(ctx, inBatch)
	if err != nil {
		return nil, err
	}
	gap := events.Gap{Kind: l.kind, Until: l.foundAt.UTC(), Events: l.records, Detail: l.detail}
	if len(clusters) == 0 {
		clusters = []string{unknownCluster}
	} else if len(clusters) > 1 {
		gap.Events, gap.Detail = nil, gap.Detail+"; the records may have been another cluster's"
	}
	sum := sha256.Sum256([]byte(l.detail))
	var gaps []write.Event
	for _, cluster := range clusters {
		e, err := events.New(events.NewSource(cluster, "collector"), events.GapFound, l.subject, hex.EncodeToString(sum[:8]), l.foundAt, gap).CloudEvent()
		if err != nil {
			return nil, err
		}
		gaps = append(gaps, write.EventOf(e, l.foundAt))
	}
	return gaps, nil
}

func (c *Collector) knownClusters(ctx context.Context, inBatch []string) ([]string, error) {
	names, err := read.New(c.store).ClusterNames(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the clusters: %w", err)
	}
	names = names[:min(len(names), maxClusters)]
	for _, name := range inBatch {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}
