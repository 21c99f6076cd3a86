package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/test/release"
)

// Heartbeat returns the nth heartbeat of a cluster of 10,000 nodes, which take turns.
func Heartbeat(n int, at time.Time) events.Event {
	const nodes, interval = 10_000, 15 * time.Second
	host := fmt.Sprintf("worker%05d.example.com", n%nodes)
	log, none := "/var/log/hadoop-yarn/hadoop-yarn-nodemanager-"+host+".log", new(uint64(0))
	return events.New(events.NMSource("prod", host), events.PublisherHeartbeat, host, fmt.Sprint(at.UnixMilli()), at, events.Heartbeat{
		Log: log, File: log, Node: host + ":8041", Version: "v0.1.0", IntervalMS: uint32(interval.Milliseconds()), LastRecordAt: at.Add(-time.Second),
		Offset: new(uint64(n)), LagBytes: none, UnparsedLines: none, SpooledEvents: none,
	})
}

// AwaitMerges waits until a server has not merged for two seconds.
func AwaitMerges(t testing.TB, d release.Database) {
	t.Helper()
	const state = "SELECT (SELECT count() FROM system.merges), (SELECT sum(value) FROM system.events WHERE event = 'Merge')"
	for last, since := "", time.Now(); time.Since(since) < 2*time.Second; time.Sleep(500 * time.Millisecond) {
		if now := d.SQL(t, state); now != last || now[0] != '0' {
			last, since = now, time.Now()
		}
	}
}

// CPUOf adds up the CPU time of running processes.
func CPUOf(t testing.TB, pids ...int) (total time.Duration) {
	t.Helper()
	for _, pid := range pids {
		total += UsageOf(t, pid).CPU
	}
	return total
}
