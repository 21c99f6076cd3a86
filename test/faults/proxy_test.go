package faults

import (
	"bytes"
	"net"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// endOfStream is the last packet of ClickHouse's reply to an insert that succeeded.
const endOfStream = 5

// target is a kind of insert.
type target int

const (
	nothing target = iota
	ofEvents
	ofRecords
)

var (
	// An INSERT … SELECT does not match: no rows follow it.
	insertOfRows = regexp.MustCompile(`(?s)INSERT INTO\W+(\w+).*(VALUES|FORMAT Native)`)
	change       = regexp.MustCompile(`\b(INSERT INTO|(CREATE|ALTER|DROP|RENAME|EXCHANGE|TRUNCATE) (OR|TABLES?|VIEW|MATERIALIZED)) `)
)

func targetOf(data []byte) target {
	match := insertOfRows.FindSubmatch(data)
	if match == nil {
		return nothing
	}
	switch string(match[1]) {
	case "event_log":
		return ofEvents
	case "reject_log", "heartbeats":
		return nothing
	}
	return ofRecords
}

// trap waits in a proxy for the next insert of a kind.
type trap struct {
	target target
	// withholdRows keeps the insert from ClickHouse. Otherwise it is stored, and cut off before its reply.
	withholdRows bool
	sprung       chan struct{}
}

// proxy stands between one collector and ClickHouse.
type proxy struct {
	addr, server string
	trap         atomic.Pointer[trap]
	countdown    atomic.Pointer[countdown]
}

type countdown struct {
	left atomic.Int64
	over chan struct{}
}

// afterChanges signals when the nth statement that changes the database is on its way.
func (p *proxy) afterChanges(n int) <-chan struct{} {
	next := &countdown{over: make(chan struct{})}
	next.left.Store(int64(n))
	p.countdown.Store(next)
	return next.over
}

func (p *proxy) count(data []byte) {
	if c := p.countdown.Load(); c != nil && change.Match(data) && c.left.Add(-1) == 0 {
		close(c.over)
	}
}

func startProxy(t *testing.T, server string) *proxy {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	p := &proxy{addr: listener.Addr().String(), server: server}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.serve(client)
		}
	}()
	return p
}

func (p *proxy) set(target target, withholdRows bool) (sprung <-chan struct{}) {
	next := &trap{target: target, withholdRows: withholdRows, sprung: make(chan struct{})}
	p.trap.Store(next)
	return next.sprung
}

func (p *proxy) take(inserting target) *trap {
	if caught := p.trap.Load(); caught != nil && caught.target == inserting && p.trap.CompareAndSwap(caught, nil) {
		return caught
	}
	return nil
}

// serve follows the native protocol, in which a client sends its statement, waits for the columns and sends the rows.
func (p *proxy) serve(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", p.server)
	if err != nil {
		return
	}
	defer server.Close()

	var announced, rowsDue atomic.Bool
	var cutting atomic.Pointer[trap]
	var sending sync.WaitGroup
	sending.Go(func() {
		defer server.Close()
		withholding, inserting := false, nothing
		relay(client, server, func(data []byte) bool {
			if rowsDue.Swap(false) {
				if caught := p.take(inserting); caught != nil && caught.withholdRows {
					withholding = true
					close(caught.sprung)
				} else if caught != nil {
					cutting.Store(caught)
				}
			} else if inserting = targetOf(data); inserting != nothing {
				announced.Store(true)
			}
			p.count(data)
			return !withholding
		})
	})
	stored := false
	relay(server, client, func(data []byte) bool {
		if announced.Swap(false) {
			rowsDue.Store(true)
		}
		if cutting.Load() == nil {
			return true
		}
		// No end follows a refusal, for which the client would wait in vain.
		if stored = data[len(data)-1] == endOfStream; stored || bytes.Contains(data, []byte("DB::Exception")) {
			_ = server.Close()
		}
		return false
	})
	_ = client.Close()
	sending.Wait() // it may be taking a trap
	if caught := cutting.Load(); stored {
		close(caught.sprung)
	} else if caught != nil { // another fault came first
		p.trap.Store(caught)
	}
}

// relay copies what pass lets through, until either side fails.
func relay(from, to net.Conn, pass func([]byte) bool) {
	buffer := make([]byte, 64<<10)
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		if !pass(buffer[:n]) {
			continue
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
