package broker_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl/scram"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/up/embedded"
	"github.com/yarntrail/yarntrail/internal/up/embedded/broker"
	"github.com/yarntrail/yarntrail/test/rig"
)

const (
	topic       = "events"
	serveMarker = "--serve"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == serveMarker {
		server, err := broker.Start(broker.Config{Dir: os.Args[2]})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("serving", server.Addr())
		select {}
	}
	rig.Main(m)
}

func start(t *testing.T, config broker.Config) *broker.Broker {
	t.Helper()
	server, err := broker.Start(config)
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	return server
}

func createTopic(t *testing.T, addr string) {
	t.Helper()
	client := kafka.Client{Addr: kafka.TCP(addr), Transport: &kafka.Transport{}}
	response, err := client.CreateTopics(t.Context(), &kafka.CreateTopicsRequest{
		Topics: []kafka.TopicConfig{{Topic: topic, NumPartitions: 1, ReplicationFactor: -1}},
	})
	require.NoError(t, err)
	require.NoError(t, response.Errors[topic])
}

func write(t *testing.T, addr string, values ...string) {
	t.Helper()
	writer := kafka.Writer{
		Addr: kafka.TCP(addr), Transport: &kafka.Transport{}, Topic: topic,
		Compression: kafka.Zstd, RequiredAcks: kafka.RequireAll, BatchTimeout: time.Millisecond,
	}
	defer writer.Close()
	for _, value := range values {
		require.NoError(t, writer.WriteMessages(t.Context(), kafka.Message{Value: []byte(value)}))
	}
}

// join returns a function that reads and commits the group's next records.
func join(t *testing.T, addr, group string) (next func(count int) []string, leave func() error) {
	t.Helper()
	reader := kafka.NewReader(kafka.ReaderConfig{
		Brokers: []string{addr}, Topic: topic, GroupID: group,
		MaxWait: 100 * time.Millisecond, SessionTimeout: 6 * time.Second,
	})
	t.Cleanup(func() { _ = reader.Close() })
	return func(count int) (values []string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for range count {
			message, err := reader.ReadMessage(ctx)
			require.NoError(t, err)
			values = append(values, string(message.Value))
		}
		return values
	}, reader.Close
}

func TestRecordsAndOffsetsSurviveARestart(t *testing.T) {
	for name, first := range map[string]func(t *testing.T, dir string) (addr string, end func()){
		"stop": func(t *testing.T, dir string) (string, func()) {
			server := start(t, broker.Config{Dir: dir})
			return server.Addr(), server.Stop
		},
		"SIGKILL": func(t *testing.T, dir string) (string, func()) {
			process := rig.Start(t, exec.Command(os.Args[0], serveMarker, dir))
			return process.WaitFor(t, `^serving (\S+)`)[1], process.Kill
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			addr, end := first(t, dir)
			createTopic(t, addr)
			write(t, addr, "a", "b", "c")
			next, leave := join(t, addr, "old")
			require.Equal(t, []string{"a", "b"}, next(2))
			require.NoError(t, leave())
			end()

			addr = start(t, broker.Config{Dir: dir}).Addr()
			write(t, addr, "d")
			next, _ = join(t, addr, "old")
			assert.Equal(t, []string{"c", "d"}, next(2))
			next, _ = join(t, addr, "new")
			assert.Equal(t, []string{"a", "b", "c", "d"}, next(4))
		})
	}
}

func TestKcatWritesAndReads(t *testing.T) {
	addr := start(t, broker.Config{Dir: t.TempDir()}).Addr()
	kcat := func(input string, args ...string) string {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		command := exec.CommandContext(ctx, rig.Need(t, "kcat"), append([]string{"-q", "-b", addr, "-t", topic}, args...)...)
		command.Stdin = strings.NewReader(input)
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	createTopic(t, addr)
	write(t, addr, "from-go")
	kcat("from-kcat\n", "-P", "-H", "ce_id=1")

	assert.Equal(t, "from-go \nfrom-kcat ce_id=1\n", kcat("", "-C", "-e", "-f", `%s %h\n`))
	next, _ := join(t, addr, "group")
	assert.Equal(t, []string{"from-go", "from-kcat"}, next(2))
}

func TestRecordsAreNotKeptInMemory(t *testing.T) {
	liveBytes := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The second one empties the pools.
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	addr := start(t, broker.Config{Dir: t.TempDir()}).Addr()
	createTopic(t, addr)
	const records, recordBytes = 128, 512 << 10
	noise := make([]byte, recordBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)

	before := liveBytes()
	write(t, addr, slices.Repeat([]string{string(noise)}, records)...)
	grown := liveBytes() - before
	t.Logf("the heap grew by %d bytes", grown)
	assert.Less(t, grown, int64(records*recordBytes/4))
}

func TestPortIsKeptUnlessTaken(t *testing.T) {
	port := rig.FreePort(t)
	first := start(t, broker.Config{Dir: t.TempDir(), Port: port})
	second := start(t, broker.Config{Dir: t.TempDir(), Port: port})
	assert.Equal(t, fmt.Sprintf("127.0.0.1:%d", port), first.Addr())
	assert.NotEqual(t, first.Addr(), second.Addr())
	createTopic(t, second.Addr())
}

func TestFolderHasOneBroker(t *testing.T) {
	config := broker.Config{Dir: t.TempDir()}
	start(t, config)
	_, err := broker.Start(config)
	require.ErrorIs(t, err, embedded.ErrDirInUse)
}

func TestAPasswordKeepsOthersOut(t *testing.T) {
	dir := t.TempDir()
	start(t, broker.Config{Dir: dir, Password: secret.New("earlier")}).Stop()
	addr := start(t, broker.Config{Dir: dir, Password: secret.New("right")}).Addr()
	for password, admitted := range map[string]bool{"": false, "earlier": false, "right": true} {
		transport := &kafka.Transport{}
		if password != "" {
			transport.SASL, _ = scram.Mechanism(scram.SHA256, broker.User, password)
		}
		_, err := (&kafka.Client{Addr: kafka.TCP(addr), Transport: transport}).Metadata(t.Context(), &kafka.MetadataRequest{})
		assert.Equal(t, admitted, err == nil, "%q: %v", password, err)
	}
}

func TestKcatLogsIn(t *testing.T) {
	rig.Slow(t)
	rig.Need(t, "kcat")
	addr := start(t, broker.Config{Dir: t.TempDir(), Password: secret.New("right")}).Addr()
	for password, answer := range map[string]string{"wrong": "Failed to acquire metadata", "right": "1 brokers"} {
		output, _ := exec.Command("kcat", "-L", "-m", "3", "-b", addr, "-X", "security.protocol=SASL_PLAINTEXT", "-X", "sasl.mechanism=SCRAM-SHA-256",
			"-X", "sasl.username="+broker.User, "-X", "sasl.password="+password).CombinedOutput()
		assert.Contains(t, string(output), answer)
	}
}

func TestTrimDeletesOnlyWhatWasCommitted(t *testing.T) {
	server := start(t, broker.Config{Dir: t.TempDir()})
	createTopic(t, server.Addr())
	write(t, server.Addr(), "a", "b", "c", "d", "e", "f")
	next, _ := join(t, server.Addr(), "group")
	next(4)
	for i, c := range []struct {
		group  string
		keep   int64
		cutoff time.Duration
		first  string
	}{{"other", 0, time.Hour, "a"}, {"group", 5, -time.Hour, "b"}, {"group", 5, time.Hour, "d"}} {
		require.NoError(t, server.Trim(topic, c.keep, time.Now().Add(c.cutoff), c.group))
		fromStart, _ := join(t, server.Addr(), fmt.Sprint("new", i))
		assert.Equal(t, []string{c.first}, fromStart(1))
	}
}
