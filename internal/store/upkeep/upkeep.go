// Package upkeep removes rows from the store.
package upkeep

import "github.com/yarntrail/yarntrail/internal/store"

// Keeper works on a whole store, or on one shard of it.
type Keeper struct{ *store.Store }

// New returns the keeper of a store.
func New(s *store.Store) Keeper { return Keeper{s} }
