package yarntext

import "strings"

// MaxBytes is the length to which publishers cut diagnostics and other free text.
const MaxBytes = 16 << 10

// ClipMarker stands where Clip cut.
const ClipMarker = "\n[…]\n"

// Clip cuts text to MaxBytes. It drops the middle, because YARN puts the cause first
// and the program's last words last.
func Clip(text string) string {
	if len(text) <= MaxBytes {
		return text
	}
	half := (MaxBytes - len(ClipMarker)) / 2
	return strings.ToValidUTF8(text[:half]+ClipMarker+text[len(text)-half:], "")
}
