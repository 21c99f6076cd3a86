// Package yarnrest reads the REST and JMX endpoints of a ResourceManager or NodeManager.
package yarnrest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// DefaultRequestsPerSecond is the rate limit where Config gives none.
const DefaultRequestsPerSecond = 20

var (
	// ErrNotFound means that the daemon has forgotten the entity, or never knew it.
	ErrNotFound = errors.New("not found")
	// ErrRedirected is how a standby ResourceManager answers.
	ErrRedirected = errors.New("redirected")
	// ErrDenied means that the daemon does not answer this caller.
	ErrDenied = errors.New("access denied")
)

// Config says which daemon to ask, and how.
type Config struct {
	// URL is the daemon's web address, such as http://localhost:8088. The scheme defaults to http.
	URL string
	// User is the name given under Hadoop's simple authentication.
	User string
	// HTTP defaults to a client that uses no proxy. Redirects are never followed.
	HTTP              *http.Client
	RequestsPerSecond float64
}

// Client asks one daemon. It is safe for concurrent use.
type Client struct {
	base    *url.URL
	user    string
	http    http.Client
	limiter *rate.Limiter
}

// New checks the configuration and sends no request.
func New(config Config) (*Client, error) {
	address := config.URL
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	base, err := url.Parse(address)
	// The address is not quoted, because a wrong one may hold a password.
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" ||
		base.User != nil || base.RawQuery != "" || base.Fragment != "" {
		return nil, errors.New("a daemon's web address must look like http://host:8088, with no user or query")
	}
	perSecond := cmp.Or(config.RequestsPerSecond, DefaultRequestsPerSecond)
	if perSecond < 0 || math.IsNaN(perSecond) {
		return nil, fmt.Errorf("requests per second must be positive, not %v", perSecond)
	}
	const maxBurst = 100
	c := &Client{
		base:    base,
		user:    config.User,
		http:    *cmp.Or(config.HTTP, &http.Client{Transport: newTransport(nil)}),
		limiter: rate.NewLimiter(rate.Limit(perSecond), int(min(math.Ceil(perSecond), maxBurst))),
	}
	// A standby RM redirects to the active one, which has a publisher of its own.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// allowance is what a reply may cost.
type allowance struct {
	timeout   time.Duration
	megabytes int64
}

var (
	oneEntity = allowance{timeout: 5 * time.Second, megabytes: 4}
	wholeList = allowance{timeout: time.Minute, megabytes: 128}
)

// get decodes the reply at a path, which may be wrapped in an object under the name root.
func get[T any](ctx context.Context, c *Client, path string, query url.Values, root string, limit allowance) (T, error) {
	var reply T
	address := c.base.JoinPath(path)
	body, err := c.fetch(ctx, *address, query, "application/json", limit)
	if err == nil {
		err = decode(body, root, &reply)
	}
	if err != nil {
		return reply, fmt.Errorf("get %s: %w", address, err)
	}
	return reply, nil
}

func getXML[T any](ctx context.Context, c *Client, path string) (T, error) {
	var reply T
	address := c.base.JoinPath(path)
	body, err := c.fetch(ctx, *address, nil, "application/xml", oneEntity)
	if err == nil {
		err = decodeXML(body, &reply)
	}
	if err != nil {
		return reply, fmt.Errorf("get %s: %w", address, err)
	}
	return reply, nil
}

func (c *Client) fetch(ctx context.Context, address url.URL, query url.Values, mediaType string, limit allowance) ([]byte, error) {
	if err := c.limiter.Wait(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit.timeout)
	defer cancel()
	address.RawQuery = query.Encode()
	if c.user != "" {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&user.name="+url.QueryEscape(c.user), "&")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", mediaType)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, withAdvice(cmp.Or(errors.Unwrap(err), err)) // the wrapper only repeats the address
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, limit.megabytes<<20+1))
	if int64(len(body)) > limit.megabytes<<20 {
		err = fmt.Errorf("the reply is longer than %d MiB", limit.megabytes)
	}
	return body, cmp.Or(statusError(response), err)
}

func statusError(response *http.Response) error {
	status := response.StatusCode
	switch {
	case status == http.StatusOK:
		return nil
	case status == http.StatusNotFound:
		return ErrNotFound
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("%w (HTTP %d): %s", ErrDenied, status, denialAdvice(response))
	case http.StatusMultipleChoices <= status && status < http.StatusBadRequest:
		return fmt.Errorf("%w (HTTP %d)", ErrRedirected, status)
	}
	return fmt.Errorf("HTTP %d %s", status, http.StatusText(status))
}
