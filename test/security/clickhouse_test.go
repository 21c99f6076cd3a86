package security

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

// terminateTLS stands in for tcp_port_secure, because the embedded ClickHouse starts only its plain listeners.
func terminateTLS(t *testing.T, server *identity, target string) (address string) {
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{server.pair}})
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_, _ = to.Close(), from.Close()
	}
	go func() {
		for {
			outer, err := listener.Accept()
			if err != nil {
				return
			}
			if inner, err := net.Dial("tcp", target); err == nil {
				go relay(inner, outer)
				go relay(outer, inner)
			}
		}
	}()
	return listener.Addr().String()
}

func TestClickHouse(t *testing.T) {
	rig.Slow(t)
	const password = "p@ss/" + secretMark + "#?"
	user := func(name, grants string) string {
		return fmt.Sprintf(`<%s><password>%[2]s</password><networks><ip>127.0.0.1</ip></networks><profile>%[1]s</profile><quota>default</quota>`+
			`<grants><query>GRANT %[3]s</query></grants></%[1]s>`, name, password, grants)
	}
	server := rig.StartClickHouse(t, "<profiles><writer/><reader><readonly>2</readonly></reader></profiles>",
		"<users>"+user("reader", "SELECT ON yarntrail.*")+user("writer", "ALL ON yarntrail.*, TABLE ENGINE ON *")+"</users>")
	plain, err := url.Parse(server.DSN(""))
	require.NoError(t, err)
	authority := newAuthority(t)
	secure := terminateTLS(t, authority.issue(t), plain.Host)
	passwordFile := windowsFile(t, password)
	as := func(user string, words ...string) []string {
		return append(words, "--clickhouse", "clickhouse://"+user+"@"+secure, "--clickhouse-ca", authority.cert, "--clickhouse-password-file", passwordFile)
	}

	reader := serving(t, as("reader", "query")...)
	t.Run("query waits for the schema", func(t *testing.T) {
		for path, want := range map[string]int{"/healthz": 200, "/readyz": 503, "/api/v1/apps": 503} {
			status, _ := get(t, nil, reader+path)
			assert.Equal(t, want, status, path)
		}
	})

	serving(t, as("writer", "yarntrail", "up", "--data", t.TempDir(), "--timezone", "UTC", sampleLogs)...)
	awaitBody(t, reader+"/readyz", "")

	t.Run("SELECT is enough for every route", func(t *testing.T) {
		_, containers := get(t, nil, reader+"/api/v1/containers")
		ids := strings.NewReplacer(
			"apps/{id}", "apps/"+regexp.MustCompile(`application_\w+`).FindString(containers),
			"containers/{id}", "containers/"+regexp.MustCompile(`container_\w+`).FindString(containers))
		_, text := get(t, nil, reader+"/api/v1/openapi.json")
		var description struct{ Paths map[string]any }
		require.NoError(t, json.Unmarshal([]byte(text), &description))
		require.Contains(t, description.Paths, "/api/v1/apps/{id}")
		for path := range description.Paths {
			status, body := get(t, nil, reader+ids.Replace(path))
			assert.Equal(t, http.StatusOK, status, "%s: %s", path, body)
		}
	})

	t.Run("what to fix", func(t *testing.T) {
		query := func(flags ...string) []string { return append([]string{"query", "--listen", "127.0.0.1:0"}, flags...) }
		fails(t, "check the user, the password", append([]string{"YARNTRAIL_CLICKHOUSE_PASSWORD=wrong-" + secretMark},
			query("--clickhouse", "clickhouse://reader@"+plain.Host)...)...)
		fails(t, "check the user, the password", query("--clickhouse", "clickhouse://reader:wrong-"+secretMark+"@"+plain.Host)...)
		fails(t, "percent-encode", query("--clickhouse", "clickhouse://reader:/"+secretMark+"@"+plain.Host)...)
		fails(t, "as --clickhouse-ca", query("--clickhouse", "clickhouse://reader@"+secure, "--clickhouse-ca", newAuthority(t).cert)...)
		fails(t, "--clickhouse-tls", "collector", "rebuild", "--clickhouse", "clickhouse://writer@"+secure)
		fails(t, "rant", as("reader", "collector", "rebuild")...)
	})

	t.Run("upkeep", func(t *testing.T) {
		_, before := get(t, nil, reader+"/api/v1/apps")
		require.Contains(t, before, "application_")
		succeeds(t, as("writer", "collector", "rebuild")...)
		fails(t, "pass --yes", append([]string{"YARNTRAIL_YES=true"}, as("writer", "collector", "delete-cluster", "default")...)...)
		fails(t, `no cluster "other"`, as("writer", "collector", "delete-cluster", "other", "--yes")...)
		_, after := get(t, nil, reader+"/api/v1/apps")
		assert.Equal(t, before, after)

		succeeds(t, as("writer", "collector", "delete-cluster", "default", "--yes")...)
		awaitBody(t, reader+"/api/v1/apps", `"items":[]`)
	})

	t.Run("query starts while ClickHouse is down", func(t *testing.T) {
		server.Kill()
		late := serving(t, "query", "--clickhouse", server.DSN("yarntrail"))
		for _, path := range []string{"/readyz", "/api/v1/apps"} {
			status, body := get(t, nil, late+path)
			assert.Equal(t, http.StatusServiceUnavailable, status)
			assert.NotContains(t, body, plain.Host)
		}
		server.Restart()
		awaitBody(t, late+"/api/v1/apps", "items")
	})
}
