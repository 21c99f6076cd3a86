// Package security runs the binaries against servers that demand TLS, passwords and Kerberos.
package security

import (
	"crypto/tls"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	sampleLogs = "../../examples/logs"
	patience   = time.Minute
	// Every password and token of these tests holds this, and no output may.
	secretMark = "s3cr3t"
)

// launch starts a binary. Words like NAME=value before the binary's name go into its environment, as in a shell.
func launch(t *testing.T, words ...string) *rig.Process {
	t.Helper()
	environment := os.Environ()
	for strings.Contains(words[0], "=") {
		environment, words = append(environment, words[0]), words[1:]
	}
	command := exec.Command(rig.Binary(t, words[0]), words[1:]...)
	command.Env = environment
	process := rig.Start(t, command)
	t.Cleanup(func() { assert.NotContains(t, process.Output(), secretMark) })
	return process
}

func succeeds(t *testing.T, words ...string) string {
	t.Helper()
	process := launch(t, words...)
	require.Zero(t, process.Wait(t))
	return process.Output()
}

// fails wants one line that holds the advice.
func fails(t *testing.T, advice string, words ...string) {
	t.Helper()
	process := launch(t, words...)
	assert.Positive(t, process.Wait(t))
	assert.Contains(t, process.Output(), advice)
	assert.Equal(t, 1, strings.Count(process.Output(), "\n"), process.Output())
	t.Log(process.Output())
}

// serving starts query or up, and returns its URL.
func serving(t *testing.T, words ...string) string {
	t.Helper()
	return launch(t, append(words, "--listen", "127.0.0.1:0")...).WaitFor(t, `^ready: (\S+)`)[1]
}

// migrated returns the DSN of an empty history.
func migrated(t *testing.T) string { return stack.StartReader(t).Database.DSN }

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// windowsFile is saved as Notepad would.
func windowsFile(t *testing.T, content string) string {
	return file(t, "\ufeff"+strings.ReplaceAll(strings.TrimSuffix(content, "\n")+"\n", "\n", "\r\n"))
}

// get takes headers as pairs of name and value.
func get(t require.TestingT, trust *tls.Config, url string, headers ...string) (status int, body string) {
	request, err := http.NewRequest(http.MethodGet, url, http.NoBody)
	require.NoError(t, err)
	for ; len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}}).Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

// awaitBody waits for a 200 that holds some text.
func awaitBody(t *testing.T, url, text string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		status, body := get(t, nil, url)
		assert.Equal(t, http.StatusOK, status)
		assert.Contains(t, body, text)
	}, patience, 100*time.Millisecond)
}
