package webhook

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
)

func load(t *testing.T, text string) error {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/key", []byte("whsec_c2VjcmV0c2VjcmV0\r\n"), 0o600))
	require.NoError(t, os.WriteFile(dir+"/hooks.yaml", []byte(text), 0o600))
	return new(Hooks).UnmarshalText([]byte(dir + "/hooks.yaml"))
}

func TestABadFileSaysWhatIsWrongAndShowsNoAddress(t *testing.T) {
	const good = "- name: a\n  url: https://chat.example/T0PS3CRET\n"
	for text, problem := range map[string]string{
		good:                                       "needs a secret_file",
		good + "  secret_file: hooks.yaml":         "must hold",
		good + "  secret_file: none":               "no such file",
		good + "  form: slack":                     "cloudevent or chat",
		good + "  queue: [etl]":                    "full paths",
		good + "  result: [FAILED]":                "result must list some of succeeded",
		good + "  result: failed":                  "a list such as",
		good + "  users: [bo]":                     "field users is not one that a webhook has",
		good + "  form: chat\n" + good:             "webhook 2: an earlier one has the same name",
		"- name: a\n  url: chat.example/T0PS3CRET": "needs a url",
		"T0PS3CRET":                                "a list of webhooks",
	} {
		err := load(t, text)
		require.ErrorContains(t, err, problem, text)
		assert.NotContains(t, err.Error(), "T0PS3", text)
	}
	err := load(t, "\uFEFF"+strings.ReplaceAll(good+"  secret_file: key\n", "\n", "\r\n"))
	assert.NoError(t, err)
}

func TestFilters(t *testing.T) {
	hook := Hook{Result: []string{"failed"}, Queue: []string{"root.prod"}, Blame: []string{"platform", "application"}}
	for outcome, wanted := range map[events.Explained]bool{
		{Result: "failed", Blame: "platform", Queue: "root.prod"}:                                                               true,
		{Result: "failed", Blame: "platform", Queue: "root.prod.etl"}:                                                           true,
		{Result: "failed", Blame: "platform", Queue: "root.production"}:                                                         false,
		{Result: "failed", Blame: "platform", Queue: "root.test.prod"}:                                                          false,
		{Result: "failed", Blame: "unknown", Queue: "root.prod"}:                                                                false,
		{Result: "failed", Blame: "platform", Queue: "root.prod", Historical: true}:                                             false,
		{Result: "succeeded", Verdict: "app_failed", Blame: "application", Queue: "prod"}:                                       true,
		{Result: "succeeded", Blame: "none", Queue: "prod", Supersedes: "x", EarlierResult: "failed", EarlierBlame: "platform"}: true,
	} {
		assert.Equal(t, wanted, hook.Wants(outcome), "%+v", outcome)
	}
}

func TestUsersTextStaysTextInAChat(t *testing.T) {
	hook := Hook{UI: "https://trail.example/"}
	text := hook.chatText("application_1_0001", events.Explained{
		Cluster: "prod", User: "bo", Queue: "root.etl", Result: "failed", Name: "<!channel> @all\nx", Summary: "See [here](https://evil.example).",
	})
	assert.Equal(t, "&lt;!channel&gt; @\u200ball x (bo, root.etl, prod): failed\nSee [here]\u200b(https://evil.example).\n"+
		"https://trail.example/apps/application_1_0001?cluster=prod", text)
}

func TestOnlyASuccessIsADelivery(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Location", "/200")
		w.WriteHeader(status)
	}))
	post := func(path string) error {
		return (&Hook{URL: secret.New(server.URL + path), Form: formChat}).Post(t.Context(), event.New(), events.Explained{})
	}
	assert.NoError(t, post("/204"))
	assert.ErrorContains(t, post("/302"), "status 302")
	assert.ErrorIs(t, post("/413"), ErrRefused)
	assert.NotErrorIs(t, post("/401"), ErrRefused)
	server.Close()
	assert.NotContains(t, post("/T0PS3CRET").Error(), "T0PS3CRET")
}
