package yarntext

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestWordAfter(t *testing.T) {
	for text, want := range map[string]string{
		"on n1.example:8041, which": "n1.example:8041", "on a. Next": "a", "on a.": "a", "on a]": "a", "on a>": "a",
		"on a;b": "a", "on a\tb": "a", "on a\nb": "a", "on a on b": "a", "on ": "", "no marker": "",
	} {
		assert.Equal(t, want, WordAfter(text, "on "), text)
	}
}

func TestMultiLineMessages(t *testing.T) {
	const message = "failed\njava.io.IOException: full\n\tat a.B.c(B.java:1)\n\tat d"
	assert.Equal(t, "failed", FirstLine(message))
	assert.Equal(t, "failed\njava.io.IOException: full", WithoutStack(message))
}

func TestNumbersThatDoNotFitAreUnknown(t *testing.T) {
	assert.Equal(t, new(uint32(0)), Unsigned[uint32]("0"))
	assert.Equal(t, new(uint64(1<<32)), Unsigned[uint64]("4294967296"))
	for _, text := range []string{"", "-1", "1.5", "null", "4294967296"} {
		assert.Nil(t, Unsigned[uint32](text), text)
	}
	status, err := Signed[int32]("-1000")
	assert.NoError(t, err)
	assert.Equal(t, new(int32(-1000)), status)
	_, err = Signed[int32]("2147483648")
	assert.Error(t, err)
}

func TestResource(t *testing.T) {
	for text, want := range map[string][2]*uint32{
		"<memory:1024, vCores:2> on host":         {new(uint32(1024)), new(uint32(2))},
		"<memory:1024, vCores:2, yarn.io/gpu: 1>": {new(uint32(1024)), new(uint32(2))},
		"<memory:1024> then <memory:1, vCores:1>": {new(uint32(1024)), nil},
		"<memory:1024, vCores:1":                  {},
		"null, used <memory:1024, vCores:1>":      {},
	} {
		memory, vcores := Resource[uint32](text)
		assert.Equal(t, want, [2]*uint32{memory, vcores}, text)
	}
}

func TestEpochMillis(t *testing.T) {
	assert.Equal(t, time.Date(2025, 1, 31, 14, 5, 9, 123e6, time.UTC), ParseEpochMillis("1738332309123"))
	for _, text := range []string{"", "0", "-1", "N/A", "1738332309", "99999999999999999999"} {
		assert.Zero(t, ParseEpochMillis(text), text)
	}
}

func TestTags(t *testing.T) {
	assert.Equal(t, []string{"a b", "c"}, Tags("c,,a b"))
	assert.Equal(t, []string{}, Tags(""))
}

func TestTransition(t *testing.T) {
	known := OneOf("NEW\n\tRUNNING")
	from, to, err := Transition("NEW to RUNNING on event = RECOVER", known)
	assert.NoError(t, err)
	assert.Equal(t, []string{"NEW", "RUNNING"}, []string{from, to})
	for _, text := range []string{"", "NEW", "NEW to RUNN", "OLD to RUNNING"} {
		_, _, err := Transition(text, known)
		assert.Error(t, err, text)
	}
}
