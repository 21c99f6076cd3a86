package up

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// groupFor returns the consumer group, or "" for the usual one. A local database that reads a shared
// Kafka gets a group of its own: in the usual one it would take events away from the site's collectors.
func groupFor(config Config) (string, error) {
	if config.Group != "" || config.Store.DSN != "" || len(config.Bus.Brokers) == 0 {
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

// checkZone refuses to import a cluster's logs in a second zone: the copies of a fact would merge into wrong times.
func checkZone(data, cluster string, zone *time.Location) error {
	before, err := readNote(zoneNote(data, cluster))
	if now := offsetsOf(zone); before != "" && before != now {
		return fmt.Errorf("%q holds logs of cluster %q that were read as %s, and reading more as %s would mix their times: "+
			"pass the same --timezone, or another --cluster or --data, or delete that folder to start over", data, cluster, before, now)
	}
	return err
}

func recordZone(data, cluster string, zone *time.Location) error {
	return writeNote(zoneNote(data, cluster), offsetsOf(zone))
}

func zoneNote(data, cluster string) string { return filepath.Join(data, "zones", cluster+".txt") }

// offsetsOf tells zones apart by their offsets in one winter and one summer, because the machine's own has no name.
func offsetsOf(zone *time.Location) string {
	offsetIn := func(month time.Month) string { return time.Date(2025, month, 15, 0, 0, 0, 0, zone).Format("-07:00") }
	january, july := offsetIn(time.January), offsetIn(time.July)
	if january == july {
		return "UTC" + january
	}
	return "UTC" + january + "/" + july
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
