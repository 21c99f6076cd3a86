package secret

import (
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
	return Password(path, "UNUSED")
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
