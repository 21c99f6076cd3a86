package api

import (
	"io"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/yarntrail/yarntrail/internal/history"
)

// jsonFormat gives every time three decimals, which encoding/json cannot.
var jsonFormat = huma.Format{
	Marshal: func(w io.Writer, value any) error {
		return json.MarshalEncode(jsontext.NewEncoder(w, jsonOptions), value)
	},
	Unmarshal: huma.DefaultJSONFormat.Unmarshal,
}

var jsonOptions = json.JoinOptions(
	json.FormatNilSliceAsNull(true),
	json.Deterministic(true),
	// Other producers' payloads go back out as they came.
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	json.WithMarshalers(json.MarshalToFunc(func(encoder *jsontext.Encoder, t time.Time) error {
		return encoder.WriteToken(jsontext.String(t.UTC().Format(history.TimeLayout)))
	})),
)
