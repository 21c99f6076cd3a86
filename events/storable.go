package events

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const maxPayloadDepth = 64

// checkStorable refuses valid JSON that ClickHouse cannot parse, and in which it would silently
// find no field at all. It returns how many members the outermost object has.
func checkStorable(object []byte) (members int, err error) {
	if !utf8.Valid(object) {
		return 0, errors.New("it is not UTF-8")
	}
	depth := 0
	for rest := object; len(rest) > 0 && err == nil; {
		length := 1
		switch c := rest[0]; {
		case c == '"':
			length, err = checkString(rest)
		case c == '-' || '0' <= c && c <= '9':
			length = bytes.IndexAny(rest, ",]} \t\r\n")
			err = checkNumber(rest[:length])
		case c == '{' || c == '[':
			if depth++; depth > maxPayloadDepth {
				err = fmt.Errorf("it is nested more than %d deep", maxPayloadDepth)
			}
		case c == '}' || c == ']':
			depth--
		case c == ':' && depth == 1:
			members++
		}
		rest = rest[length:]
	}
	return members, err
}

// checkString returns the length of the JSON string that text starts with.
func checkString(text []byte) (length int, err error) {
	const escapeLength = len(`\u0000`)
	for i := 1; ; {
		i += bytes.IndexAny(text[i:], `"\`)
		switch r := escapedRune(text[i:]); {
		case text[i] == '"':
			return i + 1, nil
		case !utf16.IsSurrogate(r):
			i += len(`\n`)
		case utf16.DecodeRune(r, escapedRune(text[i+escapeLength:])) == unicode.ReplacementChar:
			return 0, fmt.Errorf("%s is half of a surrogate pair", text[i:i+escapeLength])
		default:
			i += 2 * escapeLength
		}
	}
}

// escapedRune returns the value of the \uXXXX that text starts with, or 0.
func escapedRune(text []byte) rune {
	digits, escaped := bytes.CutPrefix(text, []byte(`\u`))
	if !escaped {
		return 0
	}
	n, _ := strconv.ParseUint(string(digits[:4]), 16, 16)
	return rune(n)
}

func checkNumber(number []byte) (err error) {
	switch {
	case bytes.ContainsAny(number, ".eE"):
		_, err = strconv.ParseFloat(string(number), 64)
	case number[0] == '-':
		_, err = strconv.ParseInt(string(number), 10, 64)
	default:
		_, err = strconv.ParseUint(string(number), 10, 64)
	}
	if err != nil {
		return fmt.Errorf("the number %.40s does not fit in 64 bits", number)
	}
	return nil
}
