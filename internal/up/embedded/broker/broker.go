// Package broker runs a Kafka-protocol broker in this process, for use on one machine.
//
// Records are kept on disk. Memory holds only a small index entry for each batch.
package broker

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/up/embedded"
)

const (
	centuryMinutes = 100 * 365 * 24 * 60
	// segmentBytes is the unit in which trimming frees the disk.
	segmentBytes = 4 << 20

	// User logs in with SCRAM-SHA-256, if the broker has a password.
	User = "yarntrail"
)

// Config says where a broker keeps its data and where it listens.
type Config struct {
	// Dir holds the records and the committed offsets. It is created if missing.
	Dir string
	// Port is on loopback. One that is 0 or taken becomes a free one.
	Port int
	// Password, if set, admits only User.
	Password secret.Value
}

// Broker is a running broker.
type Broker struct {
	addr    string
	cluster *kfake.Cluster
	lock    *os.File
	stop    sync.Once
}

// Start returns once the broker accepts connections. It creates no topic unless asked to.
func Start(config Config) (*Broker, error) {
	lock, err := embedded.LockDir(config.Dir)
	if err != nil {
		return nil, fmt.Errorf("start the broker: %w", err)
	}
	store := filepath.Join(config.Dir, "store")
	options := []kfake.Opt{
		kfake.NumBrokers(1),
		kfake.ListenFn(func(_, _ string) (net.Listener, error) { return embedded.Listen(config.Port) }),
		kfake.DataDir(store),
		kfake.SyncWrites(),
		// By default a week without a run would expire the offsets, and every record would be read again.
		kfake.BrokerConfigs(map[string]string{"offsets.retention.minutes": strconv.Itoa(centuryMinutes), "log.segment.bytes": strconv.Itoa(segmentBytes)}),
	}
	if config.Password.IsSet() {
		options = append(options, kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", User, config.Password.Reveal()))
	}
	// The saved logins would replace this one, and a run without a password lets anybody add theirs.
	var cluster *kfake.Cluster
	if err = os.Remove(filepath.Join(store, "sasl.json")); err == nil || errors.Is(err, fs.ErrNotExist) {
		cluster, err = kfake.NewCluster(options...)
	}
	if err == nil && config.Password.IsSet() {
		if err = offerOldHandshake(cluster); err != nil {
			cluster.Close()
		}
	}
	if err != nil {
		_ = lock.Close()
		return nil, fmt.Errorf("start the broker in %q: %w", config.Dir, err)
	}
	return &Broker{addr: cluster.ListenAddrs()[0], cluster: cluster, lock: lock}, nil
}

// Addr is the broker's host and port.
func (b *Broker) Addr() string { return b.addr }

// Trim deletes the records that some groups have all committed, except each partition's last few, which stay for other readers
// while they are younger than a cutoff. The very last always stays, by which the group knows its place.
func (b *Broker) Trim(topic string, keep int64, cutoff time.Time, groups ...string) error {
	for _, partition := range b.cluster.PartitionInfos(topic) {
		first := partition.HighWatermark - 1
		for _, group := range groups {
			info := b.cluster.GroupInfo(group)
			if info == nil {
				return nil
			}
			first = min(first, info.Commits[topic][partition.Partition].Offset-1)
		}
		if partition.MaxTimestamp >= cutoff.UnixMilli() {
			first = min(first, partition.HighWatermark-keep)
		}
		if first > partition.LogStartOffset {
			if err := b.cluster.DeleteRecords(topic, partition.Partition, first); err != nil {
				return fmt.Errorf("trim partition %d of %s: %w", partition.Partition, topic, err)
			}
		}
	}
	return nil
}

// Stop closes the connections, saves the state and releases the folder.
func (b *Broker) Stop() {
	b.stop.Do(func() {
		b.cluster.Close()
		_ = b.lock.Close()
	})
}
