package security

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

const (
	token      = "first-" + secretMark + "-0123456789"
	otherToken = "other-" + secretMark + "-0123456789=="
)

func TestTokensOverTLS(t *testing.T) {
	rig.Slow(t)
	authority := newAuthority(t)
	server := authority.issue(t)
	url := serving(t, "query", "--clickhouse", migrated(t), "--log-level", "debug", "--tls-cert", server.cert, "--tls-key", server.key,
		"--token-file", windowsFile(t, token+"\n\n# dashboards\n  "+otherToken+" # since May"))
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }

	for authorization, want := range map[string]int{
		"Bearer " + token: 200, "bearer " + otherToken: 200, basic("anyone:" + token): 200,
		"": 401, "Bearer": 401, "Bearer " + token[1:]: 401, "Bearer " + token + "0": 401, "Bearer # dashboards": 401,
		basic(token + ":"): 401, "Basic !": 401, "Negotiate AAAA": 401,
	} {
		for _, path := range []string{"/api/v1/apps", "/api/v1/openapi.json", "/metrics"} {
			status, _ := get(t, authority.trust(), url+path, "Authorization", authorization)
			assert.Equal(t, want, status, "%s with %q", path, authorization)
		}
	}
	for path, want := range map[string]int{"/healthz": 200, "/readyz": 200, "/": 401, "/healthz/../api/v1/apps": 401} {
		status, _ := get(t, authority.trust(), url+path)
		assert.Equal(t, want, status, path)
	}
	tokens := windowsFile(t, "# people\n"+token+" # ana\n"+otherToken)
	assert.Zero(t, launch(t, "yarntrail", "apps", "--server", url, "--ca", authority.cert, "--token-file", tokens).Wait(t), "the server's file serves a client")
	_, metrics := get(t, authority.trust(), url+"/metrics", "Authorization", "Bearer "+token)
	assert.Contains(t, metrics, `route="/api/v1/apps"`)
}

func TestOnlyLocalNamesWithoutAuthentication(t *testing.T) {
	rig.Slow(t)
	dsn := migrated(t)
	for _, command := range [][]string{{"query"}, {"yarntrail", "up", "--data", t.TempDir()}} {
		url := serving(t, append(command, "--clickhouse", dsn)...) + "/api/v1/apps"
		for host, want := range map[string]int{
			"localhost": 200, "LocalHost:8190": 200, "127.0.0.1:1": 200, "[::1]:8190": 200,
			"site.example": 403, "localhost.site.example:8190": 403, "127.0.0.1.site.example": 403,
		} {
			status, _ := get(t, nil, url, "Host", host)
			assert.Equal(t, want, status, "%s as %s", command[0], host)
		}
	}
}

func TestUpTakesATokenFromTheEnvironment(t *testing.T) {
	rig.Slow(t)
	url := serving(t, "YARNTRAIL_TOKEN="+token, "yarntrail", "up", "--data", t.TempDir(), "--clickhouse", rig.ClickHouse(t).DSN) + "/api/v1/apps"
	status, _ := get(t, nil, url)
	assert.Equal(t, http.StatusUnauthorized, status)
	status, _ = get(t, nil, url, "Authorization", "Bearer "+token, "Host", "history.example")
	assert.Equal(t, http.StatusOK, status)
}

func TestQueryRefusesANewerSchema(t *testing.T) {
	rig.Slow(t)
	reader := stack.StartReader(t)
	require.NoError(t, reader.SQL.Exec(t.Context(), "INSERT INTO schema_migrations (version) VALUES (9999)"))
	fails(t, "newer than this program", "query", "--listen", "127.0.0.1:0", "--clickhouse", reader.Database.DSN)
}

func TestHelpShowsNoSecret(t *testing.T) {
	rig.Slow(t)
	secrets := []string{
		"YARNTRAIL_CLICKHOUSE=clickhouse://user:" + secretMark + "@127.0.0.1:1", "YARNTRAIL_TOKEN=" + token,
		"YARNTRAIL_CLICKHOUSE_PASSWORD=" + secretMark, "YARNTRAIL_KAFKA_PASSWORD=" + secretMark,
	}
	for _, command := range []string{"query", "collector", "collector run", "publisher nm", "publisher import", "yarntrail up"} {
		assert.Contains(t, succeeds(t, append(secrets, strings.Fields(command+" --help")...)...), "-password-file")
	}
}

func TestRedactionAndHealthOfTheServices(t *testing.T) {
	rig.Slow(t)
	topic, dsn := rig.Kafka(t), rig.ClickHouse(t).DSN
	bus := []string{"--kafka", topic.Brokers[0], "--topic", topic.Name}
	watched := append([]string{"--metrics-listen", "127.0.0.1:0", "--log-format", "json"}, bus...)
	awaitReady := func(process *rig.Process) {
		var line struct{ URL string }
		require.NoError(t, json.Unmarshal([]byte(process.WaitFor(t, `^.*serving metrics.*$`)[0]), &line))
		awaitBody(t, line.URL+"/readyz", "")
		awaitBody(t, line.URL+"/metrics", "yarntrail_")
	}
	collector := launch(t, append([]string{"collector", "--clickhouse", dsn, "--group", topic.Name, "--retention", "36500d"}, watched...)...)
	awaitReady(collector)

	const rm = "2025-03-01 10:00:00,000 INFO org.apache.hadoop.yarn.server.resourcemanager."
	log := file(t, rm+"RMAppManager$ApplicationSummary: appId=application_1740000000000_0001,name=load password\\="+secretMark+
		" ticket-1234 end,user=alice,queue=default,state=FINISHED,trackingUrl=N/A,appMasterHost=N/A,"+
		"submitTime=1740823000000,startTime=1740823000000,finishTime=1740823200000,finalStatus=SUCCEEDED\n"+
		rm+"ResourceManager: Transitioning to standby state\n")
	origin := []string{"--timezone", "UTC", "--redact", `ticket-\d{2,6}`, "--redact", "unused"}
	succeeds(t, append(append([]string{"publisher", "import", "--cluster", "imported", log}, origin...), bus...)...)
	follower := launch(t, append(append([]string{"publisher", "rm", "--cluster", "followed", "--log", log, "--state", t.TempDir(), "--rest", "none"}, origin...), watched...)...)
	awaitReady(follower)

	api := serving(t, "query", "--clickhouse", dsn)
	for _, cluster := range []string{"imported", "followed"} {
		url := api + "/api/v1/apps/application_1740000000000_0001/events?cluster=" + cluster
		awaitBody(t, url, "load password=")
		_, body := get(t, nil, url)
		assert.NotRegexp(t, secretMark+"|ticket-1234", body)
	}
	for _, process := range []*rig.Process{follower, collector} {
		process.Signal(t, syscall.SIGTERM)
		assert.Zero(t, process.Wait(t))
	}
}
