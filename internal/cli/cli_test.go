package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/platform/secret"
)

// These tests stop short of Listen, so that no port opens even if the check breaks.
func TestOtherAddressesNeedAuthentication(t *testing.T) {
	tokens := filepath.Join(t.TempDir(), "tokens")
	require.NoError(t, os.WriteFile(tokens, []byte("0123456789abcdef"), 0o600))
	for _, address := range []Address{":8190", "0.0.0.0:8190", "[::]:8190", "192.0.2.1:8190"} {
		_, err := ServerAccess{}.prepare(address)
		assert.ErrorContains(t, err, "--allow-unauthenticated", address)
		for _, access := range []ServerAccess{{AllowUnauthenticated: true}, {Readers: Readers{TokenFile: tokens}}} {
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

func TestUsageErrorsHoldNoPassword(t *testing.T) {
	args, stderr := os.Args, os.Stderr
	t.Cleanup(func() { os.Args, os.Stderr = args, stderr })
	for _, password := range []string{"hunter2", "a@b/c:hunter2", `a "b" hunter2`, "//hunter2"} {
		for _, tc := range []struct{ argument, variable, want string }{
			{argument: "clickhouse://bob:" + password + "@host/y", want: "clickhouse://bob:[redacted]@host/y"},
			{argument: "bob:x" + password + "@host", want: "bob:[redacted]@host"},
			{variable: "bob:x" + password + "@host:1", want: "expected HOST:PORT, with no user or password"},
			{argument: "https://bob@host", variable: "host:1", want: "https://bob@host"},
		} {
			output, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
			require.NoError(t, err)
			os.Args, os.Stderr = append([]string{"tool"}, tc.argument), output
			if tc.argument == "" {
				os.Args = os.Args[:1]
			}
			t.Setenv("YARNTRAIL_KAFKA", cmp.Or(tc.variable, "host:1"))
			assert.Equal(t, exitUsage, Main("tool", "", &struct{ Kafka []Address }{}))
			require.NoError(t, output.Close())
			printed, err := os.ReadFile(output.Name())
			require.NoError(t, err)
			assert.Contains(t, string(printed), tc.want)
			assert.NotContains(t, string(printed), "hunter2")
		}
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

func TestOnlyASecretTakesAnAddressWithAPassword(t *testing.T) {
	const address = "clickhouse://bob:hunter2@host/y"
	var flags struct {
		Paths      []string `arg:"" optional:""`
		Server     string
		Limit      int
		Redact     []string `pattern:"" sep:"none"`
		ClickHouse secret.Value
	}
	for want, args := range map[string][]string{
		"[<paths> ...] takes no password": {"logs", address},
		"--server takes no password":      {"--server", address},
		"--server takes no password, but": {"--server", "clickhouse://bob:hunter2/#x@host/y"},
		"--limit: expected":               {"--limit=" + address},
	} {
		_, err := parse(kong.Must(&flags), args)
		require.ErrorContains(t, err, want)
		assert.Contains(t, err.Error(), "clickhouse://bob:[redacted]@host/y")
	}
	_, err := parse(kong.Must(&flags), []string{"--click-house", address, "--redact", "ftp://.*:(.*)@db", "logs:old@host"})
	require.NoError(t, err)
	assert.Equal(t, address, flags.ClickHouse.Reveal())
}

func TestOnlyAnAddressIsMasked(t *testing.T) {
	for _, text := range []string{"%d{yyyy-MM-dd HH:mm:ss} %X{user}@%c", "RULE [2:$1@$0]", "https://bob@host:1", "host:1"} {
		assert.Equal(t, text, shown(text))
	}
}
