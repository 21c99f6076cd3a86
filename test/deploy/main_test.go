// Package deploy tests what an operator installs: manifests, units, archives, alerts and the dashboard.
package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

const (
	root  = "../.."
	token = "a-token-of-sixteen-characters"
)

func TestMain(m *testing.M) { rig.Main(m) }

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// run returns the standard output of a command that must succeed.
func run(t *testing.T, dir string, words ...string) string {
	t.Helper()
	command := exec.Command(words[0], words[1:]...)
	var notices strings.Builder
	command.Dir, command.Stderr = dir, &notices
	output, err := command.Output()
	require.NoError(t, err, "%s\n%s%s", words, output, &notices)
	return string(output)
}

func sampleLogs(t *testing.T) string {
	path, err := filepath.Abs(root + "/examples/logs")
	require.NoError(t, err)
	return path
}

// launch is a command as a manifest, a unit or the compose file starts it.
type launch struct {
	words []string
	env   map[string]string
}

// under moves the command's absolute paths into a folder.
func (l launch) under(dir string) launch {
	path := regexp.MustCompile(`(^|=)/`)
	moved := launch{env: map[string]string{}}
	for _, word := range l.words {
		moved.words = append(moved.words, path.ReplaceAllString(word, "${1}"+dir+"/"))
	}
	for name, value := range l.env {
		moved.env[name] = path.ReplaceAllString(value, "${1}"+dir+"/")
	}
	return moved
}

func (l launch) command(binary string, extra ...string) *exec.Cmd {
	command := exec.Command(binary, append(l.words[1:], extra...)...)
	command.Env = []string{}
	for name, value := range l.env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command
}

// check has the real binary read the configuration, which contacts nothing.
func (l launch) check(t *testing.T, dir string) {
	t.Helper()
	output, err := l.under(dir).command(rig.Binary(t, l.words[0]), "--check").CombinedOutput()
	require.NoError(t, err, "%s: %s", l.words, output)
	assert.Contains(t, string(output), "the configuration is valid")
}

// assertVariablesExist catches a misspelt variable, which a command would ignore. Those in comments count.
func assertVariablesExist(t *testing.T, text string) {
	t.Helper()
	variable := regexp.MustCompile(`YARNTRAIL_[A-Z0-9_]+`)
	var known []string
	for _, words := range [][]string{{"publisher", "rm"}, {"collector", "run"}, {"query"}} {
		words[0] = rig.Binary(t, words[0])
		known = append(known, variable.FindAllString(run(t, ".", append(words, "--help")...), -1)...)
	}
	used := variable.FindAllString(text, -1)
	require.NotEmpty(t, used)
	assert.Subset(t, known, used)
}
