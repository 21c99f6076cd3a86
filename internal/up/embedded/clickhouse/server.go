// Package clickhouse runs a real ClickHouse server, from its makers' library, in a child of this process.
package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"

	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/up/embedded"
)

const (
	user         = "yarntrail"
	startTimeout = 2 * time.Minute
	stopTimeout  = 10 * time.Second
	// clickhouse-local listens only while a query runs, so the last one never ends.
	listenForever = "SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP; " +
		"SELECT sleepEachRow(1) FROM system.numbers SETTINGS max_block_size=1 FORMAT Null"
)

// Config says where a server keeps its data and where it listens.
type Config struct {
	// Dir holds the data, the password and the server's log. It is created if missing.
	Dir string
	// Library is the path of libchdb.so. If empty, the library is downloaded once into the user's cache.
	Library string
	// TCPPort and HTTPPort are on loopback. One that is 0 or taken becomes a free one.
	TCPPort, HTTPPort int
	// Notices, if set, is told of a download.
	Notices io.Writer
	// ExtraConfig is XML that is merged into the <clickhouse> element of the configuration, <users> included.
	ExtraConfig string
}

// Server is a running ClickHouse. It ends with this process at the latest.
type Server struct {
	dir               string
	password          secret.Value
	tcpAddr, httpAddr *net.TCPAddr
	child             *exec.Cmd
	done              chan struct{}
	stopped           func() error
}

// Start returns once the server answers queries. The context bounds only the start.
func Start(ctx context.Context, config Config) (*Server, error) {
	dir, err := filepath.Abs(config.Dir)
	if err != nil {
		return nil, err
	}
	lock, err := embedded.LockDir(dir)
	if err != nil {
		return nil, fmt.Errorf("start ClickHouse: %w", err)
	}
	// The child inherits the lock, which so lasts exactly as long as the server.
	defer lock.Close()

	library, err := config.library(ctx)
	if err != nil {
		return nil, err
	}
	server, err := startOnce(ctx, dir, library, lock, config)
	if err != nil && strings.Contains(err.Error(), "Address already in use") {
		// Another process took a port between the choice and ClickHouse's bind.
		config.TCPPort, config.HTTPPort = 0, 0
		return startOnce(ctx, dir, library, lock, config)
	}
	return server, err
}

func startOnce(ctx context.Context, dir, library string, lock *os.File, config Config) (*Server, error) {
	server := &Server{dir: dir, done: make(chan struct{})}
	server.stopped = sync.OnceValue(server.stop)
	if err := server.prepare(config); err != nil {
		return nil, fmt.Errorf("start ClickHouse: %w", err)
	}
	if err := server.launch(library, lock); err != nil {
		return nil, fmt.Errorf("start ClickHouse: %w", err)
	}
	if err := server.awaitReady(ctx); err != nil {
		_ = server.Stop()
		return nil, fmt.Errorf("start ClickHouse: %w", err)
	}
	return server, nil
}

func (c Config) library(ctx context.Context) (string, error) {
	if c.Library == "" {
		return cachedLibrary(ctx, cmp.Or(c.Notices, io.Discard))
	}
	if _, err := os.Stat(c.Library); err != nil {
		return "", fmt.Errorf("find the ClickHouse library: %w", err)
	}
	return filepath.Abs(c.Library)
}

// prepare writes the configuration and chooses the ports.
func (s *Server) prepare(config Config) (err error) {
	if s.password, err = embedded.Password(s.dir); err != nil {
		return err
	}
	if err := writeConfig(s.dir, s.password.Reveal(), config.ExtraConfig); err != nil {
		return err
	}
	tcp, err := embedded.Listen(config.TCPPort)
	if err != nil {
		return err
	}
	defer tcp.Close()
	web, err := embedded.Listen(config.HTTPPort)
	if err != nil {
		return err
	}
	defer web.Close()
	s.tcpAddr, s.httpAddr = tcp.Addr().(*net.TCPAddr), web.Addr().(*net.TCPAddr)
	return nil
}

func (s *Server) launch(library string, lock *os.File) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(s.dir, logFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	s.child = exec.Command(self, childMarker, library,
		"--interactive", "--disable_suggestion", "--history_file="+historyFile, "--progress=off", "--progress-table=off",
		"--path="+filepath.Join(s.dir, dataFolder), "--config-file="+configFile, "--logger.console", "--log-level=warning",
		"--listen_host=127.0.0.1", "--tcp_port="+strconv.Itoa(s.tcpAddr.Port), "--http_port="+strconv.Itoa(s.httpAddr.Port), "--query="+listenForever)
	s.child.Dir = s.dir
	s.child.Env = append(os.Environ(), "TZ=UTC")
	s.child.Stderr = log
	// In a session of its own the child misses the terminal's Ctrl-C, and serves while the parent drains.
	s.child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}

	// Unless it is interactive and has a terminal, clickhouse-local 26.7 aborts on any error of a connection,
	// such as a wrong password or a reset: https://github.com/ClickHouse/ClickHouse/issues/115666
	keyboard, terminal, err := pty.Open()
	if err != nil {
		return fmt.Errorf("open a pseudo-terminal: %w", err)
	}
	defer terminal.Close()
	childEnd, parentEnd, err := os.Pipe()
	if err != nil {
		return errors.Join(err, keyboard.Close())
	}
	defer childEnd.Close()
	release := func() error { return errors.Join(keyboard.Close(), parentEnd.Close()) }
	s.child.Stdin = terminal
	s.child.ExtraFiles = []*os.File{childEnd, lock} // The first is lifelineFD.
	// Should the query end, the prompt that follows reads this.
	if _, err := keyboard.WriteString("exit\n"); err != nil {
		return errors.Join(err, release())
	}
	if err := s.child.Start(); err != nil {
		return errors.Join(err, release())
	}
	go func() {
		_ = s.child.Wait()
		_ = release()
		close(s.done)
	}()
	return nil
}

func (s *Server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout,
		fmt.Errorf("no answer within %s; see %s", startTimeout, filepath.Join(s.dir, logFile)))
	defer cancel()
	for !s.answers(ctx) {
		select {
		case <-s.done:
			return s.exitError()
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

// answers asks over HTTP, which is the last listener to start.
func (s *Server) answers(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.HTTPURL()+"/?query=SELECT+1", http.NoBody)
	if err != nil {
		return false
	}
	request.SetBasicAuth(user, s.password.Reveal())
	request.Close = true
	response, err := (&http.Client{Timeout: 5 * time.Second}).Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (s *Server) exitError() error {
	return fmt.Errorf("the ClickHouse process ended (%s); its log %s ends with:\n%s",
		s.child.ProcessState, filepath.Join(s.dir, logFile), lastWords(s.dir))
}

// DSN is the address of a database for the native protocol. It holds the password.
func (s *Server) DSN(database string) string {
	dsn := url.URL{Scheme: "clickhouse", User: url.UserPassword(user, s.password.Reveal()), Host: s.tcpAddr.String(), Path: "/" + database}
	return dsn.String()
}

// HTTPURL is the address of the HTTP interface, without credentials.
func (s *Server) HTTPURL() string { return "http://" + s.httpAddr.String() }

// User is the name of the one user that can connect.
func (*Server) User() string { return user }

// Password stays the same over restarts.
func (s *Server) Password() string { return s.password.Reveal() }

// PID is the id of the server's process.
func (s *Server) PID() int { return s.child.Process.Pid }

// Done is closed when the server's process has ended, for whatever reason.
func (s *Server) Done() <-chan struct{} { return s.done }

// Stop ends the server and waits for it. If it had already ended by itself, the error says why.
func (s *Server) Stop() error { return s.stopped() }

func (s *Server) stop() error {
	select {
	case <-s.done:
		return s.exitError()
	default:
	}
	if err := s.child.Process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("stop ClickHouse: %w", err)
	}
	select {
	case <-s.done:
	case <-time.After(stopTimeout):
		_ = s.child.Process.Kill()
		<-s.done
	}
	return nil
}
