// Package store connects to ClickHouse, on one server or on shards. The packages below it each have one job there, and none knows a rule of the history.
package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/store/migrate"
)

// What a Config's zero values stand for.
const (
	DefaultDatabase     = "yarntrail"
	DefaultQueryTimeout = 30 * time.Second
	DefaultQueryMemory  = 2 << 30
)

const defaultConnections = 10

// Config says which ClickHouse to use.
type Config struct {
	// DSN is of the form clickhouse://user:password@host:9000/database.
	DSN secret.Value
	// Password, if set, replaces the DSN's.
	Password secret.Value
	// TLS, if set, turns TLS on and replaces what the DSN says about it.
	TLS *tls.Config
	// Cluster, if set, is the ClickHouse cluster over which the database is sharded. Only migrations need it.
	Cluster string
	// QueryTimeout and QueryMemory, in bytes, limit each read. Zero means the default.
	QueryTimeout time.Duration
	QueryMemory  uint64
}

// Store is a pool of connections to one database. It is safe for concurrent use.
type Store struct {
	conn driver.Conn
	// control is for checks of the schema, which must not wait behind readers.
	control              driver.Conn
	reads                *queue
	options              *clickhouse.Options
	cluster              string
	queryTimeout         time.Duration
	queryMemory          uint64
	hasDateMode, sharded atomic.Pointer[bool]
	recentEnough         atomic.Bool
	lastTopology         topologyCache
	// fixedSettings is set once the server has refused to let this user change any.
	fixedSettings atomic.Bool
	// shard is set in the store of one shard.
	shard *oneShard
}

// Open returns a store, which connects when it is first used.
func Open(config Config) (*Store, error) {
	options, err := clickhouse.ParseDSN(config.DSN.Reveal())
	if err != nil {
		// The parser's message can quote the password.
		return nil, errors.New("the ClickHouse address is not of the form clickhouse://user:password@host:9000/database")
	}
	options.Auth.Database = cmp.Or(options.Auth.Database, DefaultDatabase)
	options.Auth.Password = cmp.Or(config.Password.Reveal(), options.Auth.Password)
	options.TLS = cmp.Or(config.TLS, options.TLS)
	options.DialTimeout = cmp.Or(options.DialTimeout, 5*time.Second)
	options.MaxOpenConns = cmp.Or(options.MaxOpenConns, defaultConnections)
	options.MaxIdleConns = cmp.Or(options.MaxIdleConns, options.MaxOpenConns)
	s := &Store{
		options: options, cluster: config.Cluster,
		queryTimeout: cmp.Or(config.QueryTimeout, DefaultQueryTimeout), queryMemory: cmp.Or(config.QueryMemory, DefaultQueryMemory),
	}
	s.reads = newQueue(options.MaxOpenConns, maxWaitingReads, max(s.queryTimeout, DefaultQueryTimeout))
	if s.conn, err = s.connect(options.Addr, options.Auth.Database); err == nil {
		s.control, err = s.connect(options.Addr, options.Auth.Database)
	}
	if err != nil {
		return nil, fmt.Errorf("open ClickHouse: %w", err)
	}
	return s, nil
}

// Conn is for the packages below this one.
func (s *Store) Conn() driver.Conn { return s.conn }

// Close releases the connections.
func (s *Store) Close() error { return errors.Join(s.conn.Close(), s.control.Close()) }

// Migrate creates the database and brings its schema up to date.
func (s *Store) Migrate(ctx context.Context) error {
	if err := s.checkVersionOnce(ctx); err != nil {
		return s.Describe(err)
	}
	if s.cluster != "" {
		return s.Describe(s.migrateCluster(ctx))
	}
	err := migrate.Server(ctx, s.conn)
	if hasCode(err, codeUnknownDatabase) {
		if err = s.createDatabase(ctx, s.options.Addr, s.options.Auth.Database); err == nil {
			err = migrate.Server(ctx, s.conn)
		}
	}
	return s.Describe(err)
}

// CheckSchema reports whether the database can be reached and has this program's schema.
func (s *Store) CheckSchema(ctx context.Context) error {
	if err := s.checkVersionOnce(ctx); err != nil {
		return s.Describe(err)
	}
	err := migrate.Check(ctx, s.control)
	if hasCode(err, codeUnknownDatabase) {
		err = migrate.ErrOutdated
	}
	if err == nil && s.cluster != "" {
		_, err = s.layout(ctx)
	}
	return s.Describe(err)
}

// connect opens another pool with this store's user, password and TLS.
func (s *Store) connect(addresses []string, database string) (driver.Conn, error) {
	options := *s.options
	options.Addr, options.Auth.Database = addresses, database
	return clickhouse.Open(&options)
}

func (s *Store) createDatabase(ctx context.Context, addresses []string, name string) error {
	conn, err := s.connect(addresses, "")
	if err != nil {
		return err
	}
	err = conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS {name:Identifier}", clickhouse.Named("name", name))
	return errors.Join(err, conn.Close())
}

// Describe says which server and database an error is from.
func (s *Store) Describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("ClickHouse at %s, database %s: %w", strings.Join(s.options.Addr, ","), s.options.Auth.Database, WithCause(Denial(err)))
}
