package cli

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/yarntrail/yarntrail/internal/platform/secret"
)

const kafkaPasswordVariable = "YARNTRAIL_KAFKA_PASSWORD"

// Kafka is the flags of a command that needs a Kafka cluster.
type Kafka struct {
	Brokers Brokers `name:"kafka" required:"" placeholder:"HOST:PORT,..." help:"Kafka brokers."`
	Topic   Topic   `default:"${topic}" help:"Kafka topic of the events."`

	Access KafkaAccess `embed:""`
}

// Connect reads the secrets and sends nothing.
func (k Kafka) Connect() (Bus, error) { return k.Access.Connect(k.Brokers, k.Topic) }

// KafkaAccess is the flags for a secured Kafka cluster.
type KafkaAccess struct {
	TLS          ClientTLS `embed:"" prefix:"kafka-" set:"server=Kafka" group:"Kafka security"`
	Mechanism    Mechanism `name:"kafka-sasl" group:"Kafka security" placeholder:"NAME" help:"SASL mechanism: plain, scram-sha-256 or scram-sha-512."`
	User         string    `name:"kafka-user" group:"Kafka security" placeholder:"USER" help:"User name for SASL."`
	PasswordFile string    `name:"kafka-password-file" group:"Kafka security" placeholder:"FILE" help:"File with the password for SASL. Without it, YARNTRAIL_KAFKA_PASSWORD is read."`
}

// Connect reads the secrets and sends nothing.
func (a KafkaAccess) Connect(brokers Brokers, topic Topic) (bus Bus, err error) {
	bus = Bus{Brokers: brokers, Topic: string(topic)}
	if bus.TLS, err = a.TLS.Config("--kafka"); err != nil {
		return bus, err
	}
	if a.Mechanism != "" || a.User != "" || a.PasswordFile != "" {
		bus.SASL, err = a.login()
	}
	return bus, err
}

func (a KafkaAccess) login() (sasl.Mechanism, error) {
	password, err := secret.Password(a.PasswordFile, kafkaPasswordVariable)
	if err != nil {
		return nil, fmt.Errorf("--kafka-password-file: %w", err)
	}
	if a.Mechanism == "" || a.User == "" || password == "" {
		return nil, Usagef("SASL needs --kafka-sasl, --kafka-user, and --kafka-password-file or %s", kafkaPasswordVariable)
	}
	algorithm, isSCRAM := scramAlgorithms[a.Mechanism]
	if !isSCRAM {
		return plain.Mechanism{Username: a.User, Password: password}, nil
	}
	mechanism, err := scram.Mechanism(algorithm, a.User, password)
	if err != nil { // which quotes the password
		return nil, errors.New("the Kafka user or password has a character that SCRAM forbids, such as a tab")
	}
	return mechanism, nil
}

// Mechanism is the name of a SASL mechanism, in lower case.
type Mechanism string

var scramAlgorithms = map[Mechanism]scram.Algorithm{"scram-sha-256": scram.SHA256, "scram-sha-512": scram.SHA512}

// UnmarshalText also takes the upper case of Kafka's own settings.
func (m *Mechanism) UnmarshalText(text []byte) error {
	*m = Mechanism(bytes.ToLower(text))
	if *m != "" && *m != "plain" && scramAlgorithms[*m] == nil {
		return fmt.Errorf("expected plain, scram-sha-256 or scram-sha-512 but got %q; there is no Kerberos or OAuth to Kafka", text)
	}
	return nil
}
