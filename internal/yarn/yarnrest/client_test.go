package yarnrest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
)

func serve(t *testing.T, config Config, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	config.URL = server.URL + config.URL
	client, err := New(config)
	require.NoError(t, err)
	return client
}

func answering(t *testing.T, status int, body string) *Client {
	t.Helper()
	return serve(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

func TestBadConfigurations(t *testing.T) {
	for _, config := range []Config{
		{}, {URL: "ftp://localhost"}, {URL: "http://etl:secret@localhost"}, {URL: "localhost:8088?a=b"},
		{URL: "localhost:port"}, {URL: "localhost:8088", RequestsPerSecond: -1},
	} {
		_, err := New(config)
		require.Error(t, err, config.URL)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestRequest(t *testing.T) {
	client := serve(t, Config{URL: "/gateway/", User: "a&b"}, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/gateway/ws/v1/cluster/apps?deSelects=resourceRequests&states=ACCEPTED&user.name=a%26b", r.RequestURI)
		assert.Equal(t, "application/json", r.Header.Get("Accept"))
		_, _ = io.WriteString(w, "{}")
	})
	_, err := client.Apps(t.Context(), "ACCEPTED")
	require.NoError(t, err)
}

func TestShapesOfAList(t *testing.T) {
	for _, body := range []string{`{}`, `{"apps":null}`, `{"apps":{}}`, `{"apps":""}`, `{"apps":{"app":[]}}`, `{"apps":{"app":null}}`} {
		apps, err := answering(t, http.StatusOK, body).Apps(t.Context())
		require.NoError(t, err, body)
		assert.Empty(t, apps, body)
	}
	for _, body := range []string{
		`{"apps":{"app":[{"name":"2026","startedTime":1772532005000,"finishedTime":0,"memorySeconds":-1}]}}`,
		`{"apps":{"app":{"name":2026,"startedTime":"1772532005000","finishedTime":null,"memorySeconds":"NaN"}}}`,
		`{"app": [ {"name":"2026","startedTime":1.772532005E12,"diagnostics":{},"applicationTags":null} ]}`,
	} {
		apps, err := answering(t, http.StatusOK, body).Apps(t.Context())
		require.NoError(t, err, body)
		require.Len(t, apps, 1, body)
		assert.EqualValues(t, "2026", apps[0].Name)
		assert.Equal(t, time.Date(2026, 3, 3, 10, 0, 5, 0, time.UTC), apps[0].StartedTime.Time())
		assert.Zero(t, apps[0].FinishedTime.Time())
		assert.Nil(t, apps[0].MemorySeconds.Uint64())
		assert.Nil(t, apps[0].Tags)
	}
}

func TestAttemptIsReadFromXMLWithControlCharacters(t *testing.T) {
	report, err := answering(t, http.StatusOK, `<?xml version="1.0" encoding="UTF-8" standalone="yes"?><appAttempt>`+
		"<diagnosticsInfo>\x1b[31m&lt;a&gt;&#x1b;&#27;&#xa;b</diagnosticsInfo><appAttemptState>FAILED</appAttemptState>"+
		"<finishedTime>1772532005000</finishedTime></appAttempt>").Attempt(t.Context(), events.AttemptID{})
	require.NoError(t, err)
	assert.EqualValues(t, "[31m<a>\nb", report.Diagnostics)
	assert.EqualValues(t, "FAILED", report.State)
	assert.EqualValues(t, 1772532005000, report.FinishedTime.Time().UnixMilli())
}

func TestErrorsNameTheCause(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{http.StatusNotFound, "", "/ws/v1/cluster/info: not found"},
		{http.StatusUnauthorized, "", "access denied (HTTP 401)"},
		{http.StatusTemporaryRedirect, "", "redirected (HTTP 307)"},
		{http.StatusInternalServerError, "{}", "HTTP 500"},
		{http.StatusOK, "This is standby RM.", `not a JSON object: "This is standby RM."`},
		{http.StatusOK, "{}", "does not answer like a ResourceManager"},
		{http.StatusOK, strings.Repeat(" ", 5<<20), "longer than 4 MiB"},
	} {
		_, err := answering(t, c.status, c.body).Cluster(t.Context())
		assert.ErrorContains(t, err, c.want)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	var requests atomic.Int32
	client := serve(t, Config{HTTP: &http.Client{}}, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/active", http.StatusTemporaryRedirect)
	})
	_, err := client.Apps(t.Context())
	require.ErrorIs(t, err, ErrRedirected)
	assert.EqualValues(t, 1, requests.Load())
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestRateLimitAndTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hang := false
		client, err := New(Config{URL: "localhost", RequestsPerSecond: 2, HTTP: &http.Client{
			Transport: transport(func(r *http.Request) (*http.Response, error) {
				if hang {
					<-r.Context().Done()
					return nil, r.Context().Err()
				}
				return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
			}),
		}})
		require.NoError(t, err)
		began := time.Now()
		for range 10 {
			_, err = client.NodeID(t.Context())
			require.ErrorIs(t, err, ErrNotFound)
		}
		assert.Equal(t, 4*time.Second, time.Since(began), "two at once, then two a second")

		hang = true
		_, err = client.NodeID(t.Context())
		assert.ErrorContains(t, err, "deadline exceeded")
	})
}
