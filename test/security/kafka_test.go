package security

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"hash"
	"slices"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

const kafkaPassword = "pass " + secretMark + ",="

// startSecuredKafka returns the address of each listener, by its name.
func startSecuredKafka(t *testing.T, authority *identity) map[string]string {
	addresses := map[string]string{}
	var listeners []string
	for _, name := range []string{"CONTROLLER", "PLAINTEXT", "SSL", "MUTUAL", "SASL_SSL", "SASL_PLAINTEXT"} {
		addresses[name] = fmt.Sprintf("127.0.0.1:%d", rig.FreePort(t))
		listeners = append(listeners, name+"://"+addresses[name])
	}
	const scramModule = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
	rig.StartKafka(t,
		"listeners="+strings.Join(listeners, ","),
		"advertised.listeners="+strings.Join(listeners[1:], ","),
		"controller.quorum.voters=1@"+addresses["CONTROLLER"],
		"listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,MUTUAL:SSL,SASL_SSL:SASL_SSL,SASL_PLAINTEXT:SASL_PLAINTEXT",
		"num.network.threads=1",
		"ssl.keystore.type=PEM", "ssl.keystore.location="+authority.issue(t).both,
		"ssl.truststore.type=PEM", "ssl.truststore.location="+authority.cert,
		"listener.name.mutual.ssl.client.auth=required",
		"listener.name.sasl_ssl.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512",
		`listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_alice="`+kafkaPassword+`";`,
		"listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config="+scramModule,
		"listener.name.sasl_plaintext.sasl.enabled.mechanisms=SCRAM-SHA-256",
		"listener.name.sasl_plaintext.scram-sha-256.sasl.jaas.config="+scramModule,
	)
	addSCRAMUser(t, addresses["PLAINTEXT"], kafka.ScramMechanismSha256, sha256.New)
	addSCRAMUser(t, addresses["PLAINTEXT"], kafka.ScramMechanismSha512, sha512.New)
	return addresses
}

func addSCRAMUser(t *testing.T, broker string, mechanism kafka.ScramMechanism, digest func() hash.Hash) {
	const iterations = 4096
	salt := []byte("salt")
	salted, err := pbkdf2.Key(digest, kafkaPassword, salt, iterations, digest().Size())
	require.NoError(t, err)
	transport := &kafka.Transport{}
	defer transport.CloseIdleConnections()
	reply, err := (&kafka.Client{Addr: kafka.TCP(broker), Transport: transport}).AlterUserScramCredentials(t.Context(),
		&kafka.AlterUserScramCredentialsRequest{Upsertions: []kafka.UserScramCredentialsUpsertion{
			{Name: "alice", Mechanism: mechanism, Iterations: iterations, Salt: salt, SaltedPassword: salted},
		}})
	require.NoError(t, err)
	require.NoError(t, reply.Results[0].Error)
}

func TestKafka(t *testing.T) {
	authority, stranger := newAuthority(t), newAuthority(t)
	at := startSecuredKafka(t, authority)
	client := authority.issue(t)
	trusting := func(listener string, flags ...string) []string {
		return append([]string{"--kafka", at[listener], "--kafka-ca", authority.cert}, flags...)
	}
	login := func(mechanism, password string) []string {
		return []string{"--kafka-sasl", mechanism, "--kafka-user", "alice", "--kafka-password-file", windowsFile(t, password)}
	}

	for name, flags := range map[string][]string{
		"tls":           {"--kafka", at["SSL"], "--kafka-ca", windowsFile(t, contentOf(t, authority.cert))},
		"mutual":        trusting("MUTUAL", "--kafka-cert", client.cert, "--kafka-key", client.key),
		"plain":         trusting("SASL_SSL", login("PLAIN", kafkaPassword)...),
		"scram-sha-512": trusting("SASL_SSL", login("scram-sha-512", kafkaPassword)...),
		"scram-sha-256": append(login("SCRAM-SHA-256", kafkaPassword), "--kafka", at["SASL_PLAINTEXT"]),
	} {
		t.Run(name+" carries events", func(t *testing.T) {
			flags, dsn := append(flags, "--topic", name), rig.ClickHouse(t).DSN
			launch(t, append([]string{"collector", "--clickhouse", dsn, "--group", name, "--partitions", "1"}, flags...)...).WaitFor(t, "joined the consumer group")
			succeeds(t, append([]string{"publisher", "import", "--cluster", "imported", "--timezone", "UTC", sampleLogs}, flags...)...)
			launch(t, append(followNM(t, "--cluster", "followed"), flags...)...)
			api := serving(t, "query", "--clickhouse", dsn) + "/api/v1"
			awaitBody(t, api+"/apps?cluster=imported", "application_")
			awaitBody(t, api+"/containers?cluster=followed", "container_")
		})
	}

	t.Run("up, with the password in the environment", func(t *testing.T) {
		url := serving(t, slices.Concat(
			[]string{"YARNTRAIL_KAFKA_PASSWORD=" + kafkaPassword, "yarntrail", "up", "--data", t.TempDir(), "--clickhouse", rig.ClickHouse(t).DSN, sampleLogs},
			trusting("SASL_SSL", "--kafka-sasl", "scram-sha-512", "--kafka-user", "alice"))...)
		awaitBody(t, url+"/api/v1/apps", "application_")
	})

	wrong := "wrong-" + secretMark
	for name, c := range map[string]struct {
		flags  []string
		advice string
	}{
		"wrong PLAIN password":  {trusting("SASL_SSL", login("plain", wrong)...), "check --kafka-user and its password"},
		"wrong SCRAM password":  {trusting("SASL_SSL", login("scram-sha-512", wrong)...), "check --kafka-user and its password"},
		"forbidden character":   {trusting("SASL_SSL", login("scram-sha-512", "\t"+wrong)...), "SCRAM forbids"},
		"wrong mechanism":       {trusting("SASL_SSL", login("scram-sha-256", kafkaPassword)...), "another --kafka-sasl"},
		"no SASL":               {trusting("SASL_SSL"), "--kafka-sasl"},
		"needless SASL":         {trusting("SSL", login("plain", kafkaPassword)...), "--kafka-sasl"},
		"wrong authority":       {[]string{"--kafka", at["SSL"], "--kafka-ca", stranger.cert}, "as --kafka-ca"},
		"system's authorities":  {[]string{"--kafka", at["SSL"], "--kafka-tls"}, "as --kafka-ca"},
		"no TLS":                {[]string{"--kafka", at["SSL"]}, "--kafka-tls"},
		"needless TLS":          {trusting("PLAINTEXT"), "--kafka-tls"},
		"no client certificate": {trusting("MUTUAL"), "--kafka-cert"},
		"a stranger's":          {trusting("MUTUAL", "--kafka-cert", stranger.issue(t).both), "--kafka-cert"},
		"another's key":         {trusting("MUTUAL", "--kafka-cert", client.cert, "--kafka-key", stranger.key), "not a PEM certificate and its key"},
	} {
		t.Run(name, func(t *testing.T) {
			fails(t, c.advice, append([]string{"publisher", "import", sampleLogs}, c.flags...)...)
			fails(t, c.advice, append([]string{"collector", "--clickhouse", rig.ClickHouse(t).DSN}, c.flags...)...)
		})
	}

	t.Run("a follower says what is wrong, and waits", func(t *testing.T) {
		launch(t, append(followNM(t), trusting("SASL_SSL", login("plain", wrong)...)...)...).WaitFor(t, "tried again.*check --kafka-user and its password")
	})
}

func followNM(t *testing.T, flags ...string) []string {
	log := sampleLogs + "/hadoop-yarn-nodemanager-worker1.log"
	return append([]string{"publisher", "nm", "--log", log, "--state", t.TempDir(), "--timezone", "UTC", "--rest", "none"}, flags...)
}
