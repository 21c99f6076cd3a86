package collector

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/segmentio/kafka-go"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/collector/webhook"
	"github.com/yarntrail/yarntrail/internal/up/embedded/broker"
	"github.com/yarntrail/yarntrail/test/rig"
)

// receiver checks each post's signature, and keeps its outcome.
type receiver struct {
	sync.Mutex
	down  bool
	tries int
	got   map[string]events.Explained
}

func (r *receiver) has(ids int) bool {
	r.Lock()
	defer r.Unlock()
	return len(r.got) >= ids
}

func (r *receiver) hook(t *testing.T) (hooks webhook.Hooks) {
	const key = "whsec_c2VjcmV0c2VjcmV0"
	verifier, err := standardwebhooks.NewWebhook(key)
	require.NoError(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.Lock()
		defer r.Unlock()
		if r.tries++; r.down {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		body, _ := io.ReadAll(request.Body)
		assert.NoError(t, verifier.Verify(body, request.Header))
		var e struct {
			ID   string
			Data events.Explained
		}
		assert.NoError(t, json.Unmarshal(body, &e))
		r.got[e.ID] = e.Data
	}))
	t.Cleanup(server.Close)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/key", []byte(key), 0o600))
	require.NoError(t, os.WriteFile(dir+"/hooks", []byte("- {name: ops, secret_file: key, result: [failed], url: "+server.URL+"}"), 0o600))
	require.NoError(t, hooks.UnmarshalText([]byte(dir+"/hooks")))
	return hooks
}

func (f *fixture) end(app int, status events.FinalStatus, kind events.Type, at time.Time) {
	producer := events.NewProducer(events.ProducerConfig{Brokers: f.config.Brokers, Topic: f.config.Topic})
	defer producer.Close()
	require.NoError(f.t, producer.Send(f.t.Context(), events.New(events.RMSource("test"), kind, fmt.Sprintf("application_1700000000000_%04d", app), "", at,
		events.App{User: "etl", State: "FINISHED", FinalStatus: status, FinishedAt: at, Diagnostics: "User class threw exception: java.lang.ArithmeticException: / by zero"})))
}

func (f *fixture) outcomes(n int) (all []event.Event) {
	reader := kafka.NewReader(kafka.ReaderConfig{Brokers: f.config.Brokers, Topic: f.config.Outcomes, MaxWait: 100 * time.Millisecond})
	defer reader.Close()
	ctx, cancel := context.WithTimeout(f.t.Context(), patience)
	defer cancel()
	for range n {
		message, err := reader.ReadMessage(ctx)
		require.NoError(f.t, err, f.logged())
		e, err := events.Decode(message)
		require.NoError(f.t, err)
		all = append(all, e)
	}
	return all
}

func TestAReceiverThatWasDownGetsEveryOutcome(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	r, topic := &receiver{down: true, got: map[string]events.Explained{}}, rig.Kafka(t)
	f := preparedOn(t, topic, Config{Partitions: 2, Outcomes: OutcomesTopic(topic.Name), Webhooks: r.hook(t)})
	stop := f.start()
	for app := 1; app <= 20; app++ {
		f.end(app, events.FinalStatusFailed, events.AppFinished, time.Now())
	}
	f.end(21, events.FinalStatusSucceeded, events.AppFinished, time.Now())
	f.end(22, events.FinalStatusFailed, events.AppFinished, time.Now().Add(-48*time.Hour))
	require.Eventually(t, func() bool { r.Lock(); defer r.Unlock(); return r.tries > 2 }, patience, 20*time.Millisecond)
	require.Eventually(t, func() bool { return f.count("announcements") == 22 }, patience, 100*time.Millisecond)
	require.NoError(t, stop())

	r.Lock()
	r.down = false
	r.Unlock()
	f.start()
	require.NoError(t, folder.New(f.store).Rebuild(t.Context(), func(folder.Progress) {}))
	f.end(23, events.FinalStatusFailed, events.AppFinished, time.Now())
	require.Eventually(t, func() bool { return r.has(21) }, patience, 20*time.Millisecond)
	f.end(23, events.FinalStatusSucceeded, events.AppSummarized, time.Now())
	require.Eventually(t, func() bool { return r.has(22) }, patience, 20*time.Millisecond)

	// Neither the restart nor the rebuild has sent anything again, or the last two would not be these.
	sent := f.outcomes(24)
	wrong, right := sent[22], sent[23]
	r.Lock()
	defer r.Unlock()
	assert.Len(t, r.got, 22, "neither the success nor the old failure")
	assert.Regexp(t, `^application_1700000000000_0023/app.explained/1-\w{8}$`, wrong.ID())
	assert.Contains(t, r.got[wrong.ID()].CauseText, "ArithmeticException")
	assert.Contains(t, r.got[wrong.ID()].Summary, "/ by zero")
	correction := r.got[right.ID()]
	assert.Equal(t, []any{"succeeded", "failed", uint32(2), wrong.ID()}, []any{correction.Result, correction.EarlierResult, correction.Revision, correction.Supersedes})
	for _, e := range sent {
		assert.Equal(t, strings.HasSuffix(e.Subject(), "_0022"), strings.Contains(string(e.Data()), `"historical":true`), e.ID())
	}
}

func TestANewWebhookStartsOnTheEmbeddedBroker(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	embedded, err := broker.Start(broker.Config{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(embedded.Stop)
	r, topic := &receiver{got: map[string]events.Explained{}}, rig.Topic{Brokers: []string{embedded.Addr()}, Name: "events"}
	f := preparedOn(t, topic, Config{Partitions: 1, Outcomes: OutcomesTopic(topic.Name), Webhooks: r.hook(t)})
	f.start()
	f.end(1, events.FinalStatusFailed, events.AppFinished, time.Now())
	require.Eventually(t, func() bool { return r.has(1) }, patience, 20*time.Millisecond)
}

func TestAnOutcomeIsSentAgainUnderItsIDUntilItIsNoted(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	topic := rig.Kafka(t)
	f := preparedOn(t, topic, Config{Partitions: 1, Outcomes: OutcomesTopic(topic.Name)})
	f.exec("ALTER TABLE announcements ADD CONSTRAINT broken CHECK revision = 0")
	f.start()
	f.end(1, events.FinalStatusFailed, events.AppFinished, time.Now())
	f.awaitLog("cannot send outcomes", 1)
	sent := f.outcomes(2)
	assert.Equal(t, sent[0].String(), sent[1].String())
	assert.NoError(t, f.Ready(), "collecting goes on")
}

func TestOutcomesThatNoCollectorWasThereToSendAreSentLater(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	topic := rig.Kafka(t)
	f := preparedOn(t, topic, Config{Partitions: 1})
	stop := f.start()
	f.end(1, events.FinalStatusFailed, events.AppFinished, time.Now())
	require.NoError(t, f.caughtUpWithin(patience))
	require.NoError(t, stop())
	f.exec("ALTER TABLE app_records UPDATE folded_at = folded_at - 3600 WHERE true SETTINGS mutations_sync = 2")
	f.config.Outcomes = OutcomesTopic(topic.Name)
	require.NoError(t, f.Prepare(t.Context()))
	f.start()
	require.Eventually(t, func() bool { return f.count("announcements") == 1 }, patience, 100*time.Millisecond)
	assert.Equal(t, "application_1700000000000_0001", f.outcomes(1)[0].Subject())
}
