package cli

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"

	"github.com/yarntrail/yarntrail/internal/platform/secret"
)

// ClientTLS is the flags that secure the connections to one kind of server. They are embedded with a prefix.
type ClientTLS struct {
	TLS  bool   `name:"tls" help:"Connect to ${server} with TLS, trusting the system's authorities."`
	CA   string `name:"ca" placeholder:"FILE" help:"Connect to ${server} with TLS, trusting the PEM certificates in this file."`
	Cert string `placeholder:"FILE" help:"PEM certificate to show to ${server}, for mutual TLS."`
	Key  string `placeholder:"FILE" help:"Its PEM key, if that is in a file of its own."`
}

// Config returns nil if no flag is set. The prefix is that of the flags, such as --kafka.
func (c ClientTLS) Config(prefix string) (*tls.Config, error) {
	if c == (ClientTLS{}) {
		return nil, nil
	}
	if c.Key != "" && c.Cert == "" {
		return nil, Usagef("%[1]s-key needs %[1]s-cert", prefix)
	}
	authorities, err := secret.Authorities(c.CA)
	if err != nil {
		return nil, fmt.Errorf("%s-ca: %w", prefix, err)
	}
	config := &tls.Config{RootCAs: authorities}
	if c.Cert != "" {
		pair, err := secret.KeyPair(c.Cert, c.Key)
		if err != nil {
			return nil, fmt.Errorf("%[1]s-cert and %[1]s-key: %w", prefix, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// TLSAdvice says which of the flags with this prefix to change after a failed handshake, or "" after any other error.
func TLSAdvice(prefix string, err error) string {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Sprintf("pass the authority that signed the server's certificate as %s-ca", prefix)
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "reach the server by a name that is in its certificate"
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return fmt.Sprintf("this port does not speak TLS: check the port in %s", prefix)
	}
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		return fmt.Sprintf("the server refused the handshake: pass a certificate that it trusts as %[1]s-cert and %[1]s-key", prefix)
	}
	return ""
}
