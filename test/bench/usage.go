// Package bench holds what the benchmarks share. They read /proc, so they run on Linux only.
package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Runs is how often each side of a benchmark is measured.
const Runs = 3

// Usage is what a process has cost. A megabyte is a million bytes.
type Usage struct {
	CPU    time.Duration
	PeakMB float64
}

// UsageOf returns what a running process has cost so far.
func UsageOf(t testing.TB, pid int) Usage {
	t.Helper()
	const userField, systemField, tick = 11, 12, 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	require.NoError(t, err)
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	usage := Usage{PeakMB: MemoryMB(pid, "VmHWM")}
	for _, field := range []int{userField, systemField} {
		ticks, err := strconv.Atoi(fields[field])
		require.NoError(t, err)
		usage.CPU += time.Duration(ticks) * tick
	}
	require.Positive(t, usage.PeakMB, "process %d has ended", pid)
	return usage
}

// MemoryMB returns a field of a process's status, such as VmRSS, or 0 once the process has ended.
func MemoryMB(pid int, field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\n"+field+":")
	var kibibytes float64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes * 1024 / 1e6
}

// Run runs a command to its end, and returns its cost and its output.
func Run(t testing.TB, command *exec.Cmd) (Usage, string) {
	t.Helper()
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	require.NoError(t, command.Start())
	done := make(chan error)
	go func() { done <- command.Wait() }()
	// The peak is polled, because the one that wait4 gives includes the parent's.
	for peak := 0.0; ; {
		peak = max(peak, MemoryMB(command.Process.Pid, "VmHWM"))
		select {
		case err := <-done:
			require.NoError(t, err, "%s", &output)
			return Usage{CPU: command.ProcessState.UserTime() + command.ProcessState.SystemTime(), PeakMB: peak}, output.String()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Median returns the median CPU time and the median peak.
func Median(runs []Usage) Usage {
	var cpu []time.Duration
	var peaks []float64
	for _, run := range runs {
		cpu, peaks = append(cpu, run.CPU), append(peaks, run.PeakMB)
	}
	return Usage{CPU: Quantile(cpu, .5), PeakMB: Quantile(peaks, .5)}
}

// Quantile returns the lowest value that has more than a share of the values at or below it.
func Quantile[T cmp.Ordered](values []T, share float64) T {
	return slices.Sorted(slices.Values(values))[min(len(values)-1, int(share*float64(len(values))))]
}

func (u Usage) String() string { return fmt.Sprintf("%6.2f s CPU %6.1f MB", u.CPU.Seconds(), u.PeakMB) }

// lastTicks holds the machine's stolen and total CPU time at the last call of Load.
var lastTicks struct{ stolen, all float64 }

// Load says how quiet the machine is: its load average, and the CPU time that its hypervisor has taken since the last call.
func Load() string {
	loads, _ := os.ReadFile("/proc/loadavg")
	load, _, _ := strings.Cut(string(loads), " ")
	stat, _ := os.ReadFile("/proc/stat")
	before := lastTicks
	lastTicks.all = 0
	for _, field := range strings.Fields(string(stat))[1:9] { // the last is steal
		lastTicks.stolen, _ = strconv.ParseFloat(field, 64)
		lastTicks.all += lastTicks.stolen
	}
	return fmt.Sprintf("%s, %.0f%% stolen", load, 100*(lastTicks.stolen-before.stolen)/(lastTicks.all-before.all))
}
