package logfiles_test

import (
	"fmt"
	"io"
	"math/rand"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/yarntrail/yarntrail/internal/publisher/logfiles"
	"github.com/yarntrail/yarntrail/internal/yarn/logrecord"
)

// readOnlyStream returns the records under the working folder, which must make one stream.
func readOnlyStream(t *testing.T, zone *time.Location, pass logfiles.Pass) []logrecord.Record {
	t.Helper()
	catalog, err := logfiles.Discover([]string{"."}, logfiles.Options{Zone: zone})
	require.NoError(t, err)
	require.Len(t, catalog.Streams, 1, describe(catalog.Streams))
	var records []logrecord.Record
	pass.Entry = func(entry logrecord.Entry) error {
		records = append(records, entry.Record)
		return nil
	}
	pass.Files, pass.Zone = catalog.Streams[0].Files, zone
	require.NoError(t, logfiles.Read(t.Context(), pass))
	return records
}

func TestBrokenGzipCostsOnlyItsTail(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		text.WriteString(line(0, "rmapp.RMAppImpl", fmt.Sprint("record ", i, ".")))
	}
	whole := zipped(t, text.String())
	files{"rm.log.1": whole[:len(whole)/2], "rm.log": line(1, "rmapp.RMAppImpl", "next file")}.enter(t)

	broken := map[string]error{}
	records := readOnlyStream(t, time.UTC, logfiles.Pass{Broken: func(path string, err error) { broken[path] = err }})

	assert.Equal(t, map[string]error{"rm.log.1": io.ErrUnexpectedEOF}, broken)
	require.Greater(t, len(records), 2000)
	for i, record := range records[:len(records)-1] {
		require.Equal(t, fmt.Sprint("record ", i, "."), record.Message)
	}
	assert.Equal(t, "next file", records[len(records)-1].Message)
}

var layouts = []struct{ date, rest string }{
	{"2006-01-02 15:04:05,000", " %s " + server + "resourcemanager.rmapp.RMAppImpl: "},
	{"2006-01-02 15:04:05,000", " %s " + server + "resourcemanager.rmapp.RMAppImpl (Thread[handler #1,5,main]): "},
	{"2006-01-02 15:04:05,000", " %-5s rmapp.RMAppImpl (RMAppImpl.java:handle(916)) - "},
	{"2006-01-02 15:04:05.000", " %s [event handler] " + server + "resourcemanager.rmapp.RMAppImpl: "},
	{"2006-01-02 15:04:05,000", "%s rmapp.RMAppImpl: "},
	{"06/01/02 15:04:05", " %s rmapp.RMAppImpl: "},
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.Intn(len(choices))] }

// encoded returns text as some editor, system or archiver might have saved it.
func encoded(t *testing.T, random *rand.Rand, text string) string {
	t.Helper()
	text = strings.ReplaceAll(text, "\n", pick(random, "\n", "\r\n"))
	text, err := pick(random, unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)).NewEncoder().String(text)
	require.NoError(t, err)
	return pick(random, text, zipped(t, text))
}

func TestAnyFormOfALogGivesTheSameRecords(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)

	property := func(seed int64) bool {
		random := rand.New(rand.NewSource(seed))
		layout := pick(random, layouts...)
		at := time.Date(2025, 10, 26, 1, 30, 0, 0, berlin) // the log runs through the hour that is repeated
		var want []logrecord.Record
		parts := []string{""}
		for i := range 60 {
			at = at.Add(pick(random, -150*time.Millisecond, 0, 7*time.Millisecond, time.Minute, 10*time.Minute))
			record := logrecord.Record{Time: at, Level: pick(random, "INFO", "WARN", "ERROR"), Logger: "RMAppImpl"}
			if !strings.HasSuffix(layout.date, "000") {
				record.Time = at.Truncate(time.Second)
			}
			record.Message = fmt.Sprint("record ", i, pick(random, "", " é: (x) - [y]", "\n\tat z\n\nend", "\n25/01/31 14:05:09 INFO [main] yarn.Client: q"))
			want = append(want, record)

			text := at.Format(layout.date) + fmt.Sprintf(layout.rest, record.Level) + record.Message + "\n"
			if i > 0 && random.Intn(8) == 0 { // rotate before the record, or as copytruncate may, inside it
				cut := 0
				if i < 59 && random.Intn(2) == 0 {
					cut = strings.Index(text, "\n") + 1
				}
				if parts[len(parts)-1] += text[:cut]; strings.Contains(parts[len(parts)-1], "record") {
					parts = append(parts, "")
				}
				text = text[cut:]
			}
			parts[len(parts)-1] += text
		}

		rotated := files{}
		for i, part := range parts {
			rotated[strings.TrimSuffix(fmt.Sprint("rm.log.", len(parts)-1-i), ".0")] = encoded(t, random, part)
		}
		rotated.enter(t)
		return assert.Equal(t, want, readOnlyStream(t, berlin, logfiles.Pass{}))
	}
	require.NoError(t, quick.Check(property, &quick.Config{MaxCount: 200, Rand: rand.New(rand.NewSource(1))}))
}
