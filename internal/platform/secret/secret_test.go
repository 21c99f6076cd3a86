package secret

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func passwordIn(t *testing.T, content string) (string, error) {
	path := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	password, err := Password(path, "UNUSED")
	return password.Reveal(), err
}

func TestPasswordFilesAsEditorsSaveThem(t *testing.T) {
	for _, content := range []string{"ä b ", "ä b \n", "ä b \r\n\r\n", "\ufeffä b \r\n", "\xff\xfe\xe4\x00 \x00b\x00 \x00\r\x00\n\x00"} {
		password, err := passwordIn(t, content)
		assert.NoError(t, err)
		assert.Equal(t, "ä b ", password, "%q", content)
	}
}

func TestOtherFilesAreRefusedUnquoted(t *testing.T) {
	for content, message := range map[string]string{"\n": "on one line", "user\nhunter2": "on one line", strings.Repeat("hunter2", 1<<20): "larger than"} {
		_, err := passwordIn(t, content)
		require.ErrorContains(t, err, message)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAValueNeverPrints(t *testing.T) {
	value := New("hunter2")
	holder := struct{ Public, private Value }{value, value}
	var out strings.Builder
	for _, shape := range []any{value, &value, holder, &holder, []Value{value}, map[string]Value{"key": value}} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
			fmt.Fprintf(&out, verb, shape)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("text", "shape", shape)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("json", "shape", shape)
	}
	assert.NotContains(t, out.String(), "hunter2")
	assert.Contains(t, out.String(), `"Public":"[redacted]"`)
	assert.Equal(t, "hunter2", value.Reveal())
}
