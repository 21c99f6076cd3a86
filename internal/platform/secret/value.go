package secret

import (
	"fmt"
	"io"
)

const mask = "[redacted]"

// Value is a password, a token or a key. It prints as [redacted] in any message, log or JSON.
type Value struct {
	// A pointer, because fmt shows a private field of another struct without calling its methods.
	text *string
}

// New wraps a secret. The empty one is the zero Value.
func New(text string) Value {
	if text == "" {
		return Value{}
	}
	return Value{&text}
}

// Reveal is for the library that uses the secret.
func (v Value) Reveal() string {
	if v.text == nil {
		return ""
	}
	return *v.text
}

// IsSet reports whether there is a secret.
func (v Value) IsSet() bool { return v.text != nil }

// Format prints the mask for every verb.
func (Value) Format(out fmt.State, _ rune) { _, _ = io.WriteString(out, mask) }

// MarshalText returns the mask.
func (Value) MarshalText() ([]byte, error) { return []byte(mask), nil }

// UnmarshalText lets a flag or a file's field be a Value.
func (v *Value) UnmarshalText(text []byte) error {
	*v = New(string(text))
	return nil
}
