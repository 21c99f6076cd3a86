// Package replicas runs the collector on ClickHouse's long-term releases, with the manual's users and commands.
package replicas

import (
	"log/slog"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/query/api"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/test/release"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

const patience = 2 * time.Minute

func TestMain(m *testing.M) { rig.Main(m) }

// site is a topic that a collector stores on some hosts, beside one server that gets the same events and has no faults.
type site struct {
	t         *testing.T
	hosts     []*rig.ReleaseServer
	topic     rig.Topic
	collector *rig.Process
	calm      *stack.Reader
}

func newSite(t *testing.T, hosts ...*rig.ReleaseServer) *site {
	return &site{t: t, hosts: hosts, topic: rig.Kafka(t), calm: stack.StartReader(t)}
}

func (s *site) database() rig.Database {
	return rig.Database{Name: s.topic.Name, DSN: rig.SiteDSN(rig.Writer, s.hosts...)}
}

func (s *site) launchCollector() {
	var flags []string
	if len(s.hosts) > 1 {
		flags = []string{"--clickhouse-cluster", rig.ClusterName}
	}
	s.collector = rig.Start(s.t, release.Current.Collector(s.t, s.topic, s.database(), flags...))
}

func (s *site) startCollector() {
	s.launchCollector()
	s.collector.WaitFor(s.t, "joined the consumer group")
}

func (s *site) maintenance(args ...string) *exec.Cmd {
	return release.Current.Command(s.t, "collector", append(args, "--clickhouse", s.database().DSN)...)
}

func (s *site) send(all ...events.Event) {
	require.NoError(s.t, s.topic.Writer(s.t).WriteMessages(s.t.Context(), release.Records(s.t, all...)...))
	s.calm.Insert(s.t, all...)
}

func (s *site) catchUp() { s.topic.AwaitCommitted(s.t, s.topic.Name) }

func openStore(t *testing.T, dsn string) *store.Store {
	opened, err := store.Open(store.Config{DSN: secret.New(dsn)})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, opened.Close()) })
	return opened
}

// apiOn reads through one host, as the manual's reader.
func apiOn(t *testing.T, host *rig.ReleaseServer) stack.Client {
	server := httptest.NewServer(api.New(api.Config{Store: openStore(t, rig.SiteDSN(rig.Reader, host)), Log: slog.New(slog.NewTextHandler(t.Output(), nil))}))
	t.Cleanup(server.Close)
	return stack.Client{URL: server.URL}
}

// requireSame asks through each of some hosts, once none of them is behind.
func (s *site) requireSame(t *testing.T, hosts ...*rig.ReleaseServer) {
	t.Helper()
	for _, host := range hosts {
		require.Eventually(t, func() bool {
			answer, _ := rig.TrySQL(host, "default", "SELECT countIf(absolute_delay > 0 OR is_readonly) FROM system.replicas")
			return answer == "0"
		}, patience, 100*time.Millisecond)
	}
	for _, host := range hosts {
		stack.SameAnswers(t, s.calm.Client, apiOn(t, host), append([]string{"/containers?limit=1000", "/gaps"}, stack.WholeLists...)...)
	}
}

// manual returns the statements of the nth SQL example under a heading of the docs.
func manual(t *testing.T, page, heading string, n int) []string {
	text, err := os.ReadFile(filepath.Join(rig.ModuleRoot(t), "docs", page))
	require.NoError(t, err)
	_, section, found := strings.Cut(string(text), "# "+heading+"\n")
	require.True(t, found, heading)
	example := regexp.MustCompile("(?s)```sql\n(.*?);\\s*```").FindAllStringSubmatch(section, n+1)[n][1]
	return strings.Split(example, ";\n")
}

func run(t *testing.T, host *rig.ReleaseServer, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		rig.SQL(t, host, statement)
	}
}
