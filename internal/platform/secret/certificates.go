package secret

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"
)

// Authorities returns the certificates in a PEM file. With no path it returns nil, which stands for the system's.
func Authorities(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	text, err := Text(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(text)) {
		return nil, fmt.Errorf("%q holds no PEM certificate; from a Java trust store, export one with keytool -exportcert -rfc", path)
	}
	return pool, nil
}

// KeyPair returns a certificate chain and its key, both in PEM. With no keyPath, one file holds both.
func KeyPair(certPath, keyPath string) (tls.Certificate, error) {
	keyPath = cmp.Or(keyPath, certPath)
	chain, err := Text(certPath)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := Text(keyPath)
	if err != nil {
		return tls.Certificate{}, err
	}
	if strings.Contains(key, "BEGIN ENCRYPTED") || strings.Contains(key, "Proc-Type: 4,ENCRYPTED") {
		return tls.Certificate{}, fmt.Errorf("the key in %q has a passphrase; remove it with openssl pkey", keyPath)
	}
	pair, err := tls.X509KeyPair([]byte(chain), []byte(key))
	if err != nil {
		return pair, fmt.Errorf("%q and %q are not a PEM certificate and its key: %w", certPath, keyPath, err)
	}
	return pair, nil
}
