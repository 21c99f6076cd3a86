package publisher

import (
	"fmt"
	"time"

	"github.com/yarntrail/yarntrail/internal/publisher/poll"
)

// checkZone compares the clock with the time of a record that was written since the log was last seen to end.
func (r *relay) checkZone(step step) {
	now, logged := time.Now(), r.reader.follower.Position().Time()
	if len(step.Gaps) > 0 { // old records may be read again
		r.endSeenAt = time.Time{}
	}
	if !r.endSeenAt.IsZero() && !logged.Equal(r.acknowledged.position.Time()) {
		var err error
		if logged.Before(r.endSeenAt.Add(-poll.FreshFor)) || logged.After(now.Add(poll.FreshFor)) {
			err = fmt.Errorf("read in zone %s, new lines are %s off this machine's clock, so times are wrong and REST and JMX "+
				"are not asked about them: pass the daemon's zone as --timezone", r.config.Zone, logged.Sub(now).Abs().Round(time.Minute))
		}
		r.status.report(zoneProblem, err)
	}
	if step.AtEnd && r.reader.follower.CaughtUp() {
		r.endSeenAt = now
	}
}
