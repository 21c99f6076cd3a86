package quickscan

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// cursor reads JSON that has no space between its tokens.
type cursor struct {
	rest string
	// lost is set once an attribute is not where it usually is.
	lost bool
}

// wordBytes need no escape in JSON or in a URI's path, and are not trimmed as space.
var wordBytes = func() (set [256]bool) {
	for _, b := range []byte("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/_.:-") {
		set[b] = true
	}
	return set
}()

func (c *cursor) skip(prefix string) (found bool) {
	c.rest, found = strings.CutPrefix(c.rest, prefix)
	return found
}

// word returns the string that follows an opening, or nothing unless it is all wordBytes.
func (c *cursor) word(opening string) string {
	if !c.skip(opening) {
		return ""
	}
	text, end := c.rest, 0
	for end < len(text) && wordBytes[text[end]] {
		end++
	}
	if end == len(text) || text[end] != '"' {
		return ""
	}
	c.rest = text[end+1:]
	return text[:end]
}

func (c *cursor) attribute(opening string) string {
	value := c.word(opening)
	c.lost = c.lost || value == ""
	return value
}

// skipString passes a string in UTF-8 that has no escaped surrogates.
func (c *cursor) skipString() bool {
	if !c.skip(`"`) {
		return false
	}
	text := c.rest
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '"':
			c.rest = text[i+1:]
			return utf8.ValidString(text[:i])
		case b < ' ':
			return false
		case b == '\\':
			length := escapeLength(text[i+1:])
			if length == 0 {
				return false
			}
			i += length
		}
	}
	return false
}

// escapeLength measures what follows a backslash, and is zero if that will not do.
func escapeLength(text string) int {
	const unicodeLength = len("u0000")
	if text != "" && strings.IndexByte(`"\/bfnrt`, text[0]) >= 0 {
		return 1
	}
	if len(text) >= unicodeLength && text[0] == 'u' {
		if r, err := strconv.ParseUint(text[1:unicodeLength], 16, 16); err == nil && !utf16.IsSurrogate(rune(r)) {
			return unicodeLength
		}
	}
	return 0
}

// skipDigits passes a whole number of at most so many digits.
func (c *cursor) skipDigits(most int) bool {
	text, end := c.rest, 0
	for end < len(text) && '0' <= text[end] && text[end] <= '9' {
		end++
	}
	c.rest = text[end:]
	return end == 1 || end > 1 && end <= most && text[0] != '0'
}

// skipFraction passes a decimal point and its digits, if there is one.
func (c *cursor) skipFraction() bool {
	if !c.skip(".") {
		return true
	}
	from := c.rest
	c.rest = strings.TrimLeft(from, "0123456789")
	return len(c.rest) < len(from)
}

func (c *cursor) skipStrings() bool {
	if !c.skip("[") {
		return false
	}
	for first := true; !c.skip("]"); first = false {
		if !first && !c.skip(",") || !c.skipString() {
			return false
		}
	}
	return true
}
