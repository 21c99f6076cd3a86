package timeline_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

const logSettings = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.SimpleLayout
`

// server is YARN's Timeline Server, version 1, on LevelDB.
type server struct {
	*rig.Process

	b                   *testing.B
	dir, url, classpath string
}

func startServer(b *testing.B) *server {
	rig.Need(b, "java")
	address := func() string { return fmt.Sprintf("127.0.0.1:%d", rig.FreePort(b)) }
	web := address()
	s := &server{b: b, dir: b.TempDir(), url: "http://" + web + "/ws/v1/timeline/", classpath: rig.Classpath(b,
		"org.apache.hadoop:hadoop-common:3.5.0", "org.apache.hadoop:hadoop-yarn-server-applicationhistoryservice:3.5.0",
		"com.fasterxml.jackson.core:jackson-core:2.18.6", // Maven would pick one that is too old for Hadoop's databind
	)}
	var site strings.Builder
	for key, value := range map[string]string{
		"enabled": "true", "hostname": "127.0.0.1", "bind-host": "127.0.0.1", "address": address(), "webapp.address": web,
		"store-class": "org.apache.hadoop.yarn.server.timeline.LeveldbTimelineStore", "leveldb-timeline-store.path": s.storeDir(),
		"ttl-enable": "false", // or a restart would discard the history, which is older than a week
	} {
		fmt.Fprintf(&site, "<property><name>yarn.timeline-service.%s</name><value>%s</value></property>\n", key, value)
	}
	host, err := os.Hostname()
	require.NoError(b, err)
	for name, text := range map[string]string{
		"yarn-site.xml":    "<configuration>\n" + site.String() + "</configuration>\n",
		"log4j.properties": logSettings,
		"hosts":            "127.0.0.1 localhost " + host + "\n",
	} {
		require.NoError(b, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
	}
	s.start()
	return s
}

func (s *server) storeDir() string { return filepath.Join(s.dir, "store") }

// start leaves the JVM's compiler, collector and heap at their defaults.
func (s *server) start() {
	command := exec.Command("java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-Djava.net.preferIPv4Stack=true",
		"-Djdk.net.hosts.file="+filepath.Join(s.dir, "hosts"), "-Djava.io.tmpdir="+s.dir, "-cp", s.dir+string(filepath.ListSeparator)+s.classpath,
		"org.apache.hadoop.yarn.server.applicationhistoryservice.ApplicationHistoryServer")
	command.Dir, command.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	s.Process = rig.Start(s.b, command)
	s.WaitFor(s.b, "Instantiating AHSWebApp")
}

// restart makes LevelDB turn its write-ahead log into a compressed table.
func (s *server) restart() {
	s.Signal(s.b, syscall.SIGTERM)
	s.Wait(s.b)
	s.start()
	time.Sleep(settle)
}

func (s *server) call(method, path string, body []byte, answer any) {
	request, err := http.NewRequestWithContext(s.b.Context(), method, s.url+path+"?user.name=yarn", bytes.NewReader(body))
	require.NoError(s.b, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.b, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s.b, err)
	require.Equal(s.b, http.StatusOK, response.StatusCode, "%.2000s", text)
	require.NoError(s.b, json.Unmarshal(text, answer))
}

func (s *server) post(batch []entity) {
	body, err := json.Marshal(map[string][]entity{"entities": batch})
	require.NoError(s.b, err)
	var answer struct{ Errors []any }
	s.call(http.MethodPost, "", body, &answer)
	require.Empty(s.b, answer.Errors)
}

func (s *server) requireWhole(container string) {
	var stored struct {
		Events                    []any
		OtherInfo, PrimaryFilters map[string]any
	}
	s.call(http.MethodGet, containerType+"/"+container, nil, &stored)
	require.Len(s.b, stored.Events, 2)
	require.Contains(s.b, stored.OtherInfo, "YARN_CONTAINER_ALLOCATED_MEMORY")
	require.Contains(s.b, stored.PrimaryFilters, "YARN_CONTAINER_PARENT")
}
