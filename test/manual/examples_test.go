// Package manual checks the docs: it runs their examples and follows their links.
package manual

import (
	"fmt"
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

const root = "../.."

func TestMain(m *testing.M) { rig.Main(m) }

func read(t *testing.T, page string) string {
	text, err := os.ReadFile(filepath.Join(root, page))
	require.NoError(t, err)
	return string(text)
}

// reader is somebody who types what a page says, in a home of their own.
type reader struct {
	t       *testing.T
	home    string
	env     []string
	exports string
	serving *rig.Process
}

func newReader(t *testing.T, address string) *reader {
	rig.ClickHouse(t) // skips the test where the library cannot be had
	rig.Need(t, "curl")
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	settings, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOENV").Output()
	require.NoError(t, err)
	values, home := strings.Split(string(settings), "\n"), t.TempDir()
	// In place of a cluster's client, this prints what a real one once did.
	require.NoError(t, os.WriteFile(home+"/yarn", []byte("#!/bin/sh\nexec cat examples/frameworks/aggregated/yarn-logs.txt\n"), 0o700))
	return &reader{t: t, home: home, env: append(os.Environ(), "HOME="+home, "XDG_CACHE_HOME="+cache, "PATH="+home+":"+os.Getenv("PATH"),
		"GOCACHE="+values[0], "GOMODCACHE="+values[1], "GOENV="+values[2], "YARNTRAIL_LISTEN="+address, "YARNTRAIL_SERVER=http://"+address)}
}

var block = regexp.MustCompile("(?s)```console\n(.*?)```|as `~/([^`]+)`:\n\n```\\w+\n(.*?)```")

// follow runs each command of a page's console blocks, and saves each file that it is told to. It returns the number of commands.
func follow(t *testing.T, page string) (commands int) {
	rig.Slow(t)
	address := fmt.Sprint("127.0.0.1:", rig.FreePort(t))
	r := newReader(t, address)
	text := strings.NewReplacer("127.0.0.1:8190", address, "/var/log/hadoop-yarn", "examples/logs").Replace(read(t, page))
	for _, found := range block.FindAllStringSubmatch(text, -1) {
		if name := found[2]; name != "" {
			require.NoError(t, os.WriteFile(filepath.Join(r.home, name), []byte(found[3]), 0o600))
		}
		for _, step := range strings.Split("\n"+found[1], "\n$ ")[1:] {
			line, shown, _ := strings.Cut(step, "\n")
			r.enter(line, strings.TrimSpace(shown))
			commands++
		}
	}
	r.pressCtrlC()
	return commands
}

// enter wants a command to succeed and to print what is shown, in which … stands for any text.
func (r *reader) enter(line, shown string) {
	if strings.HasPrefix(line, "export ") {
		r.exports += line + "\n"
		return
	}
	serves := strings.Contains(shown, "ready: ")
	if serves {
		r.pressCtrlC()
		line = "exec " + line
	}
	command := exec.Command(rig.Need(r.t, "bash"), "-o", "pipefail", "-c", r.exports+line)
	command.Dir, command.Env = root, r.env
	var printed string
	if serves {
		r.serving = rig.Start(r.t, command)
		r.serving.WaitFor(r.t, "^ready: ")
		printed = r.serving.Output()
	} else {
		output, err := command.CombinedOutput()
		require.NoError(r.t, err, "%s\n%s", line, output)
		printed = string(output)
	}
	pattern := strings.NewReplacer("…\n", ".*", "…", ".*").Replace(regexp.QuoteMeta(shown))
	assert.Regexp(r.t, "(?s)^"+pattern, printed, line)
}

func (r *reader) pressCtrlC() {
	if r.serving != nil {
		r.serving.Signal(r.t, os.Interrupt)
		require.Zero(r.t, r.serving.Wait(r.t))
	}
}

func TestTheTutorial(t *testing.T) { assert.Greater(t, follow(t, "docs/tutorial.md"), 10) }

func TestTheREADMEsAnswer(t *testing.T) { assert.Equal(t, 1, follow(t, "README.md")) }
