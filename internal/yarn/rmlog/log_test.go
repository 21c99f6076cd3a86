package rmlog

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/logrecord"
)

var start = time.Date(2025, 1, 31, 12, 0, 0, 0, time.FixedZone("", 2*3600))

// names are the short forms that the tests' lines and expectations use.
var names = []string{
	"$app", "application_1700000000000_0001",
	"$other", "application_1700000000000_1234567",
	"$att1", "appattempt_1700000000000_0001_000001",
	"$att2", "appattempt_1700000000000_0001_000002",
	"$try", "appattempt_1700000000000_1234567_000001",
	"$c1", "container_1700000000000_0001_01_000001",
	"$c2", "container_1700000000000_0001_01_000002",
	"$c3", "container_1700000000000_0001_01_000302",
	"$e2", "container_e02_1700000000000_0001_01_000001",
	"$size", "<memory:1024, vCores:1>",
}

var expand, abbreviate = func() (*strings.Replacer, *strings.Replacer) {
	backward := slices.Clone(names)
	slices.Reverse(backward)
	return strings.NewReplacer(names...), strings.NewReplacer(backward...)
}()

// log holds lines of the form "Logger: message", a second apart. A line such as "+10m" moves the clock.
type log []string

func join(parts ...log) log { return slices.Concat(parts...) }

func path(prefix, states, suffix string) (lines log) {
	steps := strings.Fields(states)
	for i := range len(steps) - 1 {
		lines = append(lines, prefix+" from "+steps[i]+" to "+steps[i+1]+suffix)
	}
	return lines
}

func appGoes(id, states string) log {
	return path("RMAppImpl: "+id+" State change", states, " on event = X")
}

func attemptGoes(id, states string) log {
	return path("RMAppAttemptImpl: "+id+" State change", states, "")
}

func containerGoes(id, states string) log {
	return path("RMContainerImpl: "+id+" Container Transitioned", states, "")
}

func (l log) records() (records []logrecord.Record) {
	now := start
	for _, line := range l {
		if pause, err := time.ParseDuration(line); err == nil {
			now = now.Add(pause)
			continue
		}
		logger, message, _ := strings.Cut(line, ": ")
		records = append(records, logrecord.Record{Time: now, Level: "INFO", Logger: logger, Message: expand.Replace(message)})
		now = now.Add(time.Second)
	}
	return records
}

func observe(t *testing.T, tracker *Tracker, records []logrecord.Record) (all []events.Event) {
	t.Helper()
	for _, record := range records {
		require.True(t, Reads([]byte(record.Logger)), record.Logger)
		found, err := tracker.Observe(record)
		require.NoError(t, err, record.Message)
		all = append(all, found...)
	}
	return all
}

func track(t *testing.T, scope Scope, lines log) []events.Event {
	t.Helper()
	tracker := NewTracker("prod", scope)
	return append(observe(t, tracker, lines.records()), tracker.Flush()...)
}

var (
	// What is left of the payload is compact enough to write out in full.
	noise = strings.NewReplacer(`"`, "", "2025-01-31T10:", "", `\u003c`, "<", `\u003e`, ">")
	clock = regexp.MustCompile(`20250131T12(\d\d)(\d\d)\.000`)
)

// render validates the events, and shows those whose id matches the pattern as "id {payload}".
func render(t *testing.T, all []events.Event, pattern string) (lines []string) {
	t.Helper()
	for _, e := range all {
		converted, err := e.CloudEvent()
		require.NoError(t, err)
		id := abbreviate.Replace(clock.ReplaceAllString(e.ID, "$1:$2"))
		if regexp.MustCompile(pattern).MatchString(id) {
			lines = append(lines, id+" "+abbreviate.Replace(noise.Replace(string(converted.Data()))))
		}
	}
	return lines
}

// resumed returns a new tracker that knows only what the old one saves.
func resumed(t *testing.T, old *Tracker) *Tracker {
	saved, err := json.Marshal(old.State)
	require.NoError(t, err)
	tracker := NewTracker("prod", old.scope)
	require.NoError(t, json.Unmarshal(saved, &tracker.State))
	return tracker
}
