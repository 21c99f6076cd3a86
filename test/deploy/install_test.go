package deploy

import (
	"debug/elf"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

// install builds from a fresh repository of the working tree, with no tag, and then deletes that.
func install(t *testing.T) (unpacked, installed, commit string) {
	clone, elsewhere := t.TempDir(), t.TempDir()
	for name := range strings.SplitSeq(run(t, root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00") {
		if info, err := os.Stat(filepath.Join(root, name)); err == nil && info.Mode().IsRegular() {
			require.NoError(t, os.Chmod(write(t, filepath.Join(clone, name), read(t, root, name)), info.Mode()))
		}
	}
	run(t, clone, "sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm test")
	commit = run(t, clone, "git", "rev-parse", "HEAD")[:12]

	arches := strings.Fields(os.Getenv("ARCHES"))
	if len(arches) == 0 {
		arches = []string{runtime.GOARCH}
	}
	run(t, clone, rig.Need(t, "make"), "dist", "VERSION=", "ARCHES="+strings.Join(arches, " "))
	assert.Equal(t, len(arches), strings.Count(run(t, clone+"/dist", "sha256sum", "--check", "SHA256SUMS"), ": OK"))
	for _, arch := range arches {
		require.NoError(t, os.Mkdir(elsewhere+"/"+arch, 0o700))
		run(t, clone, "sh", "-c", fmt.Sprintf("tar -xzf dist/yarntrail-*-%s-linux-%s.tar.gz --strip-components=1 -C '%s/%[2]s'", commit, arch, elsewhere))
		for _, name := range []string{"publisher", "collector", "query"} {
			assertStatic(t, filepath.Join(elsewhere, arch, "bin", name), arch)
		}
	}
	installFromGit(t, clone, commit, elsewhere)
	require.NoError(t, os.RemoveAll(clone))
	return filepath.Join(elsewhere, runtime.GOARCH, "bin"), elsewhere + "/gobin", commit
}

// installFromGit has git take a local repository for the module's own, and keeps that version out of the user's module cache.
func installFromGit(t *testing.T, repository, commit, dir string) {
	const module = "github.com/yarntrail/yarntrail"
	settings := strings.Fields(run(t, dir, "go", "env", "GOMODCACHE", "GOPROXY"))
	run(t, dir, "env", "GOBIN="+dir+"/gobin", "GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+settings[0]+"/cache/download,"+settings[1],
		"GONOPROXY="+module, "GOSUMDB=off", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
		"go", "install", "-modcacherw", module+"/cmd/...@"+commit)
}

func assertStatic(t *testing.T, path, arch string) {
	binary, err := elf.Open(path)
	require.NoError(t, err)
	defer binary.Close()
	assert.Equal(t, map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[arch], binary.Machine)
	assert.Nil(t, binary.Section(".interp"), "%s needs a dynamic loader", path)
}

func TestInstalledBinariesKeepAHistory(t *testing.T) {
	if rig.Slow(t); runtime.GOOS != "linux" {
		rig.SkipLoudly(t, "the release that it runs is for Linux")
	}
	t.Parallel()
	unpacked, installed, commit := install(t)
	for origin, bin := range map[string]string{"archive": unpacked, "go install": installed} {
		t.Run(origin, func(t *testing.T) {
			t.Parallel()
			for _, name := range []string{"publisher", "collector", "query", "yarntrail"} {
				assert.Regexp(t, "^"+name+` v0\.0\.0-\d+-`+commit+"\n$", run(t, bin, "./"+name, "--version"))
			}
			up := exec.Command(bin+"/yarntrail", "up", "--data", t.TempDir(), "--listen", "127.0.0.1:0", "--timezone", "UTC", sampleLogs(t))
			up.Dir = bin
			process := rig.Start(t, up)
			assert.Contains(t, get(t, process.WaitFor(t, `^ready: (\S+)`)[1]+"/api/v1/apps"), `"state":"FINISHED"`)
			process.Signal(t, os.Interrupt)
			assert.Zero(t, process.Wait(t))

			failed := filepath.Join(sampleLogs(t), "../frameworks/aggregated/yarn-logs.txt")
			assert.Contains(t, run(t, bin, "./yarntrail", "why", "--logs", failed), "The PySpark driver failed: KeyError: 'region'")

			s := startSite(t, bin)
			if bin == unpacked {
				t.Run("dashboard", s.testDashboard)
				t.Run("alerts", s.testAlerts)
			}
		})
	}
}

// site is the four units, on an empty Kafka and ClickHouse.
type site struct {
	clickhouse *rig.ReleaseServer
	topic      rig.Topic
	processes  map[string]*rig.Process
	metrics    map[string]string
}

func startSite(t *testing.T, bin string) *site {
	s := &site{clickhouse: rig.StartRelease(t), topic: rig.Kafka(t), processes: map[string]*rig.Process{}, metrics: map[string]string{}}
	rig.CreateUsers(t, s.clickhouse, "users.sql")
	native, err := url.Parse(s.clickhouse.DSN(""))
	require.NoError(t, err)

	dir, api := host(t), closedPort(t)
	example := unit(t, "query", nil).env
	local := strings.NewReplacer("clickhouse.example.com:9000", native.Host)
	changes := map[string]string{
		"COLLECTOR_CLICKHOUSE": local.Replace(example["COLLECTOR_CLICKHOUSE"]), "QUERY_CLICKHOUSE": local.Replace(example["QUERY_CLICKHOUSE"]),
		"YARNTRAIL_KAFKA": s.topic.Brokers[0], "YARNTRAIL_TOPIC": s.topic.Name, "YARNTRAIL_LISTEN": api, "RM_REST": "none", "NM_REST": "none",
		"YARNTRAIL_TIMEZONE": "UTC", "YARNTRAIL_HEARTBEAT": "1s",
		"YARNTRAIL_WEBHOOKS": "/etc/yarntrail/collector/webhooks.yaml",
	}
	write(t, dir+changes["YARNTRAIL_WEBHOOKS"], "- {name: ops, form: chat, user: [nobody], url: http://"+closedPort(t)+"}")
	require.Contains(t, changes["COLLECTOR_CLICKHOUSE"], native.Host)
	require.Contains(t, changes["QUERY_CLICKHOUSE"], native.Host)
	for _, name := range unitNames {
		l := unit(t, name, changes).under(dir)
		s.processes[name] = rig.Start(t, l.command(filepath.Join(bin, l.words[0]), "--metrics-listen=127.0.0.1:0"))
		address := s.processes[name].WaitFor(t, `serving metrics and health" url=(\S+)`)[1]
		s.metrics[name] = address + "/metrics"
		await(t, address+"/readyz", "ok")
	}
	await(t, "http://"+api+"/api/v1/apps", `"state":"FINISHED"`, `"cluster":"prod"`)
	await(t, "http://"+api+"/api/v1/containers?limit=1000", `"seen_by":["rm","nm"]`)
	return s
}

func (s *site) sql(t require.TestingT, user, password string, parameters url.Values, statement string) string {
	request, err := http.NewRequest(http.MethodPost, s.clickhouse.HTTPURL()+"?"+parameters.Encode(), strings.NewReader(statement))
	require.NoError(t, err)
	request.SetBasicAuth(user, password)
	return fetch(t, request)
}

func fetch(t require.TestingT, request *http.Request) string {
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s", body)
	return string(body)
}

func get(t require.TestingT, address string) string {
	request, err := http.NewRequest(http.MethodGet, address, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	return fetch(t, request)
}

// await returns the first answer that has all the parts.
func await(t *testing.T, address string, parts ...string) (body string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		body = get(t, address)
		for _, part := range parts {
			assert.Contains(t, body, part)
		}
	}, time.Minute, 250*time.Millisecond)
	return body
}
