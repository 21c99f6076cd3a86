package events_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
)

var modes = []events.Mode{events.Structured, events.Binary}

func record(value string, headers ...string) kafka.Message {
	message := kafka.Message{Value: []byte(value)}
	for _, header := range headers {
		key, text, _ := strings.Cut(header, "=")
		message.Headers = append(message.Headers, kafka.Header{Key: key, Value: []byte(text)})
	}
	return message
}

func binaryRecord(value string, headers ...string) kafka.Message {
	return record(value, append([]string{"ce_specversion=1.0", "ce_id=1", "CE_Source=/clusters/prod/me", "ce_subject=" + app,
		"ce_type=yarntrail.app.described.v1", "ce_time=2025-01-31T13:00:00.123+01:00"}, headers...)...)
}

func structured(members string) string {
	return `{"specversion":"1.0","id":"1","source":"/clusters/prod/me","type":"yarntrail.app.described.v1","subject":"` +
		app + `","time":"2025-01-31T12:00:00.123Z",` + members + `}`
}

func TestBothModesRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := func() string {
		alphabet, runes := []rune("aZ9 \"\\/<&%\n\t\x00é€😀\u2028"), make([]rune, random.IntN(30))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(runes)
	}
	for i := range 300 {
		at, discriminator := noon.Add(time.Duration(random.Int64N(1e17))), text()+"."
		want, err := []events.Event{
			events.New(events.RMSource("prod"), events.AppSummarized, app, discriminator, at,
				events.App{Name: text(), Tags: []string{text()}, FinishedAt: at, MemorySeconds: new(random.Uint64())}),
			events.New(events.NMSource("prod", text()), events.ContainerFinished, container, discriminator, at,
				events.Container{Diagnostics: text(), ExitStatus: new(events.ExitStatus(random.Uint32()))}),
			events.New(events.NewSource("a.b-c_d", "me"), "com.example.note", text(), discriminator, at, text()),
			events.New(events.RMSource("prod"), events.AttemptLaunched, attempt, discriminator, at, nil),
		}[i%4].CloudEvent()
		require.NoError(t, err)
		if want.Data() != nil {
			want.SetDataContentType([]string{"application/json", "Application/JSON; charset=utf-8", "application/ld+json"}[i%3])
		}
		want.SetExtension("traceparent", fmt.Sprint(i))
		for _, mode := range modes {
			message, err := events.Encode(want, mode)
			require.NoError(t, err)
			got, err := events.Decode(message)
			require.NoError(t, err)
			require.Equal(t, want.Context.(fmt.Stringer).String(), got.Context.(fmt.Stringer).String())
			require.Equal(t, string(want.Data()), string(got.Data()))
			require.Equal(t, at.Truncate(time.Millisecond), got.Time().UTC())
		}
	}
}

func TestRecordsAreKeyedByClusterAndApp(t *testing.T) {
	for subject, want := range map[string]string{app: app, attempt: app, container: app, "n1:8041": "n1:8041"} {
		e, err := events.New(events.NMSource("prod", "n1"), "com.example.note", subject, "", noon, nil).CloudEvent()
		require.NoError(t, err)
		for _, mode := range modes {
			message, err := events.Encode(e, mode)
			require.NoError(t, err)
			assert.Equal(t, "prod/"+want, string(message.Key))
		}
	}
}

func TestRecordsOfOtherClients(t *testing.T) {
	const data = `{"name":"etl"}`
	plain := structured(`"data":` + data)
	for name, message := range map[string]kafka.Message{
		"no headers":                 record(plain),
		"cased content type":         record(plain, "Content-Type=Application/CloudEvents+JSON; charset=UTF-8"),
		"structured beats ce_":       record(plain, "ce_id=2", "content-type=application/cloudevents+json"),
		"cased data content type":    record(structured(`"datacontenttype":"Application/JSON; charset=UTF-8","data":` + data)),
		"suffixed data content type": record(structured(`"data":` + data + `,"datacontenttype":"application/vnd.x+json"`)),
		"base64":                     record(structured(`"data_base64":"eyJuYW1lIjoiZXRsIn0="`)),
		"binary":                     binaryRecord(data, "other=\xff"),
		"binary, cased":              binaryRecord(data, "Content-Type=Application/JSON; charset=UTF-8"),
	} {
		e, err := events.Decode(message)
		if assert.NoError(t, err, name) {
			assert.Equal(t, []string{"1", "/clusters/prod/me", app, data}, []string{e.ID(), e.Source(), e.Subject(), string(e.Data())}, name)
			assert.Equal(t, noon, e.Time().UTC(), name)
		}
	}
}

func TestBadRecordsAreRefusedWithAReason(t *testing.T) {
	for _, c := range []struct {
		want    string
		message kafka.Message
	}{
		{"not JSON", record("")},
		{"not JSON", record(structured(`"data":{}`) + "x")},
		{"not JSON in UTF-8", record(structured("\"data\":{\"name\":\"\xff\"}"))},
		{"not a CloudEvent", record(`[]`)},
		{"specversion", record(`{"id":"1"}`)},
		{"not a CloudEvent", record(structured(`"data_base64":1`))},
		{"not a CloudEvent", record(`{"datacontentencoding":"","specversion":"0.3"}`)},
		{"given twice", record(structured(`"data":{"state":"bad","state":"FAILED"}`))},
		{"ce_specversion", record(`{}`, "ce_id=1")},
		{"ce_time", binaryRecord(`{}`, "ce_time=noon")},
		{"not UTF-8", binaryRecord(`{}`, "ce_id=\xff")},
		{"not a JSON object", binaryRecord(`hello`)},
	} {
		_, err := events.Decode(c.message)
		assert.ErrorContains(t, err, c.want, "%s", c.message.Value)
	}
}

func TestSizeLimitCoversValueAndHeaders(t *testing.T) {
	value := structured(`"data":{}`)
	value += strings.Repeat(" ", events.MaxEventBytes-len(value))
	_, err := events.Decode(record(value))
	require.NoError(t, err)
	_, err = events.Decode(record(value, "a="))
	assert.EqualError(t, err, "the event has 262145 bytes, and the limit is 262144")
	for _, mode := range modes {
		_, err := events.Encode(attemptEvent(t, `{"diagnostics":"`+strings.Repeat("x", events.MaxEventBytes)+`"}`), mode)
		assert.ErrorContains(t, err, "the limit is 262144")
	}
}
