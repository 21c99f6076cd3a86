package publisher

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/yarntrail/yarntrail/internal/publisher/follow"
	"github.com/yarntrail/yarntrail/internal/yarn/logspan"
	"github.com/yarntrail/yarntrail/internal/yarn/logzone"
)

const (
	stateVersion = 1
	stateName    = "state.json"
)

// state is all that a publisher needs to carry on.
type state struct {
	Version int    `json:"version"`
	Role    Role   `json:"role"`
	Cluster string `json:"cluster"`
	Host    string `json:"host,omitzero"`
	// GapEnd is when the last gap in the log ended.
	GapEnd time.Time `json:"gap_end,omitzero"`
	// Clues are what the log has shown of its zone.
	Clues []logzone.Clue `json:"clues,omitzero"`
	snapshot

	// unsaved is set until the folder holds a state.
	unsaved bool
}

// snapshot is a place in the log, with what the tracker knew there.
type snapshot struct {
	Position follow.Position `json:"position"`
	Tracker  json.RawMessage `json:"tracker,omitzero"`
	Ledger   logspan.Ledger  `json:"ledger,omitzero"`
}

// stateDir is a folder that one publisher holds.
type stateDir struct{ handle *os.File }

// lockStateDir locks the folder itself, which works on a read-only or full disk too.
func lockStateDir(path string) (*stateDir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the state folder: %w; check --state", err)
	}
	handle, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the state folder: %w; check --state", err)
	}
	if err := syscall.Flock(int(handle.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = handle.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("another publisher is using %q: stop it, or give each its own --state", path)
		}
		return nil, fmt.Errorf("lock %q: %w", path, err)
	}
	return &stateDir{handle: handle}, nil
}

func (d *stateDir) path(name string) string { return filepath.Join(d.handle.Name(), name) }

// load returns a new state if none was saved.
func (d *stateDir) load(role Role, cluster string) (state, error) {
	path := d.path(stateName)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return state{Version: stateVersion, Role: role, Cluster: cluster, unsaved: true}, nil
	} else if err != nil {
		return state{}, fmt.Errorf("read the saved state: %w", err)
	}
	var saved state
	err = json.Unmarshal(text, &saved) // fills in the version even if other fields have changed type
	switch {
	case saved.Version > stateVersion:
		return state{}, fmt.Errorf("%q is in format %d, and this publisher knows only %d: run the newer publisher, "+
			"or delete that file to read the log again", path, saved.Version, stateVersion)
	case err != nil || saved.Version < 1:
		return state{}, d.damaged(err)
	case saved.Role != role || saved.Cluster != cluster:
		return state{}, fmt.Errorf("%q belongs to \"publisher %s\" of cluster %q, not \"publisher %s\" of cluster %q: give each its own --state",
			path, saved.Role, saved.Cluster, role, cluster)
	}
	return saved, nil
}

func (d *stateDir) damaged(cause error) error {
	if cause == nil {
		cause = errors.New("it has no version")
	}
	return fmt.Errorf("%q is damaged (%w): delete it to read the log again, which is safe", d.path(stateName), cause)
}

// save leaves either the old state or the new one, whenever the process or the machine stops.
func (d *stateDir) save(s state) error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	draft, err := os.OpenFile(d.path(stateName+".new"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(text)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), d.path(stateName)); err != nil {
		return err
	}
	return d.handle.Sync()
}

func (d *stateDir) unlock() { _ = d.handle.Close() }
