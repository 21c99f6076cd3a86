package folder

import (
	"context"

	"github.com/yarntrail/yarntrail/internal/history"
)

// Stall lets something happen between a fold's reading and its writing, the first time that it writes.
func (f *Folder) Stall(meanwhile func()) {
	store := f.write
	f.write = func(ctx context.Context, rows *history.Rows) error {
		f.write = store
		meanwhile()
		return store(ctx, rows)
	}
}
