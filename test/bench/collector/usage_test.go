package collector_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func readProc(tb testing.TB, pid int, name string) string {
	tb.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	require.NoError(tb, err)
	return string(text)
}

// cpuSeconds returns the user and system time of all of a process's threads.
func cpuSeconds(tb testing.TB, pid int) float64 {
	tb.Helper()
	const ticksPerSecond = 100
	_, afterName, _ := strings.Cut(readProc(tb, pid, "stat"), ") ")
	var user, system float64
	_, err := fmt.Sscan(strings.Join(strings.Fields(afterName)[11:13], " "), &user, &system)
	require.NoError(tb, err)
	return (user + system) / ticksPerSecond
}

// peakMB returns the most resident memory that a process has had, in millions of bytes.
func peakMB(tb testing.TB, pid int) float64 {
	tb.Helper()
	_, rest, _ := strings.Cut(readProc(tb, pid, "status"), "VmHWM:")
	var kibibytes float64
	_, err := fmt.Sscan(rest, &kibibytes)
	require.NoError(tb, err)
	return kibibytes * 1024 / 1e6
}
