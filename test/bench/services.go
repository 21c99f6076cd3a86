package bench

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

// Release holds the commands, built as for a release.
type Release struct{ dir string }

// Build builds some of ./cmd with the flags of deploy/dist.sh.
func Build(t testing.TB, names ...string) Release {
	t.Helper()
	release := Release{dir: t.TempDir()}
	build := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-ldflags", "-s -w", "-o", release.dir)
	for _, name := range names {
		build.Args = append(build.Args, "github.com/yarntrail/yarntrail/cmd/"+name)
	}
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return release
}

// Publisher returns the command for a mode of the publisher, on logs in UTC.
func (r Release) Publisher(topic rig.Topic, mode string, args ...string) *exec.Cmd {
	return r.command("publisher", append([]string{mode, "--kafka", strings.Join(topic.Brokers, ","), "--topic", topic.Name, "--timezone", "UTC"}, args...)...)
}

// StartCollector starts a collector with its defaults, in a group that is named as the topic, and waits until it reads.
func (r Release) StartCollector(t testing.TB, topic rig.Topic, database rig.Database) *rig.Process {
	t.Helper()
	collector := rig.Start(t, r.command("collector", "run", "--kafka", strings.Join(topic.Brokers, ","),
		"--topic", topic.Name, "--group", topic.Name, "--clickhouse", database.DSN))
	collector.WaitFor(t, "joined the consumer group")
	return collector
}

// StartQuery starts the API and returns its URL.
func (r Release) StartQuery(t testing.TB, database rig.Database) (*rig.Process, string) {
	t.Helper()
	address := fmt.Sprintf("127.0.0.1:%d", rig.FreePort(t))
	query := rig.Start(t, r.command("query", "--clickhouse", database.DSN, "--listen", address))
	query.WaitFor(t, "ready: ")
	return query, "http://" + address
}

// command leaves out the environment, which could hold flags or tune Go's runtime.
func (r Release) command(name string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(r.dir, name), args...)
	command.Env = []string{"TZ=UTC"}
	return command
}

// FileBytes adds up the sizes of the files under a folder whose names match a pattern.
func FileBytes(t testing.TB, dir, pattern string) (total int64) {
	t.Helper()
	require.NoError(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		matches, err := filepath.Match(pattern, info.Name())
		if matches && info.Mode().IsRegular() {
			total += info.Size()
		}
		return err
	}))
	return total
}
