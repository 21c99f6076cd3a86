package up

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// groupFor returns the consumer group, or "" for the usual one. A local database that reads a shared
// Kafka gets a group of its own: in the usual one it would take events away from the site's collectors.
func groupFor(config Config) (string, error) {
	if config.Group != "" || config.Store.DSN.IsSet() || len(config.Bus.Brokers) == 0 {
		return config.Group, nil
	}
	path := filepath.Join(config.Data, "group")
	group, err := readNote(path)
	if group != "" || err != nil {
		return group, err
	}
	group = "yarntrail-up-" + strings.ToLower(rand.Text())
	return group, writeNote(path, group)
}

// readNote returns "" if there is none.
func readNote(path string) (string, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(text)), err
}

func writeNote(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text+"\n"), 0o600)
}
