package events

import "strings"

// MaxTextBytes is the length to which Yarntrail's publishers cut diagnostics and other free text.
const MaxTextBytes = 16 << 10

// ClipMarker stands where ClipText cut.
const ClipMarker = "\n[…]\n"

// ClipText cuts text to MaxTextBytes. It drops the middle, because YARN puts the cause first
// and the program's last words last.
func ClipText(text string) string {
	if len(text) <= MaxTextBytes {
		return text
	}
	half := (MaxTextBytes - len(ClipMarker)) / 2
	return strings.ToValidUTF8(text[:half]+ClipMarker+text[len(text)-half:], "")
}
