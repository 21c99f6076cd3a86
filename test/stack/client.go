package stack

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/history"
)

// Client asks a query service. Paths are relative to /api/v1.
type Client struct{ URL string }

// Fetch returns the status and body of an answer.
func (c Client) Fetch(t require.TestingT, path string) (status int, body string) {
	response, err := http.Get(c.URL + "/api/v1" + path)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

// Get returns the record at a path.
func Get[T any](t require.TestingT, c Client, path string) T {
	status, body := c.Fetch(t, path)
	require.Equal(t, http.StatusOK, status, "%s: %s", path, body)
	var record T
	require.NoError(t, json.Unmarshal([]byte(body), &record))
	return record
}

// All returns the items of all pages of a list.
func All[T any](t require.TestingT, c Client, path string) []T {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	page := Get[history.Page[T]](t, c, path)
	items := page.Items
	for page.Next != nil {
		page = Get[history.Page[T]](t, c, path+separator+"cursor="+url.QueryEscape(*page.Next))
		items = append(items, page.Items...)
	}
	return items
}

func logTo(t testing.TB) *slog.Logger {
	return slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
}
