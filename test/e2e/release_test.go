package e2e

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/up/embedded/clickhouse"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

// releases has a folder for each release: a stopped site, what its views said then, and what they said once it had resumed.
const releases = "testdata/releases"

// site is a folder with the data of `yarntrail up`, the publishers' states, their logs, and the rest of those logs.
type site struct {
	t   *testing.T
	dir string
}

func (s site) path(parts ...string) string {
	return filepath.Join(append([]string{s.dir}, parts...)...)
}

func (s site) tar(args ...string) {
	s.t.Helper()
	output, err := exec.Command(rig.Need(s.t, "tar"), append([]string{"-C", s.dir}, args...)...).CombinedOutput()
	require.NoError(s.t, err, "%s", output)
}

func (s site) logs() []os.DirEntry {
	logs, err := os.ReadDir(s.path("logs"))
	require.NoError(s.t, err)
	return logs
}

func (s site) growLogs() {
	for _, log := range s.logs() {
		rest, err := os.ReadFile(s.path("later", log.Name()))
		require.NoError(s.t, err)
		file, err := os.OpenFile(s.path("logs", log.Name()), os.O_WRONLY|os.O_APPEND, 0)
		require.NoError(s.t, err)
		_, err = file.Write(rest)
		require.NoError(s.t, err)
		require.NoError(s.t, file.Close())
	}
}

// publish runs a publisher on each log until all of it can be queried, and returns what they logged.
func (s site) publish(up upProcess) (output string) {
	for _, log := range s.logs() {
		role := "nm"
		if strings.Contains(log.Name(), "resourcemanager") {
			role = "rm"
		}
		host := strings.TrimSuffix(log.Name()[strings.LastIndex(log.Name(), "-")+1:], ".log")
		publisher := rig.Start(s.t, exec.Command(rig.Binary(s.t, "publisher"), role, "--kafka", up.broker(s.t), "--timezone", "UTC",
			"--rest", "none", "--heartbeat", "1s", "--host", host, "--log", s.path("logs", log.Name()), "--state", s.path("state", log.Name())))
		info, err := os.Stat(s.path("logs", log.Name()))
		require.NoError(s.t, err)
		await := func(status string) {
			query := fmt.Sprintf("SELECT count() FROM publishers WHERE log = '%s' AND offset = %d AND spooled_events = 0 AND status = '%s'",
				s.path("logs", log.Name()), info.Size(), status)
			require.Eventually(s.t, func() bool { return up.pasteSQL(s.t, query) == "1" }, time.Minute, 100*time.Millisecond, query)
		}
		await("live")
		publisher.Signal(s.t, syscall.SIGTERM)
		require.Zero(s.t, publisher.Wait(s.t))
		await("stopped")
		output += publisher.Output()
	}
	return output
}

func (p upProcess) broker(t *testing.T) string { return p.WaitFor(t, `^kafka: (\S+) .*$`)[1] }

func (p upProcess) stop(t *testing.T) {
	t.Helper()
	pressCtrlC(t, p.Process)
	require.Zero(t, p.Wait(t))
}

var recordCorrections = flag.Bool("corrections", false, "write anew how today's answers differ from each release's")

// checkAnswers runs the query on the first line of each file, and wants the file's other lines, but for the listed corrections.
func checkAnswers(t *testing.T, dir string, sql func(query string) string) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*.tsv"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	var found strings.Builder
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		query, rows, _ := strings.Cut(string(text), "\n")
		for _, line := range corrections(query, rows, sql(query)) {
			fmt.Fprintln(&found, filepath.Base(file), line)
		}
	}
	listed := filepath.Join(dir, "corrections.txt")
	if *recordCorrections {
		require.NoError(t, os.WriteFile(listed, []byte(found.String()), 0o600))
	}
	want, _ := os.ReadFile(listed) // the latest release needs none
	assert.Equal(t, string(want), found.String(), "if these are corrections, run the test with -corrections")
}

// corrections has a line for each row that differs. A row goes by its first two columns.
func corrections(query, released, today string) (lines []string) {
	columns := strings.Split(query[len("SELECT "):strings.Index(query, " FROM ")], ", ")
	byKey := func(text string) map[string][]string {
		rows, seen := map[string][]string{}, map[string]int{}
		for line := range strings.SplitSeq(strings.Trim(text, "\n"), "\n") {
			cells := strings.Split(line, "\t")
			key := strings.Join(cells[:min(2, len(cells))], " ")
			seen[key]++
			rows[fmt.Sprint(key, " #", seen[key])] = cells
		}
		return rows
	}
	before, after := byKey(released), byKey(today)
	for key, old := range before {
		changes := " is gone"
		if now, kept := after[key]; kept {
			changes = ""
			for i := range old {
				if old[i] != now[i] {
					changes += fmt.Sprintf(" %s: %s -> %s;", columns[i], old[i], now[i])
				}
			}
		}
		if delete(after, key); changes != "" {
			lines = append(lines, key+changes)
		}
	}
	for key := range after {
		lines = append(lines, key+" is new")
	}
	slices.Sort(lines)
	return lines
}

func TestWhatEachReleaseStoredStillOpens(t *testing.T) {
	rig.Slow(t)
	archives, err := filepath.Glob(filepath.Join(releases, "*", "site.tar.gz"))
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	for _, archive := range archives {
		release := filepath.Dir(archive)
		for name, check := range map[string]func(site, string){"tables": opensTables, "topic": readsTopic, "states": resumesPublishers} {
			t.Run(filepath.Base(release)+"/"+name, func(t *testing.T) {
				s := site{t: t, dir: t.TempDir()}
				s.tar("--no-same-owner", "-xzf", absolute(t, archive))
				check(s, release)
			})
		}
	}
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	require.NoError(t, err)
	return path
}

func opensTables(s site, release string) {
	t, fresh := s.t, stack.StartReader(s.t)
	server, err := clickhouse.Start(t.Context(), clickhouse.Config{Dir: s.path("data", "clickhouse"), Notices: io.Discard})
	require.NoError(t, err)
	defer func() { assert.NoError(t, server.Stop()) }()
	history, err := store.Open(store.Config{DSN: secret.New(server.DSN("yarntrail"))})
	require.NoError(t, err)
	defer history.Close()
	sql := func(query string) string { return rig.SQLIn(t, server, "yarntrail", query) }

	require.NoError(t, history.Migrate(t.Context()))
	require.NoError(t, folder.New(history).AdoptRules(t.Context()))
	require.NoError(t, folder.New(history).Refold(t.Context(), func(folder.Progress) {}))
	checkAnswers(t, filepath.Join(release, "stopped"), sql)
	require.NoError(t, folder.New(history).Rebuild(t.Context(), func(folder.Progress) {}))
	checkAnswers(t, filepath.Join(release, "stopped"), sql)

	const definitions = `SELECT hex(SHA1(replaceAll(create_table_query, database || '.', 'yarntrail.'))) || ' ' || name AS definition
		FROM system.tables WHERE database = currentDatabase()`
	var want []string
	require.NoError(t, fresh.SQL.QueryRow(t.Context(), "SELECT groupArray(definition) FROM ("+definitions+")").Scan(&want))
	assert.ElementsMatch(t, want, strings.Split(sql(definitions), "\n"),
		"a migrated database differs from a new one: add a migration instead of changing a released one")
}

func readsTopic(s site, release string) {
	require.NoError(s.t, os.RemoveAll(s.path("data", "clickhouse")))
	up := readyUp(s.t, s.path("data"), "--group", "from-the-start")
	checkAnswers(s.t, filepath.Join(release, "stopped"), func(query string) string { return up.pasteSQL(s.t, query) })
	up.stop(s.t)
}

func resumesPublishers(s site, release string) {
	s.blankWhatWasRead()
	up := s.resume()
	checkAnswers(s.t, filepath.Join(release, "resumed"), func(query string) string { return up.pasteSQL(s.t, query) })
	up.stop(s.t)
}

// blankWhatWasRead leaves only the ends, by which a log is known. A publisher that ignored its state would now miss facts.
func (s site) blankWhatWasRead() {
	const kept = 2048
	for _, log := range s.logs() {
		text, err := os.ReadFile(s.path("logs", log.Name()))
		require.NoError(s.t, err)
		for i := kept; i < len(text)-kept; i++ {
			text[i] = '\n'
		}
		require.NoError(s.t, os.WriteFile(s.path("logs", log.Name()), text, 0o600))
	}
}

// resume publishes the rest of the logs, and returns once all of it can be queried.
func (s site) resume() upProcess {
	up := readyUp(s.t, s.path("data"))
	s.growLogs()
	assert.NotContains(s.t, s.publish(up), "level=ERROR")
	up.stop(s.t)
	return readyUp(s.t, s.path("data"))
}
