package events_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
)

var noon = time.Date(2025, 1, 31, 12, 0, 0, 123e6, time.UTC)

func attemptEvent(t *testing.T, data string) event.Event {
	e, err := events.New(events.RMSource("prod"), events.AttemptDescribed, attempt, "", noon, events.Attempt{}).CloudEvent()
	require.NoError(t, err)
	e.DataEncoded = []byte(data)
	return e
}

func TestValidPayloads(t *testing.T) {
	for _, data := range []string{
		``, `null`, " null\n", `{}`, `{"state":null}`, `{"st\u0061te":"FAILED"}`, `{"STATE":"anything","State":[]}`,
		`{"diagnostics":"a:{[\"\\ud800 \ud83d\ude00\u00e9\\"}`, `{"later":{"a":1,"a":[-1.5e3,18446744073709551615]},"b":true}`,
	} {
		assert.NoError(t, events.Validate(attemptEvent(t, data)), data)
	}
}

// The store reads the first member with the exact name, and no member at all from JSON that ClickHouse cannot parse.
func TestPayloadsCannotHideAValueFromValidation(t *testing.T) {
	for data, want := range map[string]string{
		`{"state":"bad","STATE":"FAILED"}`:        `state is "bad"`,
		`{"state":"bad","ſtate":"FAILED"}`:        `state is "bad"`,
		`{"state":"bad","state":"FAILED"}`:        "given twice",
		`{"state":"bad","st\u0061te":null}`:       "given twice",
		`{"state":""}`:                            "state: is empty",
		`{"unmanaged":"yes"}`:                     "unmanaged: ",
		`{"am_exit_status":1e2}`:                  "am_exit_status: ",
		`{"am_container_id":"container_1_1_1_1"}`: "must be written container_1_0001_01_000001",
		`[]`: "not a JSON object", `"{}"`: "not a JSON object", `7`: "not a JSON object", `{} x`: "not JSON",
		"{\"diagnostics\":\"\xff\"}":     "not UTF-8",
		`{"diagnostics":"\ud83d"}`:       "surrogate",
		`{"diagnostics":"\ude00\ud83d"}`: "surrogate",
		`{"later":18446744073709551616}`: "64 bits",
		`{"later":[1e999]}`:              "64 bits",
		`{"later":` + strings.Repeat("[", 64) + strings.Repeat("]", 64) + `}`: "nested",
	} {
		assert.ErrorContains(t, events.Validate(attemptEvent(t, data)), want, data)
	}
}

func TestInvalidAttributes(t *testing.T) {
	for want, spoil := range map[string]func(*event.Event){
		"id: ":                       func(e *event.Event) { e.SetID("") },
		"specversion":                func(e *event.Event) { e.SetSpecVersion("0.3") },
		"not of the form /clusters/": func(e *event.Event) { e.SetSource("/clusters/prod") },
		"cluster name":               func(e *event.Event) { e.SetSource("/clusters/a+b/rm") },
		"time is required":           func(e *event.Event) { e.SetTime(time.Time{}) },
		"time must be in the years":  func(e *event.Event) { e.SetTime(time.Unix(1, 0)) },
		"is not an attempt id":       func(e *event.Event) { e.SetSubject(app) },
		"must be written " + attempt: func(e *event.Event) { e.SetSubject("appattempt_1700000000000_42_1") },
		"has JSON data":              func(e *event.Event) { e.SetDataContentType("text/plain") },
	} {
		e := attemptEvent(t, `{}`)
		spoil(&e)
		assert.ErrorContains(t, events.Validate(e), want)
	}
}

func TestOtherTypesMayCarryAnything(t *testing.T) {
	e := attemptEvent(t, `not JSON`)
	e.SetType("com.example.note")
	assert.ErrorContains(t, events.Validate(e), "data is not JSON")
	e.SetDataContentType("text/plain")
	e.SetSubject("")
	e.SetTime(time.Time{})
	assert.NoError(t, events.Validate(e))
}

func TestEventIDsFollowFromTheFact(t *testing.T) {
	assert.Equal(t, app+"/app.finished", events.New("", events.AppFinished, app, "", noon, nil).ID)
	assert.Equal(t, app+"/com.example.note.v1/2", events.New("", "com.example.note.v1", app, "2", noon, nil).ID)
}
