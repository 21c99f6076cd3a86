package bench

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/release"
)

// Build builds some of ./cmd with the flags of deploy/dist.sh.
func Build(t testing.TB, names ...string) release.Commands {
	t.Helper()
	dir := t.TempDir()
	build := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-tags", "grpcnotrace", "-ldflags", "-s -w", "-o", dir)
	for _, name := range names {
		build.Args = append(build.Args, "github.com/yarntrail/yarntrail/cmd/"+name)
	}
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return func(_ testing.TB, name string) string { return filepath.Join(dir, name) }
}

// FileBytes adds up the sizes of the files under a folder whose names match a pattern.
func FileBytes(t testing.TB, dir, pattern string) (total int64) {
	t.Helper()
	require.NoError(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		matches, err := filepath.Match(pattern, info.Name())
		if matches && info.Mode().IsRegular() {
			total += info.Size()
		}
		return err
	}))
	return total
}
