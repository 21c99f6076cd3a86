package clickhouse

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const packScript = `echo >> "$FAKE/calls"; cp "$FAKE/package.tgz" chdb-lib-test-` + libraryVersion + ".tgz"

// fakeNpm puts a script first on the PATH, beside a package with one file. It returns that package's release.
func fakeNpm(t *testing.T, script, file string) release {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	require.NoError(t, entries.WriteHeader(&tar.Header{Name: "package/" + file, Size: 4}))
	_, err := io.WriteString(entries, "code")
	require.NoError(t, err)
	require.NoError(t, entries.Close())
	require.NoError(t, zipped.Close())

	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "package.tgz"), archive.Bytes(), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "npm"), []byte("#!/bin/sh\n"+script), 0o700))
	t.Setenv("FAKE", dir)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	hash := sha512.Sum512(archive.Bytes())
	return release{name: "lib-test", integrity: "sha512-" + base64.StdEncoding.EncodeToString(hash[:])}
}

func TestConcurrentInstallsDownloadOnce(t *testing.T) {
	pinned, dir := fakeNpm(t, packScript, libraryFile), t.TempDir()
	var installs sync.WaitGroup
	for range 4 {
		installs.Go(func() {
			path, err := pinned.install(t.Context(), dir, io.Discard)
			assert.NoError(t, err)
			content, _ := os.ReadFile(path)
			assert.Equal(t, "code", string(content))
		})
	}
	installs.Wait()
	calls, err := os.ReadFile(filepath.Join(os.Getenv("FAKE"), "calls"))
	require.NoError(t, err)
	assert.Equal(t, "\n", string(calls))
	assert.NoDirExists(t, filepath.Join(dir, "download"))
}

func TestOnlyADownloadIsAnnounced(t *testing.T) {
	pinned, dir := fakeNpm(t, packScript, libraryFile), t.TempDir()
	var first, second strings.Builder
	_, err := pinned.install(t.Context(), dir, &first)
	require.NoError(t, err)
	_, err = pinned.install(t.Context(), dir, &second)
	require.NoError(t, err)

	assert.Contains(t, first.String(), "Downloading ClickHouse")
	assert.Empty(t, second.String())
}

func TestNothingIsDownloadedWithoutAHash(t *testing.T) {
	_, err := release{name: fakeNpm(t, packScript, libraryFile).name}.install(t.Context(), t.TempDir(), io.Discard)
	require.ErrorIs(t, err, ErrNoLibrary)
	assert.ErrorContains(t, err, "npm pack @chdb/lib-test@"+libraryVersion)
	assert.NoFileExists(t, filepath.Join(os.Getenv("FAKE"), "calls"))
}

func TestBadPackageIsNotInstalled(t *testing.T) {
	t.Run("wrong hash", func(t *testing.T) {
		pinned, dir := fakeNpm(t, packScript, libraryFile), t.TempDir()
		pinned.integrity = releases["linux/amd64"].integrity
		_, err := pinned.install(t.Context(), dir, io.Discard)
		require.ErrorContains(t, err, "expected "+pinned.integrity)
		require.NotErrorIs(t, err, ErrNoLibrary, "tests must fail on it, not skip")
		assert.NoFileExists(t, filepath.Join(dir, libraryFile))
	})
	t.Run("no library in it", func(t *testing.T) {
		dir := t.TempDir()
		_, err := fakeNpm(t, packScript, "index.js").install(t.Context(), dir, io.Discard)
		require.ErrorContains(t, err, "has no such file")
		assert.NoFileExists(t, filepath.Join(dir, libraryFile))
	})
}

func TestFailedDownloadSaysWhatToDo(t *testing.T) {
	for cause, arrange := range map[string]func(*testing.T){
		"Install Node.js":          func(t *testing.T) { t.Setenv("PATH", t.TempDir()) },
		"npm error code ENOTFOUND": func(t *testing.T) { fakeNpm(t, "echo npm error code ENOTFOUND >&2; exit 1", libraryFile) },
	} {
		t.Run(cause, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			t.Setenv("XDG_CACHE_HOME", "")
			arrange(t)
			_, err := Start(t.Context(), Config{Dir: t.TempDir()})
			require.ErrorIs(t, err, ErrNoLibrary)
			for _, advice := range []string{cause, "--clickhouse ", "--clickhouse-library "} {
				assert.ErrorContains(t, err, advice)
			}
		})
	}
}
