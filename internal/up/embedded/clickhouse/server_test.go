package clickhouse_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	driver "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/up/embedded"
	"github.com/yarntrail/yarntrail/internal/up/embedded/clickhouse"
	"github.com/yarntrail/yarntrail/test/rig"
)

const parentMarker = "--act-as-parent"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == parentMarker {
		actAsParent(os.Args[2])
	}
	rig.Main(m)
}

// actAsParent is a program that owns a server and is slow to act on Ctrl-C.
func actAsParent(dir string) {
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	server, err := clickhouse.Start(context.Background(), clickhouse.Config{Dir: dir})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("serving", server.HTTPURL())
	<-interrupted
	select {
	case <-server.Done():
	case <-time.After(500 * time.Millisecond):
	}
	fmt.Println("stopped:", server.Stop())
	os.Exit(0)
}

func startParent(t *testing.T, dir string) (parent *rig.Process, address string) {
	t.Helper()
	rig.ClickHouse(t) // Skips if the library cannot be had.
	command := exec.Command(os.Args[0], parentMarker, dir)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	parent = rig.Start(t, command)
	return parent, parent.WaitFor(t, `^serving http://(\S+)`)[1]
}

func start(t *testing.T, config clickhouse.Config) *clickhouse.Server {
	t.Helper()
	rig.ClickHouse(t) // Skips if the library cannot be had.
	server, err := clickhouse.Start(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Stop() })
	return server
}

func ask(t *testing.T, url, statement string) string {
	t.Helper()
	response, err := http.Post(url, "text/plain", strings.NewReader(statement))
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(answer)
}

func createTable(t *testing.T, server *clickhouse.Server) {
	t.Helper()
	rig.SQL(t, server, "CREATE DATABASE d")
	rig.SQL(t, server, "CREATE TABLE d.t (word String) ENGINE = MergeTree ORDER BY word")
	rig.SQL(t, server, "INSERT INTO d.t VALUES ('first')")
}

func TestDataSurvivesStopAndKill(t *testing.T) {
	config := clickhouse.Config{Dir: filepath.Join(t.TempDir(), `my <data> & "é" 100%='x'`)}
	first := start(t, config)
	createTable(t, first)
	require.NoError(t, first.Stop())
	require.NoError(t, first.Stop())

	second := start(t, config)
	assert.Equal(t, first.Password(), second.Password())
	rig.SQL(t, second, "INSERT INTO d.t VALUES ('second')")
	require.NoError(t, syscall.Kill(second.PID(), syscall.SIGKILL))
	<-second.Done()
	require.ErrorContains(t, second.Stop(), "signal: killed")

	assert.Equal(t, "first\nsecond", rig.SQL(t, start(t, config), "SELECT word FROM d.t ORDER BY word"))
}

func TestNativeProtocolIsInUTCWhateverTheMachinesZone(t *testing.T) {
	t.Setenv("TZ", "Asia/Tokyo")
	server := start(t, clickhouse.Config{Dir: t.TempDir()})
	options, err := driver.ParseDSN(server.DSN("system"))
	require.NoError(t, err)
	db := driver.OpenDB(options)
	defer db.Close()
	var database, epoch string
	require.NoError(t, db.QueryRowContext(t.Context(), "SELECT currentDatabase(), toString(toDateTime(0))").Scan(&database, &epoch))
	assert.Equal(t, "system", database)
	assert.Equal(t, "1970-01-01 00:00:00", epoch)
}

func TestOnlyThePasswordGivesAccess(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	server := start(t, clickhouse.Config{Dir: dir})
	createTable(t, server)
	file := filepath.Join(t.TempDir(), "note.txt")
	require.NoError(t, os.WriteFile(file, []byte("first\n"), 0o600))
	options, err := driver.ParseDSN(server.DSN(""))
	require.NoError(t, err)
	options.Auth = driver.Auth{}
	anonymous := driver.OpenDB(options)
	defer anonymous.Close()

	const refused = "USER_SESSION_LIMIT_EXCEEDED"
	for _, statement := range []string{"SELECT * FROM d.t", "SELECT * FROM file('" + file + "', LineAsString)", "SELECT file('" + file + "')"} {
		assert.Contains(t, rig.SQL(t, server, statement), "first")
		assert.Contains(t, ask(t, server.HTTPURL(), statement), refused)
		assert.Contains(t, ask(t, server.HTTPURL()+"?session_id=named", statement), refused)
		_, err := anonymous.ExecContext(t.Context(), statement)
		assert.ErrorContains(t, err, "overflown session count")
		assert.Contains(t, ask(t, server.HTTPURL()+"?password=wrong&user="+server.User(), statement), "AUTHENTICATION_FAILED")
	}
	for _, statement := range []string{"DROP TABLE d.t", "SYSTEM STOP LISTEN HTTP", "SHOW PROCESSLIST", "KILL QUERY WHERE 1"} {
		assert.Contains(t, ask(t, server.HTTPURL(), statement), refused)
	}

	for path, want := range map[string]os.FileMode{dir: 0o700, filepath.Join(dir, "password"): 0o600} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), path)
	}
	commandLine, err := exec.Command(rig.Need(t, "ps"), "-ww", "-o", "args=", "-p", strconv.Itoa(server.PID())).Output()
	require.NoError(t, err)
	assert.Contains(t, string(commandLine), "--listen_host=127.0.0.1")
	assert.NotContains(t, string(commandLine), server.Password())
}

func TestClientMistakesDoNotEndTheServer(t *testing.T) {
	server := start(t, clickhouse.Config{Dir: t.TempDir()})
	options, err := driver.ParseDSN(server.DSN(""))
	require.NoError(t, err)
	for cause, auth := range map[string]driver.Auth{
		"Authentication failed": {Username: server.User(), Password: "wrong"},
		"does not exist":        {Username: server.User(), Password: server.Password(), Database: "missing"},
	} {
		db := driver.OpenDB(&driver.Options{Addr: options.Addr, Auth: auth})
		_, err := db.ExecContext(t.Context(), "SELECT 1")
		assert.ErrorContains(t, err, cause)
		require.NoError(t, db.Close())
	}
	// A client that is killed resets its connections.
	for _, address := range []string{options.Addr[0], strings.TrimPrefix(server.HTTPURL(), "http://")} {
		connection, err := net.Dial("tcp", address)
		require.NoError(t, err)
		_, err = io.WriteString(connection, "GET /ping HTTP/1.1\r\nHost: localhost\r\n\r\n")
		require.NoError(t, err)
		require.NoError(t, connection.(*net.TCPConn).SetLinger(0))
		require.NoError(t, connection.Close())
	}
	rig.SQL(t, server, "SELECT sleep(0.3)")
	assert.Equal(t, "1", rig.SQL(t, server, "SELECT 1"))
	assert.NoError(t, server.Stop())
}

func TestServerEndsWithItsStartupQuery(t *testing.T) {
	server := start(t, clickhouse.Config{Dir: t.TempDir()})
	require.Eventually(t, func() bool {
		return rig.SQL(t, server, "KILL QUERY WHERE startsWith(query, 'SELECT sleepEachRow') ASYNC") != ""
	}, 30*time.Second, 50*time.Millisecond)
	select {
	case <-server.Done():
	case <-time.After(30 * time.Second):
	}
	assert.ErrorContains(t, server.Stop(), "the ClickHouse process ended")
}

func TestExtraConfigAddsUsers(t *testing.T) {
	server := start(t, clickhouse.Config{Dir: t.TempDir(), ExtraConfig: "<users><reader><password>open</password></reader></users>"})
	assert.Equal(t, "reader\n", ask(t, server.HTTPURL()+"?user=reader&password=open", "SELECT currentUser()"))
}

func TestTakenPortBecomesAFreeOne(t *testing.T) {
	taken, err := embedded.Listen(0)
	require.NoError(t, err)
	defer taken.Close()
	free := rig.FreePort(t)
	server := start(t, clickhouse.Config{Dir: t.TempDir(), TCPPort: taken.Addr().(*net.TCPAddr).Port, HTTPPort: free})
	assert.NotContains(t, server.DSN(""), taken.Addr().String())
	assert.Equal(t, fmt.Sprintf("http://127.0.0.1:%d", free), server.HTTPURL())
}

func TestFolderHasOneServer(t *testing.T) {
	config := clickhouse.Config{Dir: t.TempDir()}
	server := start(t, config)
	_, err := clickhouse.Start(t.Context(), config)
	require.ErrorIs(t, err, embedded.ErrDirInUse)
	assert.Equal(t, "1", rig.SQL(t, server, "SELECT 1"))
}

func TestFailedStartNamesTheCause(t *testing.T) {
	rig.ClickHouse(t) // Skips if the library cannot be had.
	text := filepath.Join(t.TempDir(), "libchdb.so")
	require.NoError(t, os.WriteFile(text, []byte("not a library"), 0o600))
	dir := t.TempDir()
	for cause, config := range map[string]clickhouse.Config{
		"no such file":                {Dir: dir, Library: text + ".missing"},
		"load the ClickHouse library": {Dir: dir, Library: text},
		"extra.xml":                   {Dir: dir, ExtraConfig: "<unclosed>"},
		"not a directory":             {Dir: text},
	} {
		_, err := clickhouse.Start(t.Context(), config)
		assert.ErrorContains(t, err, cause)
	}
}

func TestServerDiesWithItsParent(t *testing.T) {
	dir := t.TempDir()
	parent, address := startParent(t, dir)
	parent.Kill()
	require.Eventually(t, func() bool {
		connection, err := net.Dial("tcp", address)
		if err == nil {
			_ = connection.Close()
		}
		return err != nil
	}, 30*time.Second, 10*time.Millisecond)
	start(t, clickhouse.Config{Dir: dir})
}

func TestCtrlCReachesOnlyTheParent(t *testing.T) {
	parent, _ := startParent(t, t.TempDir())
	// A terminal signals the whole foreground process group.
	require.NoError(t, syscall.Kill(-parent.PID(), syscall.SIGINT))
	assert.Equal(t, "<nil>", parent.WaitFor(t, `^stopped: (.*)`)[1])
	assert.Zero(t, parent.Wait(t))
}

func TestAServerThatEndsByItselfKeepsItsPromptHistoryInItsFolder(t *testing.T) {
	dir := t.TempDir()
	// Without its grants the start-up query fails, and the prompt follows.
	_, err := clickhouse.Start(t.Context(), clickhouse.Config{Dir: dir, ExtraConfig: `<users><default><grants replace="1">
		<query>GRANT SHOW TABLES ON system.one</query></grants></default></users>`})
	require.ErrorContains(t, err, "ended")
	assert.FileExists(t, filepath.Join(dir, "history"))
}
