// Package database has the flags for ClickHouse. It is apart from cli so that a publisher links no driver.
package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"syscall"

	"github.com/yarntrail/yarntrail/internal/cli"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/store/migrate"
)

// Flags are those of a command that needs a ClickHouse server.
type Flags struct {
	DSN    secret.Value `name:"clickhouse" required:"" placeholder:"DSN" help:"ClickHouse, as clickhouse://USER@HOST:9000/DATABASE."`
	Access Access       `embed:""`
}

// Config reads the secrets.
func (f Flags) Config() (store.Config, error) { return f.Access.Config(f.DSN) }

// Check reads the address and the secrets, and contacts no server.
func (f Flags) Check() error {
	config, err := f.Config()
	if err != nil {
		return err
	}
	history, err := store.Open(config)
	if err != nil {
		return fmt.Errorf("--clickhouse: %w", err)
	}
	return history.Close()
}

// Access is the flags for a secured server.
type Access struct {
	TLS          cli.ClientTLS `embed:"" prefix:"clickhouse-" set:"server=ClickHouse" group:"ClickHouse security"`
	PasswordFile string        `name:"clickhouse-password-file" group:"ClickHouse security" placeholder:"FILE" help:"File with the user's password. Without it, YARNTRAIL_CLICKHOUSE_PASSWORD is read, and then the DSN."`
}

// A bare /, ? or # ends a URL's host early, and the password would show in errors as the host and database.
var cutPassword = regexp.MustCompile(`://[^/?#]*[/?#].*@`)

// Config reads the secrets.
func (a Access) Config(dsn secret.Value) (config store.Config, err error) {
	if cutPassword.MatchString(dsn.Reveal()) {
		return config, cli.Usagef("--clickhouse has an @ after its host: percent-encode the password, or pass it with --clickhouse-password-file")
	}
	config.DSN = dsn
	if config.Password, err = secret.Password(a.PasswordFile, "YARNTRAIL_CLICKHOUSE_PASSWORD"); err != nil {
		return config, fmt.Errorf("--clickhouse-password-file: %w", err)
	}
	config.TLS, err = a.TLS.Config("--clickhouse")
	return config, err
}

// Misconfigured reports whether an error will last until a flag is changed.
func Misconfigured(err error) bool {
	return errors.Is(err, store.ErrDenied) || errors.Is(err, store.ErrTooOld) || errors.Is(err, migrate.ErrLayout) || cli.TLSAdvice("--clickhouse", err) != ""
}

// WithAdvice says which flag to change, if the error is one of connecting.
func WithAdvice(err error) error {
	if advice := cli.TLSAdvice("--clickhouse", err); advice != "" {
		return fmt.Errorf("%w; %s", err, advice)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return fmt.Errorf("%w; check --clickhouse, and that the server runs", err)
	}
	// The driver has no type for the TLS alert that it reads as a packet.
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || err != nil && strings.Contains(err.Error(), "unexpected packet") {
		return fmt.Errorf("%w; the port must be the native protocol's, usually 9000, or 9440 with --clickhouse-tls or --clickhouse-ca", err)
	}
	return err
}

// Readiness returns the check behind /readyz. Anybody may ask that, so its errors name no host or user.
func Readiness(history *store.Store) func(context.Context) error {
	return func(ctx context.Context) error {
		err := history.CheckSchema(ctx)
		if err == nil || store.Overloaded(err) {
			return nil
		}
		for _, cause := range []error{migrate.ErrOutdated, migrate.ErrTooNew, migrate.ErrLayout, store.ErrDenied, store.ErrTooOld} {
			if errors.Is(err, cause) {
				return cause
			}
		}
		return store.ErrUnavailable
	}
}
