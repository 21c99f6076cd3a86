package latency_test

import (
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/yarntrail/yarntrail/test/release"
	"github.com/yarntrail/yarntrail/test/workload"
)

var (
	appSubmitted = regexp.MustCompile(`^(application_\w+) State change from NEW to`)
	appEnded     = regexp.MustCompile(`^(application_\w+) State change from \w+ to (FINISHED|FAILED|KILLED) `)
)

// probeKind is a way to look for what a line says about an app.
type probeKind struct {
	name, target string
	line         *regexp.Regexp
	// A probe starts once in every, and asks once in askEvery, so it can overstate the latency by that much.
	every, askEvery time.Duration
	shows           func(app string, at time.Time) bool

	due   time.Time
	times timings
}

type prober struct {
	b       *testing.B
	kinds   []*probeKind
	turns   chan struct{}
	asking  sync.WaitGroup
	refused atomic.Int64
}

func newProber(b *testing.B, api string, database release.Database) *prober {
	p := &prober{b: b, turns: make(chan struct{}, askers)}
	p.kinds = []*probeKind{
		{name: "the app by id", target: "1.5 s", line: appEnded, every: *probeEvery, askEvery: 100 * time.Millisecond, shows: func(app string, _ time.Time) bool {
			return strings.Contains(p.get(api+"/apps/"+app), `"finished_at":"`)
		}},
		{name: "the app list", target: "5 s", line: appSubmitted, every: *sampleEvery, askEvery: 250 * time.Millisecond, shows: func(app string, at time.Time) bool {
			// Without until, newer apps would push it off the first page within seconds.
			return strings.Contains(p.get(api+"/apps?until="+at.Add(time.Second).UTC().Format(time.RFC3339Nano)), `"`+app+`"`)
		}},
		{name: "SQL", target: "5 s", line: appEnded, every: *sampleEvery, askEvery: 250 * time.Millisecond, shows: func(app string, _ time.Time) bool {
			count, err := database.TrySQL("SELECT count() FROM apps WHERE id = '" + app + "' AND finished_at IS NOT NULL")
			assert.NoError(b, err)
			return count == "1"
		}},
	}
	return p
}

// notice starts the probes that are due, without waiting for those before.
func (p *prober) notice(line workload.Line) {
	if !strings.HasPrefix(line.Message, "application_") {
		return
	}
	for _, kind := range p.kinds {
		match := kind.line.FindStringSubmatch(line.Message)
		if match == nil || line.Time.Before(kind.due) {
			continue
		}
		if kind.due.IsZero() {
			kind.due = line.Time
		}
		kind.due = kind.due.Add(kind.every)
		p.asking.Go(func() { p.probe(kind, match[1], line.Time) })
	}
}

// probe starts its clock at the line's own time, so a delay in writing it counts too.
func (p *prober) probe(kind *probeKind, app string, at time.Time) {
	for shown := false; !shown && assert.Less(p.b, time.Since(at), giveUp, "%s never showed %s", kind.name, app); {
		time.Sleep(max(kind.askEvery, time.Since(at)/10))
		p.turns <- struct{}{}
		shown = kind.shows(app, at)
		<-p.turns
	}
	kind.times.add(time.Since(at))
}

func (p *prober) get(url string) string {
	status, body, err := release.Get(url)
	assert.NoError(p.b, err)
	if status == http.StatusServiceUnavailable {
		p.refused.Add(1)
	} else {
		assert.Contains(p.b, []int{http.StatusOK, http.StatusNotFound}, status, "%s", body)
	}
	return string(body)
}
