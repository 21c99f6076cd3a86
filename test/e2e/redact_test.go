package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

func TestSecretsInALogNeverReachKafka(t *testing.T) {
	rig.Slow(t)
	const prefix = "2025-03-03 09:00:00,000 INFO org.apache.hadoop.yarn.server.resourcemanager."
	log := filepath.Join(t.TempDir(), "hadoop-yarn-resourcemanager-rm1.log")
	require.NoError(t, os.WriteFile(log, fmt.Appendf(nil, ""+
		prefix+"rmapp.RMAppImpl: Application %[1]s failed 1 times due to AM Container for %[2]s exited with  exitCode: 1\n"+
		"sqoop import --connect jdbc:mysql://db/sales --password hunter1 --licence ACME-hunter2\n"+
		". Failing the application.\n"+
		prefix+"RMAppManager$ApplicationSummary: appId=%[1]s,name=load https://bob:hunter3@files/a,user=bob,queue=default,"+
		"state=FAILED,trackingUrl=http://am/?token=hunter4,appMasterHost=N/A,startTime=1740992400000,finishTime=1740992400000,"+
		"finalStatus=FAILED,diagnostics=java -Ddb.password=hunter5 Main\n",
		appID(1), attemptID(1, 1)), 0o600))

	for _, args := range [][]string{
		{"import", log},
		{"rm", "--log", log, "--state", t.TempDir(), "--rest", "none"},
	} {
		t.Run(args[0], func(t *testing.T) {
			topic := rig.Kafka(t)
			client := kafka.Client{Addr: kafka.TCP(topic.Brokers...), Transport: &kafka.Transport{}}
			created, err := client.CreateTopics(t.Context(), &kafka.CreateTopicsRequest{
				Topics: []kafka.TopicConfig{{Topic: topic.Name, NumPartitions: 1, ReplicationFactor: 1}},
			})
			require.NoError(t, err)
			require.NoError(t, created.Errors[topic.Name])
			rig.Start(t, exec.Command(rig.Binary(t, "publisher"), append(args, "--kafka", strings.Join(topic.Brokers, ","),
				"--topic", topic.Name, "--timezone", "UTC", "--redact", `ACME-(\w+)`)...))

			reader := kafka.NewReader(kafka.ReaderConfig{Brokers: topic.Brokers, Topic: topic.Name, MaxWait: 100 * time.Millisecond})
			defer reader.Close()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			var sent string
			for !strings.Contains(sent, "app.summarized") { // the log's last event
				message, err := reader.ReadMessage(ctx)
				require.NoError(t, err, sent)
				sent += fmt.Sprintf("%s %s %s\n", message.Key, message.Headers, message.Value)
			}
			assert.NotContains(t, sent, "hunter")
			for _, kept := range []string{
				"--password [redacted] --licence ACME-[redacted]", "https://bob:[redacted]@files/a", "token=[redacted]", "password=[redacted] Main",
			} {
				assert.Contains(t, sent, kept)
			}
		})
	}
}
