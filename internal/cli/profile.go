package cli

import (
	"fmt"
	"os"
	"runtime/pprof"
)

// profile writes a CPU profile to a file, if one is named, until stop is called.
func profile(path string) (stop func()) {
	if path == "" {
		return func() {}
	}
	file, err := os.Create(path)
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "no CPU profile:", err)
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close()
	}
}
