// Package embedded holds what the embedded servers share: a claim on a folder and a port on loopback.
package embedded

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/yarntrail/yarntrail/internal/platform/secret"
)

// lockPatience lets the server of a parent that was just killed finish dying.
const lockPatience = 2 * time.Second

// ErrDirInUse means that another server has the folder.
var ErrDirInUse = errors.New("in use by another Yarntrail process; stop that one or choose another data folder")

// LockDir creates dir, for its owner alone, and claims it until the file is closed here and in every child that inherits it.
func LockDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(lockPatience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(fmt.Errorf("lock %q: %w", dir, err), file.Close())
		}
	}
	return nil, errors.Join(fmt.Errorf("%q is %w", dir, ErrDirInUse), file.Close())
}

// Listen listens on the port on loopback, or on a free one if that is 0 or taken.
func Listen(port int) (*net.TCPListener, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if port != 0 && errors.Is(err, syscall.EADDRINUSE) {
		return Listen(0)
	}
	return listener, err
}

// PasswordFile is the name of a server's password in its folder.
const PasswordFile = "password"

// Password returns the password kept in dir, and makes one if there is none.
func Password(dir string) (secret.Value, error) {
	path := filepath.Join(dir, PasswordFile)
	saved, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return secret.Value{}, err
	}
	if password := strings.TrimSpace(string(saved)); password != "" {
		return secret.New(password), nil
	}
	password := rand.Text()
	return secret.New(password), errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, []byte(password+"\n"), 0o600))
}
