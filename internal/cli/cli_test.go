package cli

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These tests stop short of Listen, so that no port opens even if the check breaks.
func TestOtherAddressesNeedAuthentication(t *testing.T) {
	tokens := filepath.Join(t.TempDir(), "tokens")
	require.NoError(t, os.WriteFile(tokens, []byte("0123456789abcdef"), 0o600))
	for _, address := range []Address{":8190", "0.0.0.0:8190", "[::]:8190", "192.0.2.1:8190"} {
		_, err := ServerAccess{}.prepare(address)
		assert.ErrorContains(t, err, "--allow-unauthenticated", address)
		for _, access := range []ServerAccess{{AllowUnauthenticated: true}, {TokenFile: tokens}} {
			_, err = access.prepare(address)
			assert.NoError(t, err, address)
		}
	}
	for _, address := range []Address{DefaultListen, "localhost:0", "[::1]:0"} {
		_, err := ServerAccess{}.prepare(address)
		assert.NoError(t, err, address)
	}
}

func TestAMissingOrWeakTokenIsNoOpenDoor(t *testing.T) {
	for text, message := range map[string]string{"": "there is no token", "# none": "there is no token", "\nhunter2": "line 2 is not a token"} {
		t.Setenv(tokenVariable, text)
		_, err := ServerAccess{}.prepare(DefaultListen)
		require.ErrorContains(t, err, message)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestUnits(t *testing.T) {
	for text, want := range map[string]time.Duration{"90d": 90 * day, "1.5d": 36 * time.Hour, "12h": 12 * time.Hour, "off": 0, "0": 0} {
		age := Age(1)
		assert.NoError(t, age.UnmarshalText([]byte(text)))
		assert.Equal(t, Age(want), age, text)
	}
	for _, text := range []string{"90", "6m", "1y", "-1d", "0.1h", "999999999999d", "NaNd"} {
		assert.Error(t, new(Age).UnmarshalText([]byte(text)), text)
	}
	for text, want := range map[string]Size{"2GiB": 2 << 30, "512m": 512 << 20, "1.5 GB": 1.5e9} {
		var size Size
		assert.NoError(t, size.UnmarshalText([]byte(text)))
		assert.Equal(t, want, size, text)
	}
	for _, text := range []string{"2048", "0GiB", "-1g", "99999999999t"} {
		assert.Error(t, new(Size).UnmarshalText([]byte(text)), text)
	}
}
