package faults

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

const nobody = 65534

// service is a publisher or a collector, over all its restarts.
type service struct {
	t       *testing.T
	args    []string
	env     []string
	process *rig.Process
	peakMiB int
}

// unprivileged runs a program as a user whom permissions bind, as they do not bind root.
func unprivileged(args ...string) *exec.Cmd {
	command := exec.Command(args[0], args[1:]...)
	if os.Geteuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return command
}

func (s *service) start() {
	// The output goes through a pipe, where a limit on the size of files does not reach it.
	command := unprivileged(append([]string{"bash", "-c", `exec "$@" &> >(cat)`, "-"}, s.args...)...)
	command.Dir, command.Env = "/", append([]string{"PATH=" + os.Getenv("PATH")}, s.env...)
	s.process = rig.Start(s.t, command)
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// measure also makes sure that the process has not ended of its own accord.
func (s *service) measure() {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.PID()))
	match := peakMemory.FindSubmatch(status)
	require.NotNil(s.t, match, "%v has ended:\n%s", s.args, s.process.Output())
	kib, err := strconv.Atoi(string(match[1]))
	require.NoError(s.t, err)
	s.peakMiB = max(s.peakMiB, kib>>10)
}

func (s *service) kill() {
	s.measure()
	s.process.Kill()
}

func (s *service) terminate() (exitCode int) {
	s.measure()
	s.process.Signal(s.t, syscall.SIGTERM)
	return s.process.Wait(s.t)
}

// provoke does something to the process, and waits until it logs a text anew.
func (s *service) provoke(text string, do func()) {
	before := strings.Count(s.process.Output(), text)
	do()
	require.Eventually(s.t, func() bool { return strings.Count(s.process.Output(), text) > before }, patience, 100*time.Millisecond,
		"%v did not log %q", s.args, text)
}

// limitFileSize sets how far the process may write into any file. At 0 its disk is as good as full.
func (s *service) limitFileSize(limit string) {
	output, err := unprivileged("prlimit", "--pid", strconv.Itoa(s.process.PID()), "--fsize="+limit+":").CombinedOutput()
	require.NoError(s.t, err, "%s", output)
}
