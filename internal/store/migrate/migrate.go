// Package migrate applies the schema's migrations to one ClickHouse server, or to each host of a cluster.
//
// Every statement of a migration is safe to repeat, so several collectors may migrate at once
// and any of them may die halfway.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/yarntrail/yarntrail/schema"
)

var (
	// ErrOutdated means that the database lacks migrations which this program needs.
	ErrOutdated = errors.New("the database's schema is missing or out of date: start a collector of this version, which migrates it")
	// ErrTooNew means that a later release has migrated the database.
	ErrTooNew = errors.New("the database's schema is newer than this program: upgrade it")
)

// Server applies the migrations that the connection's database lacks. It must not be a sharded one.
func Server(ctx context.Context, conn driver.Conn) error {
	if err := claim(ctx, conn, Layout{}); err != nil {
		return err
	}
	applied, err := pendingFrom(ctx, conn)
	if err != nil {
		return err
	}
	for i, name := range names()[applied:] {
		if err := apply(ctx, conn, applied+i+1, name); err != nil {
			return fmt.Errorf("apply %s: %w", name, err)
		}
	}
	return nil
}

// Check reports whether the connection's database has exactly this program's schema, sharded or not. It only reads.
func Check(ctx context.Context, conn driver.Conn) error {
	layout, err := ReadLayout(ctx, conn)
	if err != nil {
		return err
	}
	if layout.ShardOf != "" {
		return layout.Admit(Layout{})
	}
	applied, err := pendingFrom(ctx, conn)
	if err == nil && applied < len(names()) {
		return ErrOutdated
	}
	return err
}

// pendingFrom returns the index of the first migration that the database lacks.
func pendingFrom(ctx context.Context, conn driver.Conn) (int, error) {
	var version uint32
	if err := conn.QueryRow(ctx, "SELECT max(version) FROM schema_migrations").Scan(&version); err != nil {
		return 0, fmt.Errorf("read the schema's version: %w", err)
	}
	if known := len(names()); int(version) > known {
		return 0, fmt.Errorf("%w (it has version %d, and this program knows %d)", ErrTooNew, version, known)
	}
	return int(version), nil
}

func names() []string {
	found, _ := fs.Glob(schema.Migrations(), "migrations/*.sql") // the pattern is valid
	return found
}

func statements(name string) []string {
	text, _ := fs.ReadFile(schema.Migrations(), name) // names found it
	return strings.Split(strings.TrimSpace(string(text)), ";\n")
}

func apply(ctx context.Context, conn driver.Conn, version int, name string) error {
	for _, statement := range statements(name) {
		if err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return record(ctx, conn, version, name)
}

func record(ctx context.Context, conn driver.Conn, version int, name string) error {
	return conn.Exec(ctx, "INSERT INTO schema_migrations SELECT ?, ?", version, name)
}
