package rig

import (
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Need returns the path of a program, or skips the test if it is not installed.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		missing(t, program+" is not installed")
	}
	return path
}

func missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	SkipLoudly(t, reason)
}

// SkipLoudly says so on the terminal, and in the file that SKIP_REPORT names, with which make test ends.
func SkipLoudly(t testing.TB, reason string) {
	t.Helper()
	// go test hides all output of a package that passes, but it cannot hide the terminal.
	out := os.Stderr
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		defer terminal.Close()
		out = terminal
	}
	fmt.Fprintf(out, "SKIPPED %s: %s\n", t.Name(), reason)
	// go test caches no result that depends on a variable with a new value, so each run's report is whole.
	if path := os.Getenv("SKIP_REPORT"); path != "" {
		report, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		require.NoError(t, err)
		build, _ := debug.ReadBuildInfo()
		brief, _, _ := strings.Cut(reason, "\n")
		fmt.Fprintf(report, "in %s: %s\n", strings.TrimSuffix(strings.TrimPrefix(build.Path, build.Main.Path+"/"), ".test"), brief)
		require.NoError(t, report.Close())
	}
	t.Skip(reason)
}

// Slow leaves a test out under -short, which has to stay quick enough to run after every change.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}
