package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/up/embedded/broker"
)

const kafkaArtifact = "org.apache.kafka:kafka_2.13:4.4.0"

// The arguments are the addresses of the broker and the controller.
const kafkaProperties = `process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://%[1]s,CONTROLLER://%[2]s
advertised.listeners=PLAINTEXT://%[1]s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
controller.listener.names=CONTROLLER
controller.quorum.voters=1@%[2]s
log.dirs=data
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
log.cleaner.dedupe.buffer.size=2097152
log.index.size.max.bytes=1048576
# A killed broker can register again only when its old session has expired.
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=4000
`

// Topic is a name that no other test uses. The topic does not exist yet.
type Topic struct {
	Brokers []string
	Name    string
}

var sharedKafka struct {
	sync.Mutex

	addr string
}

// Kafka names a topic on the broker that the tests of this process share:
// Apache Kafka, or the embedded broker under -short.
func Kafka(t testing.TB) Topic {
	t.Helper()
	needMain(t)
	sharedKafka.Lock()
	defer sharedKafka.Unlock()
	if sharedKafka.addr == "" {
		sharedKafka.addr = startSharedKafka(t)
	}
	return Topic{Brokers: []string{sharedKafka.addr}, Name: uniqueName()}
}

func startSharedKafka(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(shared.dir, uniqueName())
	require.NoError(t, os.Mkdir(dir, 0o700))
	if testing.Short() {
		embedded, err := broker.Start(broker.Config{Dir: dir})
		require.NoError(t, err)
		atExit(embedded.Stop)
		return embedded.Addr()
	}
	server := formatKafka(t, dir, nil)
	atExit(server.Kill)
	server.Restart()
	return server.addr
}

// KafkaServer is a one-node Apache Kafka that belongs to one test, which may kill it.
type KafkaServer struct {
	t                    testing.TB
	dir, addr, classpath string
	process              *Process
}

// StartKafka starts an Apache Kafka that stops when the test ends. Under -short it skips the test.
// Each extra property is a line of server.properties, and overrides the rig's own.
func StartKafka(t testing.TB, extraProperties ...string) *KafkaServer {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Apache Kafka, which -short leaves out")
	}
	server := formatKafka(t, t.TempDir(), extraProperties)
	t.Cleanup(func() {
		server.Kill()
		if t.Failed() && server.process != nil {
			t.Log(server.process.tail())
		}
	})
	server.Restart()
	return server
}

func formatKafka(t testing.TB, dir string, extraProperties []string) *KafkaServer {
	t.Helper()
	Need(t, "java")
	loopback := func() string { return fmt.Sprintf("127.0.0.1:%d", FreePort(t)) }
	k := &KafkaServer{t: t, dir: dir, addr: loopback(), classpath: Classpath(t, kafkaArtifact, "org.slf4j:slf4j-simple:1.7.36")}
	properties := fmt.Sprintf(kafkaProperties, k.addr, loopback()) + strings.Join(extraProperties, "\n")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "server.properties"), []byte(properties), 0o600))
	output, err := k.java("kafka.tools.StorageTool", "format", "--cluster-id", "eWFybnRyYWlsLXRlc3RzIQ", "--config", "server.properties").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return k
}

// java favours a quick start and a small footprint over peak speed.
func (k *KafkaServer) java(args ...string) *exec.Cmd {
	flags := []string{"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.io.tmpdir=" + k.dir, "-cp", k.classpath}
	command := exec.Command("java", append(flags, args...)...)
	command.Dir = k.dir
	return command
}

// Addr is the broker's host and port.
func (k *KafkaServer) Addr() string { return k.addr }

// Topic names a new topic on this server.
func (k *KafkaServer) Topic() Topic { return Topic{Brokers: []string{k.addr}, Name: uniqueName()} }

// Process is the server's current process, for signals and its log.
func (k *KafkaServer) Process() *Process { return k.process }

// Kill ends the server with SIGKILL, if it runs, and waits until it is gone.
func (k *KafkaServer) Kill() {
	if k.process != nil {
		k.process.Kill()
	}
}

// Restart kills the server and starts it again on the same ports and data.
func (k *KafkaServer) Restart() {
	k.t.Helper()
	k.Kill()
	process, err := startProcess(k.java("kafka.Kafka", "server.properties"), filepath.Join(k.dir, "server.log"))
	require.NoError(k.t, err)
	k.process = process
	process.WaitFor(k.t, "Kafka Server started")
}
