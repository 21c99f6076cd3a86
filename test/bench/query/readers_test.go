package query

import (
	"fmt"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/test/bench"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

// BenchmarkReaders sets the pages of the busiest user, and of the admin of a queue of theirs, beside those of an admin.
func BenchmarkReaders(b *testing.B) {
	long := longHistory(b)
	busiest := strings.Split(long.database.SQL(b, "SELECT cluster, user, queue, job FROM apps GROUP BY ALL ORDER BY count() DESC LIMIT 1"), "\t")
	cluster, user, queue, job := busiest[0], busiest[1], busiest[2], busiest[3]
	history, err := store.Open(store.Config{DSN: secret.New(long.database.DSN)})
	require.NoError(b, err)
	defer history.Close()
	acls := events.Scheduler{ACLsEnabled: new(true), Queues: []events.Queue{{Path: queue, Admins: new("keeper")}}}
	_, err = stack.BatchOf(b, events.New(events.RMSource(cluster), events.SchedulerDescribed, "rm", "1", dayStart, acls)).Store(b.Context(), history)
	require.NoError(b, err)

	readers := []string{"admin", user, "keeper"}
	b.Setenv("YARNTRAIL_TOKEN", fmt.Sprintf("%[1]sadmin admin\n%[1]s%[2]s %[2]s\n%[1]skeeper keeper", tokenStart, user))
	long.query = rig.Start(b, exec.Command(rig.Binary(b, "query"), "--clickhouse", long.database.DSN, "--listen", "127.0.0.1:0", "--admins", "admin"))
	address := long.query.WaitFor(b, `^ready: http://(\S+)`)[1]
	long.measureIdle()
	failed := long.database.SQL(b, fmt.Sprintf("SELECT max(id) FROM apps WHERE user = '%s' AND queue = '%s' AND result = 'failed'", user, queue))
	fill := strings.NewReplacer("{failed}", failed, "{user}", user, "{job}", url.QueryEscape(job), "{queue}", queue)

	fmt.Println("\n| page | admin, CPU ms | owner | queue's admin | target |\n|---|---|---|---|---|")
	for _, page := range []string{"/", "/apps", "/apps/{failed}", "/apps/{failed}/events", "/causes", "/jobs", "/jobs/runs?user={user}&job={job}", "/search?q=IOException", "/queues/{queue}", "/reports", "/chargeback"} {
		if !regexp.MustCompile(*only).MatchString(page) {
			continue
		}
		var spent []float64
		for _, reader := range readers {
			long.url = "http://any:" + tokenStart + reader + "@" + address
			for range 4 {
				long.ask(fill.Replace(page))
			}
			spent = append(spent, long.measure(request{asks: []string{fill.Replace(page)}}).cpuMS)
		}
		fmt.Printf("| `%s` | %.0f | %.2f | %.2f | 1.5 |\n", page, spent[0], spent[1]/spent[0], spent[2]/spent[0])
	}
	fmt.Println("load", bench.Load())
	b.ReportMetric(0, "ns/op")
}

const tokenStart = "0123456789abcdef-"
