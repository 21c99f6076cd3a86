package security

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// identity is a certificate and its key. The strings are paths of PEM files.
type identity struct {
	pair            tls.Certificate
	cert, key, both string
}

func newAuthority(t *testing.T) *identity {
	return sign(t, nil, &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
}

// issue returns an identity for a client, or for a server on loopback.
func (authority *identity) issue(t *testing.T) *identity {
	return sign(t, authority, &x509.Certificate{DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
}

func (authority *identity) trust() *tls.Config {
	pool := x509.NewCertPool()
	pool.AddCert(authority.pair.Leaf)
	return &tls.Config{RootCAs: pool}
}

func sign(t *testing.T, authority *identity, template *x509.Certificate) *identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template.Subject = pkix.Name{CommonName: rand.Text()}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	parent, parentKey := template, any(key)
	if authority != nil {
		parent, parentKey = authority.pair.Leaf, authority.pair.PrivateKey
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	require.NoError(t, err)
	return &identity{pair: pair, cert: file(t, string(certPEM)), key: file(t, string(keyPEM)), both: file(t, string(keyPEM)+string(certPEM))}
}
