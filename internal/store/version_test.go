package store_test

import (
	"net"
	"testing"

	"github.com/ClickHouse/ch-go/proto"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/store"
)

// greetAs plays a server as far as its greeting, and then answers every packet as a ping.
func greetAs(t *testing.T, major, minor int) (address string) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	const revision = 54450 // in which nothing follows the greetings
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			var reply proto.Buffer
			(&proto.ServerHello{Name: "ClickHouse", Major: major, Minor: minor, Patch: 1, Revision: revision, Timezone: "UTC"}).EncodeAware(&reply, revision)
			for _, err := conn.Read(make([]byte, 1024)); err == nil; _, err = conn.Read(make([]byte, 1024)) {
				_, _ = conn.Write(reply.Buf)
				reply.Reset()
				proto.ServerCodePong.Encode(&reply)
			}
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestAnOlderServerIsRefused(t *testing.T) {
	for want, version := range map[string][2]int{"24.3.1": {24, 3}, "23.12.1": {23, 12}} {
		s, err := store.Open(store.Config{DSN: secret.New("clickhouse://" + greetAs(t, version[0], version[1]))})
		require.NoError(t, err)
		require.ErrorContains(t, s.Migrate(t.Context()), "must be ClickHouse 24.8 or later, and is "+want)
		require.ErrorIs(t, s.CheckSchema(t.Context()), store.ErrTooOld)
		require.NoError(t, s.Close())
	}
}
