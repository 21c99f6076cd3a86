package release

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// Answers holds decoded JSON, by view or route and then by id.
type Answers map[string]map[string]any

// add keeps all rows that share an id, so that a doubled one shows.
func (a Answers) add(group, id string, value any) {
	if a[group] == nil {
		a[group] = map[string]any{}
	}
	key := id
	for n := 2; a[group][key] != nil; n++ {
		key = fmt.Sprintf("%s (row %d)", id, n)
	}
	a[group][key] = value
}

// Count returns the number of rows or replies.
func (a Answers) Count() (count int) {
	for _, group := range a {
		count += len(group)
	}
	return count
}

// Same fails the test with the first few differences of each view or route.
func Same(t testing.TB, want, got Answers) {
	t.Helper()
	const shown = 8
	for _, group := range keysOf(want, got) {
		var lines []string
		differing := 0
		for _, id := range keysOf(want[group], got[group]) {
			if found := Differences(id+": ", want[group][id], got[group][id]); len(found) > 0 {
				if differing++; differing <= shown {
					lines = append(lines, found[:min(shown, len(found))]...)
				}
			}
		}
		if differing > 0 {
			t.Errorf("%s: %d of %d differ\n%s", group, differing, len(want[group]), strings.Join(lines, "\n"))
		}
	}
}

// Keeps is Same for a later release, which may add fields.
func Keeps(t testing.TB, released, got Answers) {
	t.Helper()
	for group, rows := range got {
		for id, row := range rows {
			dropNewFields(released[group][id], row)
		}
	}
	Same(t, released, got)
}

func dropNewFields(released, got any) {
	switch got := got.(type) {
	case map[string]any:
		if known, ok := released.(map[string]any); ok {
			for key, value := range got {
				if before, had := known[key]; had {
					dropNewFields(before, value)
				} else {
					delete(got, key)
				}
			}
		}
	case []any:
		known, _ := released.([]any)
		for i, item := range got {
			dropNewFields(itemAt(known, i), item)
		}
	}
}

func keysOf[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

// Differences names each place at which two decoded JSON values differ.
func Differences(path string, want, got any) (found []string) {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			for _, key := range keysOf(want, got) {
				_, wanted := want[key]
				if _, given := got[key]; wanted != given {
					found = append(found, fmt.Sprintf("%s.%s: only one side has the field", path, key))
				}
				found = append(found, Differences(path+"."+key, want[key], got[key])...)
			}
			return found
		}
	case []any:
		if got, ok := got.([]any); ok {
			if len(want) != len(got) {
				found = append(found, fmt.Sprintf("%s: want %d items, got %d", path, len(want), len(got)))
			}
			for i := range max(len(want), len(got)) {
				found = append(found, Differences(path+label(i, itemAt(want, i)), itemAt(want, i), itemAt(got, i))...)
			}
			return found
		}
	default:
		if want == got || sameFraction(want, got) {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s: want %.400s, got %.400s", path, encode(want), encode(got))}
}

func itemAt(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return nil
}

func label(i int, item any) string {
	if record, ok := item.(map[string]any); ok && record["id"] != nil {
		return fmt.Sprintf("[%d %v]", i, record["id"])
	}
	return fmt.Sprintf("[%d]", i)
}

// sameFraction allows for the order in which a sum of floats is taken. Whole numbers must be equal.
func sameFraction(want, got any) bool {
	a, _ := want.(json.Number)
	b, _ := got.(json.Number)
	x, errA := a.Float64()
	y, errB := b.Float64()
	return errA == nil && errB == nil && strings.Contains(string(a+b), ".") && math.Abs(x-y) <= 1e-12*math.Abs(x)
}

// Decode reads JSON and keeps its numbers exact.
func Decode(text []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

func encode(value any) []byte {
	text, _ := json.Marshal(value) // it came from JSON
	return text
}

// Get returns the status and the body at a URL.
func Get(address string) (status int, body []byte, err error) {
	response, err := http.Get(address)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

// Ask returns the decoded reply at a URL. For a list, whose URL must have a query, that is the items of all pages.
func Ask(address string) (status int, reply any, err error) {
	items := []any{}
	for cursor := ""; ; {
		status, body, err := Get(address + cursor)
		if err != nil {
			return 0, nil, err
		}
		if reply, err = Decode(body); err != nil {
			return status, nil, fmt.Errorf("%w: %s", err, body)
		}
		page, _ := reply.(map[string]any)
		more, isList := page["items"].([]any)
		if !isList {
			return status, reply, nil
		}
		items = append(items, more...)
		next, goesOn := page["next"].(string)
		if !goesOn {
			return status, items, nil
		}
		cursor = "&cursor=" + url.QueryEscape(next)
	}
}
