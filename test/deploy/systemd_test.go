package deploy

import (
	"maps"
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

const units = root + "/deploy/systemd"

var unitNames = []string{"collector", "query", "publisher-rm", "publisher-nm"}

// unit returns what systemd would start, once an operator has changed some of the environment file's values.
func unit(t *testing.T, name string, changes map[string]string) launch {
	text := read(t, units, "yarntrail-"+name+".service")
	l := launch{env: map[string]string{}}
	for _, match := range regexp.MustCompile(`(?m)^(?:Environment=)?([A-Z_]+)=(.*)$`).FindAllStringSubmatch(text+read(t, units, "yarntrail.env"), -1) {
		l.env[match[1]] = match[2]
	}
	maps.Copy(l.env, changes)
	for word := range strings.FieldsSeq(regexp.MustCompile(`(?m)^ExecStart=/usr/local/bin/(.*)$`).FindStringSubmatch(text)[1]) {
		l.words = append(l.words, os.Expand(word, func(name string) string {
			require.Contains(t, l.env, name)
			return l.env[name]
		}))
	}
	return l
}

// host returns a folder with the files that the manual has an operator create, and an RM's and an NM's log.
func host(t *testing.T) string {
	dir := t.TempDir()
	write(t, dir+"/etc/yarntrail/collector/clickhouse.password", "writer's secret\n")
	write(t, dir+"/etc/yarntrail/query/clickhouse.password", "reader's secret\n")
	write(t, dir+"/etc/yarntrail/query/tokens", token+"\n")
	copyLogs(t, dir+"/var/log/hadoop-yarn")
	return dir
}

func copyLogs(t *testing.T, dir string) {
	for _, name := range []string{"hadoop-yarn-resourcemanager-rm1.log", "hadoop-yarn-nodemanager-worker1.log"} {
		write(t, dir+"/"+name, read(t, sampleLogs(t), name))
	}
}

func TestUnitsConfigureTheBinaries(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	assertVariablesExist(t, read(t, units, "yarntrail.env"))
	dir := host(t)
	for _, name := range unitNames {
		unit(t, name, nil).check(t, dir)
	}
	assert.NoDirExists(t, dir+"/var/lib", "a check as root would leave a state folder that the service cannot write")
}

func TestACrashedServiceIsRestarted(t *testing.T) {
	t.Parallel()
	common := read(t, units, "yarntrail-.service.d/common.conf")
	assert.Contains(t, common, "\nRestart=on-failure\n")
	assert.NotContains(t, common, "RestartPreventExitStatus", "a panic exits with the status of a bad flag")
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	analyze, dir := rig.Need(t, "systemd-analyze"), t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(units)))
	for _, name := range unitNames {
		// verify wants the program to exist.
		bin := filepath.Dir(rig.Binary(t, unit(t, name, nil).words[0]))
		path := dir + "/yarntrail-" + name + ".service"
		write(t, path, strings.ReplaceAll(read(t, path), "/usr/local/bin", bin))

		output, err := exec.Command(analyze, "verify", path).CombinedOutput()
		assert.NoError(t, err, "%s", output)
		assert.NotContains(t, string(output), "yarntrail-", "an unknown setting is only a warning")
		// An exposure of at most 2.0, where a unit without hardening has over 9.
		run(t, dir, analyze, "security", "--offline=true", "--threshold=20", path)
	}
}
