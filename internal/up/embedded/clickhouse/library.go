package clickhouse

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/yarntrail/yarntrail/internal/up/embedded"
)

const (
	libraryVersion = "26.7.3-stable.1"
	libraryFile    = "libchdb.so"
	alternatives   = "pass --clickhouse with the address of a ClickHouse server, or --clickhouse-library with the path of " + libraryFile
)

// ErrNoLibrary means that the ClickHouse library is not in the cache and could not be downloaded.
var ErrNoLibrary = errors.New("cannot download ClickHouse")

// release is the npm package in which ClickHouse's makers publish the library for one platform.
type release struct {
	name string
	// integrity is what `npm view NAME@VERSION dist.integrity` prints.
	// Where it is empty, nothing is downloaded.
	integrity string
}

var releases = map[string]release{
	"linux/amd64":  {"lib-linux-x64-gnu", "sha512-XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw=="},
	"linux/arm64":  {name: "lib-linux-arm64-gnu"},
	"darwin/amd64": {name: "lib-darwin-x64"},
	"darwin/arm64": {name: "lib-darwin-arm64"},
}

func (r release) spec() string { return "@chdb/" + r.name + "@" + libraryVersion }

// cachedLibrary returns the path of this platform's library in the user's cache.
func cachedLibrary(ctx context.Context, notices io.Writer) (string, error) {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	release, ok := releases[platform]
	if !ok {
		return "", fmt.Errorf("%w: there is no build for %s; %s", ErrNoLibrary, platform, alternatives)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w: %w; %s", ErrNoLibrary, err, alternatives)
	}
	return release.install(ctx, filepath.Join(cache, "yarntrail", "chdb-"+release.name+"-"+libraryVersion), notices)
}

// install puts the library into dir unless it is there. Of several processes, one downloads and the others wait.
func (r release) install(ctx context.Context, dir string, notices io.Writer) (string, error) {
	library := filepath.Join(dir, libraryFile)
	if _, err := os.Stat(library); err == nil {
		return library, nil
	}
	if r.integrity == "" {
		return "", fmt.Errorf("%w: Yarntrail has no hash to check this platform's build against. If you trust npm's, run `npm pack %s`, unpack it with tar, and pass --clickhouse-library package/%s. Or pass --clickhouse with the address of a ClickHouse server",
			ErrNoLibrary, r.spec(), libraryFile)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	fmt.Fprintf(notices, "Downloading ClickHouse once (%s, about 180 MB) into %s\n", r.spec(), dir)
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(library); err == nil {
		return library, nil
	}

	// The name is fixed so that the remains of a killed download do not pile up.
	scratch := filepath.Join(dir, "download")
	if err := errors.Join(os.RemoveAll(scratch), os.Mkdir(scratch, 0o700)); err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	archive, err := r.download(ctx, scratch)
	if err != nil {
		return "", err
	}
	defer archive.Close()
	if err := r.verify(archive); err != nil {
		return "", err
	}
	unpacked := filepath.Join(scratch, libraryFile)
	if err := unpack(archive, unpacked); errors.Is(err, syscall.ENOSPC) {
		return "", fmt.Errorf("%w. ClickHouse needs about 1 GB while it is unpacked", embedded.DiskFull(dir))
	} else if err != nil {
		return "", fmt.Errorf("unpack %s from %s: %w", libraryFile, r.spec(), err)
	}
	return library, os.Rename(unpacked, library)
}

// download leaves mirrors, proxies and credentials to npm, where the user has already set them.
func (r release) download(ctx context.Context, dir string) (*os.File, error) {
	npm := exec.CommandContext(ctx, "npm", "pack", "--ignore-scripts", "--loglevel=error", "--fetch-retries=1", "--fetch-retry-mintimeout=1000", r.spec())
	npm.Dir = dir
	npm.WaitDelay = time.Second
	output, err := npm.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%w: npm is not on the PATH. Install Node.js with npm, or %s", ErrNoLibrary, alternatives)
	case err != nil && bytes.Contains(output, []byte("ENOSPC")):
		return nil, fmt.Errorf("%w, and for npm's cache. ClickHouse needs about 1 GB while it is unpacked", embedded.DiskFull(dir))
	case err != nil:
		return nil, fmt.Errorf("%w: `npm pack %s` failed (%w). Check the network and npm's registry setting, or %s\n%s",
			ErrNoLibrary, r.spec(), err, alternatives, strings.TrimSpace(string(output)))
	}
	return os.Open(filepath.Join(dir, "chdb-"+r.name+"-"+libraryVersion+".tgz"))
}

// verify checks the archive against the pinned hash and rewinds it.
func (r release) verify(archive io.ReadSeeker) error {
	hash := sha512.New()
	if _, err := io.Copy(hash, archive); err != nil {
		return err
	}
	if got := "sha512-" + base64.StdEncoding.EncodeToString(hash.Sum(nil)); got != r.integrity {
		return fmt.Errorf("refusing the download of %s: its hash is %s, expected %s", r.spec(), got, r.integrity)
	}
	_, err := archive.Seek(0, io.SeekStart)
	return err
}

func unpack(archive io.Reader, target string) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	entries := tar.NewReader(unzipped)
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return errors.New("the package has no such file")
		}
		if err != nil {
			return err
		}
		if entry.Name != "package/"+libraryFile {
			continue
		}
		file, err := os.Create(target)
		if err != nil {
			return err
		}
		_, err = io.CopyN(file, entries, entry.Size)
		return errors.Join(err, file.Sync(), file.Close())
	}
}
