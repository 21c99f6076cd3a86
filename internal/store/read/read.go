// Package read lists, filters and adds up what the store holds.
package read

import "github.com/yarntrail/yarntrail/internal/store"

// Reader is safe for concurrent use.
type Reader struct{ *store.Store }

// New returns a reader of a store.
func New(source *store.Store) *Reader { return &Reader{source} }
