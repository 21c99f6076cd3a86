package cli

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/platform/telemetry"
	"github.com/yarntrail/yarntrail/internal/query/auth"
	"github.com/yarntrail/yarntrail/internal/query/routes"
)

// ServerAccess is the flags that say who may use the HTTP API.
type ServerAccess struct {
	Readers `embed:""`

	TLSCert              string `name:"tls-cert" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKey               string `name:"tls-key" placeholder:"FILE" help:"Its PEM key, if that is in a file of its own."`
	AllowUnauthenticated bool   `help:"Listen on another address than loopback even with no way to log in."`
}

// Server is the HTTP API's port.
type Server struct {
	address *net.TCPAddr
	// name is the host that the user wrote.
	name     string
	auth     auth.Config
	tls      *tls.Config
	listener net.Listener
}

// Listen reads the secrets and opens the port, unless that would let strangers in.
func (a ServerAccess) Listen(address Address) (*Server, error) {
	server, err := a.prepare(address)
	if err != nil {
		return nil, err
	}
	if server.listener, err = net.ListenTCP("tcp", server.address); err != nil {
		return nil, fmt.Errorf("%w; pass another --listen, with port 0 for any free one", err)
	}
	if server.tls != nil {
		server.listener = tls.NewListener(server.listener, server.tls)
	}
	return server, nil
}

// Check fails where Listen would, but opens no port.
func (a ServerAccess) Check(address Address) error {
	_, err := a.prepare(address)
	return err
}

// prepare opens no port.
func (a ServerAccess) prepare(address Address) (s *Server, err error) {
	s = &Server{}
	s.name, _, _ = net.SplitHostPort(string(address))
	if s.address, err = net.ResolveTCPAddr("tcp", string(address)); err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if s.auth, err = a.config(); err != nil {
		return nil, err
	}
	if !s.address.IP.IsLoopback() && !s.auth.Enabled() && !a.AllowUnauthenticated {
		return nil, Usagef("--listen %s would show every application to whoever can reach it: "+
			"pass --token-file, --keytab or --oidc-issuer, or else --allow-unauthenticated", address)
	}
	s.tls, err = a.tlsConfig()
	return s, err
}

func (a ServerAccess) tlsConfig() (*tls.Config, error) {
	if a.TLSCert == "" {
		if a.TLSKey != "" {
			return nil, Usagef("--tls-key needs --tls-cert")
		}
		return nil, nil
	}
	pair, err := secret.KeyPair(a.TLSCert, a.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}}, nil
}

// URL has the port that was taken.
func (s *Server) URL() string {
	if s.tls != nil {
		return "https://" + s.listener.Addr().String()
	}
	return "http://" + s.listener.Addr().String()
}

// Close gives the port back.
func (s *Server) Close() error { return s.listener.Close() }

// Serve answers with api, metrics and health until ctx is cancelled. Only health needs no authentication.
func (s *Server) Serve(ctx context.Context, api http.Handler, monitor *Monitor, ready func(context.Context) error) error {
	status := monitor.telemetry.Handler(ready)
	private := http.NewServeMux()
	private.Handle("/", telemetry.Instrument(monitor.telemetry, api))
	private.Handle("/metrics", auth.ForAdmins(status))

	mux := http.NewServeMux()
	mux.Handle("/", s.guard(private, monitor.Log))
	mux.Handle("/healthz", status)
	mux.Handle("/readyz", status)
	return serve(ctx, s.listener, under(s.auth.Base, mux), monitor.Log)
}

func (s *Server) guard(next http.Handler, log *slog.Logger) http.Handler {
	local := s.address.IP.IsLoopback()
	switch {
	case s.auth.Enabled():
		if !local && s.tls == nil {
			log.Warn("tokens, cookies and answers cross the network in the clear; pass --tls-cert unless a proxy adds TLS")
		}
		s.auth.Log = log
		return auth.Require(s.auth, next)
	case local:
		return auth.LocalOnly(s.name, next)
	}
	log.Warn("the API has no authentication: whoever can reach this address can read every application", "listen", s.address)
	return next
}

// Authenticates reports whether readers must say who they are.
func (s *Server) Authenticates() bool { return s.auth.Enabled() }

// under takes paths with the base and without, since some proxies cut it off and some do not.
func under(base string, next http.Handler) http.Handler {
	if base == "" {
		return next
	}
	inside := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(routes.WithBase(r.Context(), base)))
	})
	mux := http.NewServeMux()
	mux.Handle("/", inside)
	mux.Handle(base+"/", http.StripPrefix(base, inside))
	return mux
}
