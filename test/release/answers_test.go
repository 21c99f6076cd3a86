package release

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDifferences(t *testing.T) {
	for _, c := range []struct {
		want, got string
		found     []string
	}{
		{`{"a":[1,null,0.30000000000000004]}`, `{"a":[1,null,0.3]}`, nil},
		{`{"a":null}`, `{"a":0}`, []string{".a: want null, got 0"}},
		{`{"a":null}`, `{}`, []string{".a: only one side has the field"}},
		{`9007199254740992`, `9007199254740993`, []string{": want 9007199254740992, got 9007199254740993"}},
		{`[{"id":"x","n":0.5}]`, `[{"id":"x","n":0.6}]`, []string{"[0 x].n: want 0.5, got 0.6"}},
		{`[]`, `[1]`, []string{": want 0 items, got 1", "[0]: want null, got 1"}},
		{`[]`, `{}`, []string{": want [], got {}"}},
	} {
		want, err := Decode([]byte(c.want))
		require.NoError(t, err)
		got, err := Decode([]byte(c.got))
		require.NoError(t, err)
		assert.Equal(t, c.found, Differences("", want, got))
	}
}
