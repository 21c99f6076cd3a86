package publisher

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/yarntrail/yarntrail/internal/platform/unpack"
	"github.com/yarntrail/yarntrail/internal/yarn/logrecord"
	"github.com/yarntrail/yarntrail/internal/yarn/redact"
)

const (
	sampleBytes = 1 << 20
	// minForeignBytes is more than a YARN daemon writes before a line that gives it away.
	minForeignBytes = 64 << 10
)

// RoleOfName returns the role whose current log has such a name as hadoop-yarn-nodemanager-HOST.log, or "".
func RoleOfName(path string) Role {
	name := strings.ToLower(filepath.Base(path))
	if !strings.HasSuffix(name, ".log") || strings.HasPrefix(name, "gc") || strings.HasSuffix(name, "gc.log") {
		return ""
	}
	rm, nm := strings.Index(name, "resourcemanager"), strings.Index(name, "nodemanager")
	switch {
	case rm >= 0 && (nm < 0 || rm < nm): // the later word is in the host's name
		return RM
	case nm >= 0:
		return NM
	}
	return ""
}

// RolesOf returns the roles whose daemons wrote the start of a file. Until one has, the name decides.
func RolesOf(path string, format logrecord.Format) ([]Role, error) {
	daemons, err := daemonsIn(path, format)
	var roles []Role
	for _, role := range []Role{RM, NM} {
		if daemons&role.daemon() != 0 || daemons == 0 && RoleOfName(path) == role {
			roles = append(roles, role)
		}
	}
	return roles, err
}

// daemonsIn returns the daemons that wrote the start of a file, or 0 if it is too early to tell.
func daemonsIn(path string, format logrecord.Format) (daemons logrecord.Daemon, _ error) {
	_, compressed := unpack.CutSuffix(path)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.ReadDir(filepath.Dir(path)); err != nil {
			return 0, fmt.Errorf("cannot follow %q: %w; pass the daemon's .log file or its folder", path, err)
		}
		return 0, nil
	case format.Encoding.Wide():
		return 0, errors.New("a log in UTF-16 can be imported, but not followed")
	case err == nil && (!info.Mode().IsRegular() || compressed):
		return 0, fmt.Errorf("cannot follow %q: expected the plain file that the daemon writes to now", path)
	}
	text, err := readStart(path)
	if err != nil {
		return 0, fmt.Errorf("cannot follow the log: %w; run as a user who may read it", err)
	}
	var seen logrecord.Overview
	for _, daemon := range []logrecord.Daemon{logrecord.ResourceManager, logrecord.NodeManager} {
		parser := logrecord.NewParser(logrecord.Options{Format: format, Daemon: daemon, Keep: func([]byte) bool { return false }}, logrecord.Checkpoint{})
		parser.Feed(text)
		seen = parser.Overview()
		daemons |= seen.Daemons
	}
	if daemons == 0 && (len(text) == sampleBytes || seen.Records == 0 && len(text) >= minForeignBytes) {
		first, _, _ := bytes.Cut(text, []byte("\n"))
		return 0, fmt.Errorf("%q is not a ResourceManager or NodeManager log in a known layout: pass the daemon's .log file or its folder, "+
			"and for another layout its log4j ConversionPattern as --log-pattern. It starts with %.120q", path, redact.Text(string(first)))
	}
	return daemons, nil
}

func readStart(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, sampleBytes))
}

// locate returns the role's current log at an absolute path, or "" if that is a folder that has none yet.
func (c Config) locate() (string, error) {
	role, path := c.Role, c.LogPath
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if path, err = locateIn(role, path); path == "" {
			return "", err
		}
	}
	daemons, err := daemonsIn(path, c.Format)
	if daemons != 0 && daemons&role.daemon() == 0 {
		return "", fmt.Errorf("%q is not a %s's log, but the other daemon's: check --log", path, role.daemonName())
	}
	return path, err
}

func locateIn(role Role, folder string) (string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return "", fmt.Errorf("cannot look for the log: %w; run as a user who may read it", err)
	}
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() && RoleOfName(entry.Name()) == role {
			names = append(names, entry.Name())
		}
	}
	switch len(names) {
	case 0:
		return "", nil
	case 1:
		return filepath.Join(folder, names[0]), nil
	}
	return "", fmt.Errorf("%q has several %s logs, %q: pass the current one as --log", folder, role.daemonName(), names)
}
