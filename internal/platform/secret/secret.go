// Package secret reads passwords, tokens and certificates from files. No error quotes a file's content.
package secret

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileMiB = 4

// Bytes returns a small file as it is.
func Bytes(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileMiB<<20+1))
	if len(content) > maxFileMiB<<20 {
		return nil, fmt.Errorf("%q is larger than %d MiB", path, maxFileMiB)
	}
	return content, err
}

// Text returns a small file without its byte order mark.
func Text(path string) (string, error) {
	content, err := Bytes(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	return text, err
}

// Password returns the one line of a file, or with no path that of an environment variable, which may be unset.
// Spaces are part of a password.
func Password(path, variable string) (Value, error) {
	if path == "" {
		return New(strings.Trim(os.Getenv(variable), "\r\n")), nil
	}
	text, err := Text(path)
	if err != nil {
		return Value{}, err
	}
	password := strings.Trim(text, "\r\n")
	if password == "" || strings.ContainsAny(password, "\r\n") {
		return Value{}, fmt.Errorf("%q must hold the password on one line, and nothing else", path)
	}
	return New(password), nil
}

// CheckPrivate refuses an address to which a secret would travel in the clear.
func CheckPrivate(address string) error {
	parsed, err := url.Parse(address)
	if err == nil && parsed.Host != "" {
		if local := parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback(); parsed.Scheme == "https" || parsed.Scheme == "http" && local {
			return nil
		}
	}
	return errors.New("expected an address that starts with https://, because a secret is sent there")
}
