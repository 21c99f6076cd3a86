package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/yarntrail/yarntrail/internal/platform/kafkalogin"
	"github.com/yarntrail/yarntrail/internal/platform/kerberos"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
)

const kafkaPasswordVariable = "YARNTRAIL_KAFKA_PASSWORD"

// KafkaLogin is the flags of SASL.
type KafkaLogin struct {
	Mechanism    Mechanism `name:"kafka-sasl" placeholder:"NAME" help:"SASL mechanism: plain, scram-sha-256, scram-sha-512, gssapi, oauthbearer or aws-msk-iam."`
	User         string    `name:"kafka-user" placeholder:"USER" help:"User name, OAuth's client id, or the principal if the keytab has several."`
	PasswordFile string    `name:"kafka-password-file" placeholder:"FILE" help:"File with the password, or OAuth's client secret. Without it, YARNTRAIL_KAFKA_PASSWORD is read."`
	Keytab       string    `name:"kafka-keytab" placeholder:"FILE" help:"For gssapi, the keytab to log in with."`
	Service      string    `name:"kafka-service-name" placeholder:"NAME" help:"For gssapi, the first part of the brokers' principals. The default is kafka."`
	Krb5Conf     string    `name:"krb5-conf" default:"/etc/krb5.conf" env:"YARNTRAIL_KRB5_CONF,KRB5_CONFIG" help:"The file that names the KDC."`
	TokenURL     string    `name:"kafka-token-url" placeholder:"URL" help:"For oauthbearer, where a client gets its tokens."`
	Scope        string    `name:"kafka-scope" placeholder:"TEXT" help:"The scopes to ask for there, with spaces between."`
	TokenFile    string    `name:"kafka-token-file" placeholder:"FILE" help:"For oauthbearer, a file in which another program keeps a valid token."`
	Extensions   string    `name:"kafka-extensions" placeholder:"NAME=VALUE,..." help:"For oauthbearer, SASL extensions such as logicalCluster."`
}

// Mechanism is the name of a SASL mechanism, in lower case.
type Mechanism string

const (
	gssapi      Mechanism = "gssapi"
	oauthBearer Mechanism = "oauthbearer"
	mskIAM      Mechanism = "aws-msk-iam"
)

var scramAlgorithms = map[Mechanism]scram.Algorithm{"scram-sha-256": scram.SHA256, "scram-sha-512": scram.SHA512}

// UnmarshalText also takes the spelling of Kafka's own settings.
func (m *Mechanism) UnmarshalText(text []byte) error {
	*m = Mechanism(strings.ReplaceAll(strings.ToLower(string(text)), "_", "-"))
	if !slices.Contains([]Mechanism{"", "plain", gssapi, oauthBearer, mskIAM}, *m) && scramAlgorithms[*m] == nil {
		return fmt.Errorf("expected plain, scram-sha-256, scram-sha-512, gssapi (which is Kerberos), oauthbearer or aws-msk-iam but got %q", text)
	}
	return nil
}

// mechanism is nil without SASL.
func (l KafkaLogin) mechanism() (sasl.Mechanism, error) {
	switch {
	case (l.Keytab != "") != (l.Mechanism == gssapi) || l.Service != "" && l.Mechanism != gssapi:
		return nil, Usagef("Kerberos needs --kafka-sasl gssapi and --kafka-keytab")
	case (l.TokenURL+l.TokenFile != "") != (l.Mechanism == oauthBearer) || l.TokenURL != "" && l.TokenFile != "" || l.Scope+l.Extensions != "" && l.Mechanism != oauthBearer:
		return nil, Usagef("OAuth needs --kafka-sasl oauthbearer, and either --kafka-token-url or --kafka-token-file")
	case l.Mechanism == gssapi:
		login := kerberos.Login{Keytab: l.Keytab, Principal: l.User, PrincipalFlag: "--kafka-user", Config: l.Krb5Conf}
		if err := login.Check(); err != nil {
			return nil, fmt.Errorf("--kafka-keytab: %w", err)
		}
		return kafkalogin.Kerberos(login, cmp.Or(l.Service, "kafka")), nil
	case l.Mechanism == oauthBearer:
		return l.withToken()
	case l.Mechanism == mskIAM:
		return kafkalogin.IAM()
	case l.Mechanism == "" && l.User == "" && l.PasswordFile == "":
		return nil, nil
	}
	return l.withPassword()
}

func (l KafkaLogin) password() (secret.Value, error) {
	password, err := secret.Password(l.PasswordFile, kafkaPasswordVariable)
	if err != nil {
		return password, fmt.Errorf("--kafka-password-file: %w", err)
	}
	if l.Mechanism == "" || l.User == "" || !password.IsSet() {
		return password, Usagef("SASL needs --kafka-sasl, --kafka-user, and --kafka-password-file or %s", kafkaPasswordVariable)
	}
	return password, nil
}

func (l KafkaLogin) withPassword() (sasl.Mechanism, error) {
	password, err := l.password()
	if err != nil {
		return nil, err
	}
	algorithm, isSCRAM := scramAlgorithms[l.Mechanism]
	if !isSCRAM {
		return plain.Mechanism{Username: l.User, Password: password.Reveal()}, nil
	}
	mechanism, err := scram.Mechanism(algorithm, l.User, password.Reveal())
	if err != nil { // which quotes the password
		return nil, errors.New("the Kafka user or password has a character that SCRAM forbids, such as a tab")
	}
	return mechanism, nil
}

func (l KafkaLogin) withToken() (sasl.Mechanism, error) {
	extensions := map[string]string{}
	for pair := range strings.FieldsFuncSeq(l.Extensions, func(r rune) bool { return r == ',' || r == ' ' }) {
		name, value, found := strings.Cut(pair, "=")
		if extensions[name] = value; !found {
			return nil, Usagef("--kafka-extensions: expected NAME=VALUE but got %q", pair)
		}
	}
	if l.TokenFile != "" {
		token := func() (string, error) {
			text, err := secret.Password(l.TokenFile, "")
			return strings.TrimSpace(text.Reveal()), err
		}
		if _, err := token(); err != nil {
			return nil, fmt.Errorf("--kafka-token-file: %w", err)
		}
		return kafkalogin.OAuth(token, extensions), nil
	}
	if err := secret.CheckPrivate(l.TokenURL); err != nil {
		return nil, Usagef("--kafka-token-url: %w", err)
	}
	password, err := l.password()
	client := clientcredentials.Config{ClientID: l.User, ClientSecret: password.Reveal(), TokenURL: l.TokenURL, Scopes: strings.Fields(l.Scope)}
	return kafkalogin.OAuth(kafkalogin.Issued(client), extensions), err
}
