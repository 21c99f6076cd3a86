package yarntext

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClipKeepsBothEnds(t *testing.T) {
	whole := strings.Repeat("x", MaxBytes)
	assert.Equal(t, whole, Clip(whole))
	clipped := Clip("cause" + strings.Repeat("€", MaxBytes) + "last")
	assert.Regexp(t, `^cause€+\n\[…\]\n€+last$`, clipped)
	assert.True(t, utf8.ValidString(clipped))
	assert.LessOrEqual(t, len(clipped), MaxBytes)
}

func FuzzClip(f *testing.F) {
	f.Add("é€😀 ", uint16(2000))
	f.Fuzz(func(t *testing.T, piece string, count uint16) {
		text := strings.Repeat(strings.ToValidUTF8(piece[:min(len(piece), 16)], ""), int(count))
		clipped := Clip(text)
		require.LessOrEqual(t, len(clipped), MaxBytes)
		require.True(t, utf8.ValidString(clipped))
		require.True(t, len(text) > MaxBytes || clipped == text)
	})
}
