package poll

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/yarnrest"
	"github.com/yarntrail/yarntrail/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	appID       = "application_900000000000_0001"
	attempt1    = "appattempt_900000000000_0001_000001"
	attempt2    = "appattempt_900000000000_0001_000002"
	master1     = "container_900000000000_0001_01_000001"
	master2     = "container_900000000000_0001_02_000001"
	worker      = "container_900000000000_0001_01_000002"
	infoPath    = "/ws/v1/cluster/info"
	appsPath    = "/ws/v1/cluster/apps"
	appPath     = appsPath + "/" + appID
	waitingPath = appsPath + "?ACCEPTED"
	workerPath  = "/ws/v1/node/containers/" + worker
)

// epoch is when the clock of a synctest bubble starts.
var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func ms(offset time.Duration) int64 { return epoch.Add(offset).UnixMilli() }

// daemon answers in memory, so that the pollers can run on synctest's clock.
type daemon struct {
	mu       sync.Mutex
	replies  map[string]string
	status   int
	requests []string
	emitted  []events.Event
}

func newDaemon() *daemon {
	d := &daemon{replies: map[string]string{}}
	d.set(infoPath, `{"clusterInfo":{"id":1,"haState":"ACTIVE"}}`)
	d.set(appsPath, `{"apps":{}}`)
	d.set("/ws/v1/node/info", `{"nodeInfo":{"id":"worker1:8041"}}`)
	return d
}

func (d *daemon) set(path, format string, args ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.replies[path] = fmt.Sprintf(format, args...)
}

func (d *daemon) failWith(status int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.status = status
}

func (d *daemon) RoundTrip(r *http.Request) (*http.Response, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	path := strings.TrimSuffix(r.URL.Path+"?"+r.URL.Query().Get("states"), "?")
	path = "/" + strings.TrimPrefix(path, "/")
	d.requests = append(d.requests, path)
	reply := httptest.NewRecorder()
	switch body, known := d.replies[path]; {
	case d.status != 0:
		reply.WriteHeader(d.status)
	case !known:
		reply.WriteHeader(http.StatusNotFound)
	default:
		_, _ = io.WriteString(reply, body)
	}
	return reply.Result(), nil
}

func (d *daemon) asked() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.requests)
}

func (d *daemon) count(path string) int {
	return len(slices.DeleteFunc(d.asked(), func(other string) bool { return other != path }))
}

func (d *daemon) events() []events.Event {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.emitted)
}

func (d *daemon) client(t *testing.T) *yarnrest.Client {
	t.Helper()
	client, err := yarnrest.New(yarnrest.Config{URL: "localhost", HTTP: &http.Client{Transport: d}})
	require.NoError(t, err)
	return client
}

func (d *daemon) run(t *testing.T, run func(context.Context, func(...events.Event))) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	group.Go(func() {
		run(ctx, func(batch ...events.Event) {
			d.mu.Lock()
			defer d.mu.Unlock()
			for _, e := range batch {
				_, err := e.CloudEvent()
				assert.NoError(t, err)
			}
			d.emitted = append(d.emitted, batch...)
		})
	})
	stop = func() { cancel(); group.Wait() }
	t.Cleanup(stop)
	synctest.Wait()
	return stop
}

func (d *daemon) startRM(t *testing.T) (p *RM, stop func()) {
	t.Helper()
	p = NewRM("default", d.client(t), nil, func() {})
	return p, d.run(t, p.Run)
}

func (d *daemon) startNM(t *testing.T) *NM {
	t.Helper()
	p := NewNM("default", "worker1", d.client(t), nil, func() {})
	d.run(t, p.Run)
	return p
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func rmLogged(kind events.Type, subject string, at time.Duration, data any) events.Event {
	return events.New(events.RMSource("default"), kind, subject, "", epoch.Add(at), data)
}

func nmLogged(kind events.Type, subject string, at time.Duration, data events.Container) events.Event {
	return events.New(events.NMSource("default", "worker1"), kind, subject, "", epoch.Add(at), data)
}

func payloads[T any](batch []events.Event) []T {
	var all []T
	for _, e := range batch {
		if data, ok := e.Data.(T); ok {
			all = append(all, data)
		}
	}
	return all
}
