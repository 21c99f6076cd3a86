package events_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/cloudevents/sdk-go/v2/types"
	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
)

func FuzzIDs(f *testing.F) {
	for _, id := range []string{app, "appattempt_1700000000000_0042_000001", "container_e03_1700000000000_0042_01_000007", "container_1_2_3_4"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, text string) {
		isApp := checkID(t, text, events.ParseAppID)
		isAttempt := checkID(t, text, events.ParseAttemptID)
		isContainer := checkID(t, text, events.ParseContainerID)
		_, hasApp := events.AppOf(text)
		require.Equal(t, isApp || isAttempt || isContainer, hasApp)
	})
}

func checkID[ID fmt.Stringer](t *testing.T, text string, parse func(string) (ID, error)) (valid bool) {
	id, err := parse(text)
	if err != nil {
		return false
	}
	again, err := parse(id.String())
	require.NoError(t, err)
	require.Equal(t, id, again)
	return true
}

func FuzzDecodeStructured(f *testing.F) {
	for _, members := range []string{
		`"data":{"name":"\ud83d\ude00","tags":["a"],"state":"FAILED","submitted_at":"2025-01-31T12:00:00Z","max_attempts":2}`,
		`"datacontenttype":"application/ld+json","data":{"extra":[1.5e3,null]},"team":"a","count":3,"urgent":true`,
		`"datacontenttype":"application/json","data_base64":"e30=","dataschema":"urn:a"`,
	} {
		f.Add(structured(members))
		f.Add(strings.Replace(structured(members), "yarntrail.", "acme.", 1))
	}
	for _, members := range []string{
		`"datacontenttype":"text/plain","data":"a\n\"\\<"`, `"datacontenttype":"text/json","data":"a"`, `"data":null`, `"data":"a"`,
		`"data_base64":"/wA="`, `"data_base64":""`, `"datacontenttype":"text/plain","data":{"a":1}`, `"datacontenttype":"","data":1`,
		`"datacontenttype":"application/json; charset=utf-8","data":[ 1 ]`, `"datacontenttype":"text/plain","data":"\ud800"`,
		`"data":1,"data_base64":"MQ=="`, `"time":"2025-01-31T12:00:00.123456789-23:59"`, `"subject":" "`, `"subject":"\u0000\ud800"`,
		`"team":null`, `"team":1.5`, `"team":{"a":1}`, `"team":3e10`, `"Team":"a","team":"b"`, `"dataschema":""`,
	} {
		f.Add(`{"specversion":"1.0","id":"1","source":"/clusters/prod/me","type":"note",` + members + `}`)
	}
	for name := range strings.FieldsSeq("ID SOURCE TYPE SUBJECT TIME SPECVERSION DATA DATA_BASE64 DATASCHEMA DATACONTENTTYPE") {
		f.Add(structured(`"` + name + `":"2"`))
	}
	f.Fuzz(func(t *testing.T, value string) { checkRoundTrip(t, record(value), events.Structured) })
}

func FuzzDecodeBinary(f *testing.F) {
	f.Add(`{"name":"a","tags":["b"]}`, "content-type=application/json", "ce_team=a")
	f.Add("\xff\x00", "content-type=application/octet-stream", "ce_type=note")
	f.Add(`{"reason":"other","queue_used_percent":1.5}`, "ce_type=yarntrail.wait.started.v1", "ce_subject=appattempt_1_0001_000001")
	f.Add(``, "ce_dataschema=urn:a", "ce_time=2025-01-31T12:00:00Z")
	f.Fuzz(func(t *testing.T, value, header, otherHeader string) {
		checkRoundTrip(t, binaryRecord(value, header, otherHeader), events.Binary)
	})
}

// checkRoundTrip checks that an accepted event can be sent on, and is then the same event.
func checkRoundTrip(t *testing.T, message kafka.Message, mode events.Mode) {
	accepted, err := events.Decode(message)
	if err != nil {
		require.NotEmpty(t, err.Error())
		return
	}
	encoded, err := events.Encode(accepted, mode)
	require.NoError(t, err)
	again, err := events.Decode(encoded)
	require.NoError(t, err, "%s", encoded.Value)
	require.Equal(t, meaningOf(t, accepted), meaningOf(t, again))
}

func meaningOf(t *testing.T, e event.Event) map[string]any {
	meaning := map[string]any{
		"id": e.ID(), "source": e.Source(), "type": e.Type(), "subject": e.Subject(), "time": e.Time().UTC(),
		"datacontenttype": e.DataContentType(), "dataschema": e.DataSchema(), "data": string(e.Data()),
	}
	if json.Valid(e.Data()) {
		meaning["data"] = strings.TrimSpace(string(e.Data()))
	}
	for name, value := range e.Extensions() {
		text, err := types.Format(value)
		require.NoError(t, err)
		meaning["extension "+name] = text
	}
	return meaning
}
