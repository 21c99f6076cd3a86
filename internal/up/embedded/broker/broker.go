// Package broker runs a Kafka-protocol broker in this process, for use on one machine.
//
// Records are kept on disk. Memory holds only a small index entry for each batch.
package broker

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/yarntrail/yarntrail/internal/up/embedded"
)

const centuryMinutes = 100 * 365 * 24 * 60

// Config says where a broker keeps its data and where it listens.
type Config struct {
	// Dir holds the records and the committed offsets. It is created if missing.
	Dir string
	// Port is on loopback. One that is 0 or taken becomes a free one.
	Port int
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
	cluster, err := kfake.NewCluster(
		kfake.NumBrokers(1),
		kfake.ListenFn(func(_, _ string) (net.Listener, error) { return embedded.Listen(config.Port) }),
		kfake.DataDir(filepath.Join(config.Dir, "store")),
		kfake.SyncWrites(),
		// By default a week without a run would expire the offsets, and every record would be read again.
		kfake.BrokerConfigs(map[string]string{"offsets.retention.minutes": strconv.Itoa(centuryMinutes)}),
	)
	if err != nil {
		_ = lock.Close()
		return nil, fmt.Errorf("start the broker in %q: %w", config.Dir, err)
	}
	return &Broker{addr: cluster.ListenAddrs()[0], cluster: cluster, lock: lock}, nil
}

// Addr is the broker's host and port.
func (b *Broker) Addr() string { return b.addr }

// Stop closes the connections, saves the state and releases the folder.
func (b *Broker) Stop() {
	b.stop.Do(func() {
		b.cluster.Close()
		_ = b.lock.Close()
	})
}
