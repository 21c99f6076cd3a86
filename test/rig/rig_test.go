package rig_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestClickHouseKeepsAddressAndDataOverAKill(t *testing.T) {
	server := rig.StartClickHouse(t)
	database := server.Database()
	rig.SQL(t, server.Server, "CREATE DATABASE "+database.Name)
	server.Restart()
	assert.Equal(t, database.DSN, server.DSN(database.Name))
	assert.Equal(t, "1", rig.SQL(t, server.Server, "EXISTS DATABASE "+database.Name))
}

func TestKafkaKeepsAddressAndDataOverAKill(t *testing.T) {
	server := rig.StartKafka(t)
	topic := server.Topic()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	client := kafka.Client{Addr: kafka.TCP(topic.Brokers...)}
	created, err := client.CreateTopics(ctx, &kafka.CreateTopicsRequest{
		Topics: []kafka.TopicConfig{{Topic: topic.Name, NumPartitions: 1, ReplicationFactor: 1}},
	})
	require.NoError(t, err)
	require.NoError(t, created.Errors[topic.Name])
	writer := kafka.Writer{Addr: client.Addr, Topic: topic.Name, RequiredAcks: kafka.RequireAll, BatchSize: 1}
	defer writer.Close()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.NoError(t, writer.WriteMessages(ctx, kafka.Message{Value: []byte("kept")}))
	}, 30*time.Second, 100*time.Millisecond)

	server.Restart()
	reader := kafka.NewReader(kafka.ReaderConfig{Brokers: topic.Brokers, Topic: topic.Name, GroupID: "group", MaxWait: 100 * time.Millisecond})
	defer reader.Close()
	message, err := reader.ReadMessage(ctx)
	require.NoError(t, err)
	assert.Equal(t, "kept", string(message.Value))
}

func TestSharedKafkaCreatesNoTopicUnasked(t *testing.T) {
	topic, other := rig.Kafka(t), rig.Kafka(t)
	assert.Equal(t, topic.Brokers, other.Brokers)
	assert.NotEqual(t, topic.Name, other.Name)
	connection, err := kafka.DialContext(t.Context(), "tcp", topic.Brokers[0])
	require.NoError(t, err)
	defer connection.Close()
	for range 2 {
		_, err = connection.ReadPartitions(topic.Name)
		assert.ErrorIs(t, err, kafka.UnknownTopicOrPartition)
	}
}

// again runs this test binary with only the calling test, in which ROLE is then set.
func again(t *testing.T, env ...string) *rig.Process {
	t.Helper()
	command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), append(env, "ROLE=inner", "TMPDIR="+t.TempDir())...)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // No terminal.
	return rig.Start(t, command)
}

func TestMissingProgramSkipsLoudlyAndFailsInCI(t *testing.T) {
	if os.Getenv("ROLE") == "inner" {
		rig.Need(t, "no-such-program")
		return
	}
	report := filepath.Join(t.TempDir(), "skipped")
	laptop, ci := again(t, "CI=", "SKIP_REPORT="+report), again(t, "CI=true")
	assert.Zero(t, laptop.Wait(t))
	assert.Contains(t, laptop.Output(), "SKIPPED "+t.Name()+": no-such-program is not installed")
	reported, err := os.ReadFile(report)
	require.NoError(t, err)
	assert.Equal(t, "in test/rig: no-such-program is not installed\n", string(reported))
	assert.Equal(t, 1, ci.Wait(t))
	assert.Contains(t, ci.Output(), "no-such-program is not installed")
}

func TestProcessDiesWithTheTests(t *testing.T) {
	if os.Getenv("ROLE") == "inner" {
		sleeper := rig.Start(t, exec.Command("sleep", "100"))
		fmt.Println("started", sleeper.PID())
		sleeper.Wait(t)
		return
	}
	ps := rig.Need(t, "ps")
	tests := again(t)
	pid := tests.WaitFor(t, `^started (\d+)`)[1]
	ended := func() bool {
		state, _ := exec.Command(ps, "-o", "state=", "-p", pid).Output()
		return len(state) == 0 || strings.HasPrefix(string(state), "Z")
	}
	require.False(t, ended())
	tests.Kill()
	require.Eventually(t, ended, 30*time.Second, 20*time.Millisecond)
}
