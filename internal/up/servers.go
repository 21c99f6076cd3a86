package up

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/yarntrail/yarntrail/internal/cli"
	"github.com/yarntrail/yarntrail/internal/collector"
	"github.com/yarntrail/yarntrail/internal/platform/retry"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/up/embedded"
	"github.com/yarntrail/yarntrail/internal/up/embedded/broker"
	"github.com/yarntrail/yarntrail/internal/up/embedded/clickhouse"
)

// The embedded servers keep off the usual ports, where a client may expect a real server.
const (
	brokerPort         = 19092
	clickHouseTCPPort  = 19000
	clickHouseHTTPPort = 18123
	databaseName       = "yarntrail"
)

// servers is the Kafka and the ClickHouse in use. The pointers are nil for those that the user runs.
type servers struct {
	bus    cli.Bus
	broker *broker.Broker
	// brokerPasswordFile is empty if the broker is open to all.
	brokerPasswordFile string

	store        store.Config
	clickHouse   *clickhouse.Server
	passwordFile string
}

func startServers(ctx context.Context, config Config) (*servers, error) {
	data, err := filepath.Abs(config.Data)
	if err != nil {
		return nil, err
	}
	s := &servers{bus: config.Bus, store: config.Store}
	if len(s.bus.Brokers) == 0 {
		if err := s.startBroker(filepath.Join(data, "kafka"), config.Server.Authenticates()); err != nil {
			return nil, err
		}
	}
	if !s.store.DSN.IsSet() {
		dir := filepath.Join(data, "clickhouse")
		s.clickHouse, err = clickhouse.Start(ctx, clickhouse.Config{
			Dir:      dir,
			Library:  config.Library,
			TCPPort:  clickHouseTCPPort,
			HTTPPort: clickHouseHTTPPort,
			Notices:  config.Notices,
		})
		if err != nil {
			return nil, errors.Join(err, s.stop())
		}
		s.store, s.passwordFile = store.Config{DSN: secret.New(s.clickHouse.DSN(databaseName))}, filepath.Join(dir, embedded.PasswordFile)
	}
	return s, nil
}

// startBroker locks the broker whenever the API is locked, because whoever may use it can read and write any history.
func (s *servers) startBroker(dir string, locked bool) (err error) {
	config := broker.Config{Dir: dir, Port: brokerPort}
	if locked {
		if config.Password, err = embedded.Password(dir); err != nil {
			return err
		}
		if s.bus.SASL, err = scram.Mechanism(scram.SHA256, broker.User, config.Password.Reveal()); err != nil { // which quotes the password
			return fmt.Errorf("%q has a character that SCRAM forbids: delete it for a new password", filepath.Join(dir, embedded.PasswordFile))
		}
		s.brokerPasswordFile = filepath.Join(dir, embedded.PasswordFile)
	}
	if s.broker, err = broker.Start(config); err == nil {
		s.bus.Brokers = []string{s.broker.Addr()}
	}
	return err
}

// trimBroker keeps the embedded broker small until ctx ends. The history is in ClickHouse.
func (s *servers) trimBroker(ctx context.Context, group string, config Config) error {
	const (
		keptRecords = 20_000 // of each partition
		keptFor     = 24 * time.Hour
	)
	var hooks []string
	for _, hook := range config.Webhooks {
		hooks = append(hooks, collector.WebhookGroup(group, hook.Name))
	}
	for s.broker != nil {
		cutoff := time.Now().Add(-keptFor)
		if err := errors.Join(s.broker.Trim(s.bus.Topic, keptRecords, cutoff, group), s.broker.Trim(config.Outcomes, keptRecords, cutoff, hooks...)); err != nil {
			return err
		}
		if !retry.Sleep(ctx, 2*time.Second) {
			return nil
		}
	}
	return nil
}

// describe says how to reach the servers, and shows no password.
func (s *servers) describe(out io.Writer) {
	lines := []string{fmt.Sprintf("kafka: %s %s", s.bus, s.bus.Topic)}
	if s.brokerPasswordFile != "" {
		lines = append(lines, fmt.Sprintf("kafka login: --kafka-sasl scram-sha-256 --kafka-user %s --kafka-password-file %s", broker.User, shellQuote(s.brokerPasswordFile)))
	}
	if dsn, err := url.Parse(s.store.DSN.Reveal()); err == nil {
		lines = append(lines, "clickhouse: "+dsn.Host+dsn.Path)
	}
	if s.clickHouse != nil {
		lines = append(lines, fmt.Sprintf(`sql: curl -u "%s:$(cat %s)" '%s/?database=%s' -d 'SELECT id, name, state FROM apps LIMIT 10'`,
			s.clickHouse.User(), shellQuote(s.passwordFile), s.clickHouse.HTTPURL(), databaseName))
	}
	fmt.Fprintln(out, strings.Join(lines, "\n"))
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// watch returns an error if the embedded ClickHouse ends before ctx does.
func (s *servers) watch(ctx context.Context) error {
	if s.clickHouse == nil {
		return nil
	}
	select {
	case <-ctx.Done():
		return nil
	case <-s.clickHouse.Done():
		return s.clickHouse.Stop()
	}
}

// stop returns an error if ClickHouse had ended by itself.
func (s *servers) stop() error {
	if s.broker != nil {
		s.broker.Stop()
	}
	if s.clickHouse != nil {
		return s.clickHouse.Stop()
	}
	return nil
}
