package clickhouse

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"syscall"

	"github.com/ebitengine/purego"
)

// childMarker is the first argument of the child. The library's path and ClickHouse's own arguments follow.
const childMarker = "--run-embedded-clickhouse"

// lifelineFD is the child's end of the pipe that dieWithParent waits on.
const lifelineFD = 3

// RunIfChild turns a process that Start launched into the server, and then never returns.
// A program that calls Start must call it first in main or TestMain.
func RunIfChild() {
	if len(os.Args) < 3 || os.Args[1] != childMarker {
		return
	}
	go dieWithParent()
	fmt.Fprintln(os.Stderr, serve(os.Args[2], os.Args[3:]))
	os.Exit(1)
}

// dieWithParent waits on a pipe that only the parent can write to, so the kernel closes it however the parent ends.
func dieWithParent() {
	_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
}

// serve runs clickhouse-local and says why it ended.
func serve(library string, args []string) error {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return fmt.Errorf("load the ClickHouse library: %w", err)
	}
	var (
		run         func(argc int32, argv **byte) uintptr
		resultError func(result uintptr) string
	)
	command, commandErr := purego.Dlsym(handle, "chdb_query_cmdline")
	reason, reasonErr := purego.Dlsym(handle, "chdb_result_error")
	if err := cmp.Or(commandErr, reasonErr); err != nil {
		return fmt.Errorf("%q is not libchdb %s: %w", library, libraryVersion, err)
	}
	purego.RegisterFunc(&run, command)
	purego.RegisterFunc(&resultError, reason)
	argv, err := syscall.SlicePtrFromStrings(append([]string{"clickhouse"}, args...))
	if err != nil {
		return err
	}
	result := run(int32(len(argv)-1), &argv[0])
	runtime.KeepAlive(argv)
	return errors.New("ClickHouse ended: " + resultError(result))
}
