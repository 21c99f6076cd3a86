// Package client asks a query service, and shows its answers to a person or a script.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/platform/terminal"
)

const (
	maxPage       = 1000
	maxReplyBytes = 256 << 20
)

// Client says whom to ask and how to show the answer.
type Client struct {
	// Server is the query service's URL, without /api/v1.
	Server string
	Token  secret.Value
	HTTP   *http.Client
	// Cluster is empty for all clusters.
	Cluster string

	Out io.Writer
	// Notices takes what is not part of the answer.
	Notices io.Writer
	JSON    bool
	Zone    *time.Location
}

func (c Client) get(ctx context.Context, path string, parameters url.Values, answer any) error {
	query := url.Values{}
	for name, values := range parameters {
		if values[0] != "" {
			query[name] = values
		}
	}
	if c.Cluster != "" {
		query.Set("cluster", c.Cluster)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(c.Server, "/")+"/api/v1"+path+"?"+query.Encode(), nil)
	if err != nil {
		return errors.New("--server is not a URL such as http://history1:8190")
	}
	if c.Token.IsSet() {
		request.Header.Set("Authorization", "Bearer "+c.Token.Reveal())
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return failure{error: fmt.Errorf("cannot ask the query service at %s; start it, or check --server and --ca: %w", request.URL.Host, errors.Unwrap(err))}
	}
	defer response.Body.Close()

	body := json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes))
	if response.StatusCode == http.StatusOK {
		if body.Decode(answer) != nil {
			return fmt.Errorf("%s does not answer like a query service; check --server", request.URL.Host)
		}
		return nil
	}
	var problem struct {
		Detail string `json:"detail"`
	}
	_ = body.Decode(&problem) // a proxy's error page has no detail
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		return errors.New("the query service wants a valid token: pass --token-file, or set YARNTRAIL_TOKEN")
	case problem.Detail == "":
		return failure{fmt.Errorf("%s answered with status %d; check --server", request.URL.Host, response.StatusCode), response.StatusCode}
	}
	return failure{errors.New(terminal.Harmless(strings.Replace(problem.Detail, "the cluster parameter", "--cluster", 1))), response.StatusCode}
}

// failure has the status of an answer, or 0 if none came.
type failure struct {
	error
	status int
}

func (f failure) Unwrap() error { return f.error }

// list returns at most limit items as they were sent, or all if limit is 0.
func (c Client) list(ctx context.Context, path string, filters url.Values, limit int) ([]json.RawMessage, error) {
	items := []json.RawMessage{}
	for {
		size := maxPage
		if limit > 0 {
			size = min(size, limit-len(items))
		}
		filters.Set("limit", strconv.Itoa(size))
		var page history.Page[json.RawMessage]
		if err := c.get(ctx, path, filters, &page); err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
		if page.Next == nil {
			return items, nil
		}
		if limit > 0 && len(items) >= limit {
			fmt.Fprintf(c.Notices, "there are more than these %d; raise --limit, or pass --limit 0 for all\n", limit)
			return items, nil
		}
		filters.Set("cursor", *page.Next)
	}
}
