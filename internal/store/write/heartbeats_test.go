package write

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAHeartbeatsLogIsFoundAnywhereInIt(t *testing.T) {
	for payload, want := range map[string]string{
		`{"log":"/a","offset":1}`:                         "/a",
		`{ "more":{"log":"/inner"}, "l\u006fg" : "/\"b"}`: `/"b`,
		`{"log":null}`:                                    "", `{}`: "", `null`: "", ``: "",
	} {
		assert.Equal(t, want, logOf(payload), payload)
	}
}
