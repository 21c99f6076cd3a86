package publisher

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/internal/platform/retry"
	"github.com/yarntrail/yarntrail/internal/publisher/follow"
	"github.com/yarntrail/yarntrail/internal/publisher/logfiles"
	"github.com/yarntrail/yarntrail/internal/yarn/logrecord"
	"github.com/yarntrail/yarntrail/internal/yarn/logzone"
)

// nodeIDWait is how long events wait for a starting NodeManager to log its id.
const nodeIDWait = 30 * time.Second

// findHost returns the host that an import gives this NodeManager's log: that of its first node id,
// or else what logfiles makes of its banner and name. It waits while the NodeManager is starting.
func (p *Publisher) findHost(ctx context.Context, zone logzone.Zone) (string, error) {
	r, err := newReader(p.config, zone, snapshot{})
	if err != nil {
		return "", err
	}
	defer r.close()

	var hasRecords, isStarting bool
	var firstEventAt time.Time
	for {
		batch, err := r.follower.Read(time.Now())
		p.status.report(logProblem, err)
		for _, entry := range batch.Entries {
			hasRecords = true
			isStarting = isStarting || strings.HasPrefix(entry.Message, "STARTUP_MSG")
			if found, _ := r.tracker.Observe(entry.Record); len(found) > 0 && firstEventAt.IsZero() {
				firstEventAt = time.Now()
			}
			if node := r.node(); node != "" {
				return hostOf(node), nil
			}
		}
		if batch.AtEnd && r.follower.CaughtUp() {
			if hasRecords && !isStarting || !firstEventAt.IsZero() && time.Since(firstEventAt) > nodeIDWait {
				return p.importedHost()
			}
			if firstEventAt.IsZero() {
				p.announceWait(ctx, cmp.Or(p.whyNoRecords(r), "waiting for the NodeManager to log its id"))
			}
		}
		if (batch.AtEnd || err != nil) && !retry.Sleep(ctx, pollInterval) || ctx.Err() != nil {
			return "", ctx.Err()
		}
	}
}

// hostOf does not use net.SplitHostPort, because YARN puts no brackets around an IPv6 address.
func hostOf(node string) string {
	return node[:max(0, strings.LastIndexByte(node, ':'))]
}

func (p *Publisher) importedHost() (string, error) {
	paths, err := follow.Files(p.config.LogPath)
	if err != nil {
		return "", err
	}
	catalog, err := logfiles.Discover(paths, logfiles.Options{Format: p.config.Format})
	if err != nil {
		return "", err
	}
	for _, stream := range catalog.Streams {
		if stream.Daemon == logrecord.NodeManager && stream.Host != "" {
			return stream.Host, nil
		}
	}
	p.config.Log.Warn("neither the log nor its name says which node this is; pass --host")
	return "", nil
}
