package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"
)

// tokenShape is RFC 6750's, at a length that cannot be guessed if it is random.
var tokenShape = regexp.MustCompile(`^[\w.~+/-]{16,}=*$`)

// Tokens are the secrets that admit a reader. Only their hashes are kept, which are all of one length.
type Tokens [][sha256.Size]byte

// ParseTokens reads one token a line. Blank lines and what follows a # are passed over.
func ParseTokens(text string) (Tokens, error) {
	var tokens Tokens
	for line, token := range TokenLines(text) {
		if !tokenShape.MatchString(token) {
			return nil, fmt.Errorf("line %d is not a token of at least 16 letters, digits and -._~+/; make one with openssl rand -hex 32", line)
		}
		tokens = append(tokens, sha256.Sum256([]byte(token)))
	}
	if len(tokens) == 0 {
		return nil, errors.New("there is no token; make one with openssl rand -hex 32")
	}
	return tokens, nil
}

// TokenLines yields each token of a file with its line number, without blank lines and comments.
func TokenLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, line := range strings.Split(text, "\n") {
			token, _, _ := strings.Cut(line, "#")
			if token = strings.TrimSpace(token); token != "" && !yield(i+1, token) {
				return
			}
		}
	}
}

// admit takes the same time whichever token matches, and however nearly.
func (t Tokens) admit(token string) bool {
	hash := sha256.Sum256([]byte(token))
	matches := 0
	for _, known := range t {
		matches |= subtle.ConstantTimeCompare(hash[:], known[:])
	}
	return matches == 1
}
