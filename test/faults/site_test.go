package faults

import (
	"fmt"
	"log/slog"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/query/api"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/test/release"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
	"github.com/yarntrail/yarntrail/test/workload"
)

const (
	cluster    = "c"
	nodes      = 3
	collectors = 2

	currentCollector  = "collector"
	releasedCollector = "released-collector"
)

// site is the servers, and a folder that an unprivileged user can read.
type site struct {
	t          *testing.T
	kafka      *rig.KafkaServer
	clickHouse *rig.ClickHouseServer
	// replicas is nil unless the faults are to strike a cluster.
	replicas  *rig.Cluster
	oneOutage sync.Mutex
	dir, logs string
}

func newSite(t *testing.T) *site {
	t.Helper()
	rig.Need(t, "prlimit")
	rig.Need(t, "bash")
	s := &site{t: t, kafka: rig.StartKafka(t), clickHouse: rig.StartClickHouse(t)}
	var err error
	s.dir, err = os.MkdirTemp("", "yarntrail-faults-") //nolint:usetesting // the parent of t.TempDir is private
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(s.dir) })
	s.logs = filepath.Join(s.dir, "logs")
	require.NoError(t, os.Chmod(s.dir, 0o755))
	require.NoError(t, os.Mkdir(s.logs, 0o755))
	s.install("publisher", rig.Binary(t, "publisher"))
	s.install(currentCollector, rig.Binary(t, "collector"))
	return s
}

func (s *site) install(name, binary string) {
	program, err := os.ReadFile(binary)
	require.NoError(s.t, err)
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), program, 0o755))
}

// pipeline is a topic and a database, with the services that fill them from the site's logs.
type pipeline struct {
	*site

	topic      rig.Topic
	database   rig.Database
	publishers []publisher
	collectors []collector
	unrest     unrest
}

type publisher struct {
	*service

	stateDir string
}

type collector struct {
	*service

	proxy *proxy
}

func (s *site) newPipeline() *pipeline {
	return &pipeline{site: s, topic: s.kafka.Topic(), database: s.clickHouse.Database()}
}

// newReplicatedPipeline has two shards of two replicas, of a ClickHouse on which the first release runs too.
func (s *site) newReplicatedPipeline() *pipeline {
	s.replicas = rig.StartClusterOf(s.t, "25.8", 2, 2)
	s.replicas.CreateUsers(s.t)
	database := rig.Database{Name: rig.SiteDatabase, DSN: rig.SiteDSN(rig.Writer, s.replicas.Hosts[0]), Cluster: rig.ClusterName}
	return &pipeline{site: s, topic: s.kafka.Topic(), database: database}
}

func (p *pipeline) start(program string) *pipeline {
	for range collectors {
		p.addCollector(program)
	}
	for daemon := range workload.Daemon(nodes + 1) {
		p.addPublisher(daemon)
	}
	for _, c := range p.collectors {
		c.process.WaitFor(p.t, "joined the consumer group")
	}
	return p
}

// startBehindProxy starts a collector command whose way to ClickHouse can be watched and cut.
func (p *pipeline) startBehindProxy(program string, args ...string) collector {
	dsn, err := url.Parse(p.database.DSN)
	require.NoError(p.t, err)
	if p.database.Cluster != "" {
		// Each enters through another host.
		dsn.Host, args = p.replicas.Hosts[len(p.collectors)*3%4].Addr(), append(args, "--clickhouse-cluster", p.database.Cluster)
	}
	c := collector{proxy: startProxy(p.t, dsn.Host)}
	dsn.Host = c.proxy.addr
	c.service = &service{t: p.t, env: []string{"YARNTRAIL_CLICKHOUSE=" + dsn.String()}, args: append([]string{filepath.Join(p.dir, program)}, args...)}
	c.start()
	return c
}

func (p *pipeline) addCollector(program string) collector {
	c := p.startBehindProxy(program, "--kafka", p.kafka.Addr(), "--topic", p.topic.Name, "--group", p.topic.Name)
	p.collectors = append(p.collectors, c)
	return c
}

func (p *pipeline) addPublisher(daemon workload.Daemon) {
	role, stateDir := "nm", filepath.Join(p.dir, fmt.Sprint(p.topic.Name, "-", daemon))
	if daemon == workload.RM {
		role = "rm"
	}
	require.NoError(p.t, os.Mkdir(stateDir, 0o700))
	if os.Geteuid() == 0 {
		require.NoError(p.t, os.Chown(stateDir, nobody, nobody))
	}
	s := &service{t: p.t, args: []string{
		filepath.Join(p.dir, "publisher"), role, "--kafka", p.kafka.Addr(), "--topic", p.topic.Name, "--cluster", cluster,
		"--timezone", "UTC", "--rest", "none", "--log", filepath.Join(p.logs, daemon.LogName()), "--state", stateDir,
	}}
	s.start()
	p.publishers = append(p.publishers, publisher{service: s, stateDir: stateDir})
}

// db is good until ClickHouse is next restarted.
func (p *pipeline) db() release.Database {
	if p.database.Cluster != "" {
		return release.Database{Database: p.database, Server: p.replicas.Hosts[0]}
	}
	return release.Database{Database: p.database, Server: p.clickHouse.Server}
}

// sql runs a statement in which db stands for the pipeline's database.
func (p *pipeline) sql(statement string) string {
	return rig.SQL(p.t, p.db().Server, strings.ReplaceAll(statement, " db.", " "+p.database.Name+"."))
}

// count waits for a replica that is behind.
func (p *pipeline) count(table string) (n int) {
	require.EventuallyWithT(p.t, func(c *assert.CollectT) {
		answer, err := p.db().TrySQL("SELECT count() FROM " + table)
		require.NoError(c, err)
		n, err = strconv.Atoi(answer)
		require.NoError(c, err)
	}, patience, 500*time.Millisecond)
	return n
}

func (p *pipeline) serveAPI() stack.Client {
	history, err := store.Open(store.Config{DSN: secret.New(p.database.DSN)})
	require.NoError(p.t, err)
	server := httptest.NewServer(api.New(api.Config{Store: history, Log: slog.Default()}))
	p.t.Cleanup(func() {
		server.Close()
		_ = history.Close()
	})
	return stack.Client{URL: server.URL}
}
