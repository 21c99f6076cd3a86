package yarnrest

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/internal/platform/kerberos"
)

// Access is what secured daemons need.
type Access struct {
	// Authorities sign the daemons' certificates. Nil means the system's.
	Authorities *x509.CertPool
	// Kerberos, if set, answers SPNEGO challenges.
	Kerberos *kerberos.Login
}

// HTTP returns a client that uses no proxy. It checks the files and sends nothing.
func (a Access) HTTP() (*http.Client, error) {
	transport := newTransport(a.Authorities)
	if a.Kerberos == nil {
		return &http.Client{Transport: transport}, nil
	}
	negotiator, err := kerberos.NewTransport(*a.Kerberos, transport)
	if err != nil {
		return nil, err
	}
	// Hadoop's cookie stands in for a ticket until it expires.
	jar, err := cookiejar.New(nil)
	return &http.Client{Transport: negotiator, Jar: jar}, err
}

func newTransport(authorities *x509.CertPool) *http.Transport {
	return &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authorities}, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute}
}

// withAdvice says what to change after a failed handshake.
func withAdvice(err error) error {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("%w; pass the daemon's certificate authority as --rest-ca", err)
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return fmt.Errorf("%w; the web address must have a name that is in the certificate", err)
	}
	return err
}

// denialAdvice tells Hadoop's ways of refusing apart. Only Kerberos offers Negotiate.
func denialAdvice(response *http.Response) string {
	switch {
	case response.Request != nil && strings.HasPrefix(response.Request.Header.Get("Authorization"), kerberos.Scheme):
		return "the daemon refused the Kerberos ticket; its log says why"
	case strings.HasPrefix(response.Header.Get("WWW-Authenticate"), kerberos.Scheme):
		return "the daemon wants Kerberos: pass --rest-keytab"
	case response.StatusCode == http.StatusUnauthorized:
		return "pass a user name as --rest-user"
	}
	return "ask as a member of yarn.admin.acl"
}
