package nmlog

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/logrecord"
)

const theContainer = "container_e02_1700000000000_0001_01_000002"

var expand = strings.NewReplacer("$c", theContainer, "$app", "application_1700000000000_0001")

// log holds lines of the form "Logger: message", a second apart. A line such as "+10m" moves the clock.
type log []string

func join(parts ...log) log { return slices.Concat(parts...) }

func goes(states string) (lines log) {
	steps := strings.Fields(states)
	for i := range len(steps) - 1 {
		lines = append(lines, "ContainerImpl: Container $c transitioned from "+steps[i]+" to "+steps[i+1])
	}
	return lines
}

func (l log) records() (records []logrecord.Record) {
	now := time.Date(2025, 1, 31, 12, 0, 0, 0, time.FixedZone("", 2*3600))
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

func track(t *testing.T, lines log) []events.Event {
	t.Helper()
	tracker := NewTracker("prod", "n1")
	return append(observe(t, tracker, lines.records()), tracker.Flush()...)
}

// render validates the events, and shows each as "fact {payload}".
func render(t *testing.T, all []events.Event) (lines []string) {
	t.Helper()
	shorten := strings.NewReplacer(theContainer+"/container.", "", theContainer, "$c", `"`, "")
	for _, e := range all {
		converted, err := e.CloudEvent()
		require.NoError(t, err)
		require.Equal(t, "/clusters/prod/nm/n1", converted.Source())
		lines = append(lines, shorten.Replace(e.ID+" "+string(converted.Data())))
	}
	return lines
}
