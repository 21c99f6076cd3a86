package events

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Go's parser alone would also take a one-digit hour, a decimal comma and an offset of 24 hours.
var rfc3339 = regexp.MustCompile(`^"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-](0\d|1[0-4]):[0-5]\d)"$`)

// decodePayload reads data as the store's SQL will: by exact field names. Plain json.Unmarshal
// would let "STATE" or a second "state" hide the value that the store reads.
func decodePayload(data []byte, payload Payload) error {
	members, err := objectMembers(data)
	if err != nil {
		return err
	}
	target := reflect.ValueOf(payload).Elem()
	for i := range target.NumField() {
		name, _, optional := strings.Cut(target.Type().Field(i).Tag.Get("json"), ",omitzero")
		switch raw := members[name]; {
		case !isAbsent(raw):
			if err := decodeField(raw, target.Field(i)); err != nil {
				return fmt.Errorf("%s: %.200w", name, err)
			}
		case !optional:
			return fmt.Errorf("%s is required", name)
		}
	}
	return nil
}

// decodeField also refuses the values that would read as "left out" once decoded, and so escape later checks.
func decodeField(raw json.RawMessage, field reflect.Value) error {
	target := field.Addr().Interface()
	if err := json.Unmarshal(raw, target); err != nil {
		return err
	}
	switch value := target.(type) {
	case *string:
	case *time.Time:
		if !rfc3339.Match(raw) || value.IsZero() {
			return fmt.Errorf("%s is not an RFC 3339 time in the years %d to %d", raw, firstYear, lastYear)
		}
	case *[]string:
		var items []*string
		if json.Unmarshal(raw, &items) != nil || slices.Contains(items, nil) {
			return errors.New("every item must be a string")
		}
	default:
		if field.Kind() == reflect.String && field.IsZero() {
			return errors.New("is empty; leave it out if it is unknown")
		}
	}
	return nil
}

func objectMembers(data []byte) (map[string]json.RawMessage, error) {
	if isAbsent(data) {
		return nil, nil
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(data, &members) != nil {
		return nil, errors.New("it is not a JSON object")
	}
	written, err := checkStorable(data)
	if err == nil && written != len(members) {
		err = errors.New("a field is given twice")
	}
	return members, err
}

func isAbsent(raw []byte) bool {
	return len(raw) == 0 || string(bytes.Trim(raw, " \t\r\n")) == "null"
}
