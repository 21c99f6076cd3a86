// Package rig gives tests real servers and processes. Everything listens on loopback and ends with the test process.
//
// A package that uses it needs
//
//	func TestMain(m *testing.M) { rig.Main(m) }
//
// A missing prerequisite skips the test with a line on the terminal, and fails it when CI=true.
package rig

import (
	"crypto/rand"
	"fmt"
	"log"
	mathrand "math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/up/embedded/clickhouse"
)

// shared is what lasts as long as the test process.
var shared struct {
	dir string
	// packageDir is inside the module, wherever a test changes to.
	packageDir string
	mutex      sync.Mutex
	stops      []func()
}

// Main runs the tests, stops the shared servers and exits.
func Main(m *testing.M) {
	clickhouse.RunIfChild()
	var err error
	if shared.packageDir, err = os.Getwd(); err != nil {
		log.Fatal(err)
	}
	if shared.dir, err = os.MkdirTemp("", "yarntrail-rig-"); err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	for _, stop := range slices.Backward(shared.stops) {
		stop()
	}
	_ = os.RemoveAll(shared.dir)
	os.Exit(code)
}

func atExit(stop func()) {
	shared.mutex.Lock()
	defer shared.mutex.Unlock()
	shared.stops = append(shared.stops, stop)
}

func needMain(t testing.TB) {
	t.Helper()
	require.NotEmpty(t, shared.dir, "this package needs: func TestMain(m *testing.M) { rig.Main(m) }")
}

// FreePort returns a loopback port that nothing listens on, and that stays free until its user starts or restarts.
// It is below the range from which the kernel hands out ports, and holding its UDP twin keeps other tests from picking it.
func FreePort(t testing.TB) int {
	t.Helper()
	for range 1000 {
		port := 20000 + mathrand.IntN(12000)
		address := fmt.Sprintf("127.0.0.1:%d", port)
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		atExit(func() { _ = claim.Close() })
		if listener, err := net.Listen("tcp", address); err == nil {
			require.NoError(t, listener.Close())
			return port
		}
	}
	t.Fatal("found no free port")
	return 0
}

// uniqueName is valid for both a database and a topic.
func uniqueName() string { return "test_" + strings.ToLower(rand.Text()[:12]) }
