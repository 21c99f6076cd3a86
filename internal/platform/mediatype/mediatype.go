// Package mediatype reads an event's datacontenttype.
package mediatype

import "strings"

// IsJSON reports whether a content type declares JSON.
func IsJSON(contentType string) bool {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	mediaType = strings.TrimSpace(mediaType)
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
}
