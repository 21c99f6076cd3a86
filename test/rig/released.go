package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// firstRelease is the commit whose answers and databases later ones must keep.
const firstRelease = "401381ce083c4145eef060b31dd4ab9733ceb294"

var releasedCache sync.Mutex

// ReleasedSource returns a folder with the files of the first release.
func ReleasedSource(t testing.TB) string {
	t.Helper()
	needMain(t)
	return cachedOfRelease(t, "source", func(dir string) {
		git := Need(t, "git")
		if exec.Command(git, "-C", shared.packageDir, "cat-file", "-e", firstRelease+"^{commit}").Run() != nil {
			// Unlike a server, it cannot be installed, so CI on a source archive skips too.
			SkipLoudly(t, fmt.Sprintf("commit %.7s, the first release, is not in this clone: try git fetch --unshallow", firstRelease))
		}
		// Below the top of the tree, git would archive only the current folder.
		top := runIn(t, shared.packageDir, exec.Command(git, "rev-parse", "--show-toplevel"))
		runIn(t, top[:len(top)-1], exec.Command(git, "archive", "-o", dir+".tar", firstRelease))
		require.NoError(t, os.Mkdir(dir, 0o755))
		runIn(t, dir, exec.Command(Need(t, "tar"), "-xf", dir+".tar"))
	})
}

// ReleasedBinary builds ./cmd/NAME of the first release, once for each user, and returns its path.
func ReleasedBinary(t testing.TB, name string) string {
	t.Helper()
	source := ReleasedSource(t)
	return cachedOfRelease(t, name, func(path string) {
		build := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-ldflags=-w", "-o", path, "./cmd/"+name)
		build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
		runIn(t, source, build)
	})
}

// cachedOfRelease creates an entry aside and then moves it, so that other test processes see all of it or nothing.
func cachedOfRelease(t testing.TB, name string, create func(path string)) string {
	t.Helper()
	releasedCache.Lock()
	defer releasedCache.Unlock()
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	dir := filepath.Join(cache, "yarntrail", "release-"+firstRelease[:7])
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	require.NoError(t, os.MkdirAll(dir, 0o755))
	aside, err := os.MkdirTemp(dir, "unfinished-") //nolint:usetesting // a rename cannot cross file systems
	require.NoError(t, err)
	defer os.RemoveAll(aside)
	create(filepath.Join(aside, name))
	if err := os.Rename(filepath.Join(aside, name), path); !os.IsExist(err) {
		require.NoError(t, err)
	}
	return path
}

func runIn(t testing.TB, dir string, command *exec.Cmd) string {
	t.Helper()
	command.Dir = dir
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s: %s", command, output)
	return string(output)
}
