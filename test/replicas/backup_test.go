package replicas

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/release"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/workload"
)

func backupExample(t *testing.T, n int) []string {
	return manual(t, "operators/operations.md", "Back up and restore", n)
}

// backUpAndRestore follows the manual. More events come in between.
func (s *site) backUpAndRestore(t *testing.T, backup, restore []string) {
	run(t, s.hosts[0], backup...)
	s.send(workload.Chaos(7, "since-the-backup")...)
	s.catchUp()
	release.Stop(t, s.collector)

	run(t, s.hosts[0], restore...)
	require.Equal(t, "0", rig.SQL(t, s.hosts[0], "SELECT count() FROM yarntrail.event_log WHERE cluster = 'since-the-backup'"))
	doctor(t, "as after a restore", "--kafka", s.topic.Brokers[0], "--topic", s.topic.Name, "--group", s.topic.Name, "--clickhouse", s.database().DSN)
	s.startCollector()
	require.Contains(t, s.collector.Output(), "catches up from Kafka")
	s.catchUp()
	s.requireSame(t, s.hosts...)
	if len(s.hosts) > 1 { // which hangs if the restored parts cannot be merged
		run(t, s.hosts[0], "OPTIMIZE TABLE yarntrail_local.event_log FINAL SETTINGS alter_sync = 2")
	}
}

func TestOneServerCatchesUpAfterARestore(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	server := rig.StartRelease(t, rig.BackupDisk(t))
	rig.CreateUsers(t, server, "users.sql")
	s := newSite(t, server)
	s.startCollector()
	s.send(workload.Chaos(1, "before")...)
	s.catchUp()
	s.backUpAndRestore(t, backupExample(t, 0), backupExample(t, 1))

	// Somebody forgets to stop the collector. It stands still meanwhile, since ClickHouse refuses to restore a table that it has written to.
	s.collector.WaitFor(t, "refolded the history")
	s.collector.Signal(t, syscall.SIGSTOP)
	run(t, server, backupExample(t, 1)...)
	s.collector.Signal(t, syscall.SIGCONT)
	s.send(workload.Chaos(8, "unstopped")...)
	s.collector.WaitFor(t, "(?s)catches up from Kafka.*catches up from Kafka")
	s.catchUp()
	s.requireSame(t, server)
}
