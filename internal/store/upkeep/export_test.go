package upkeep

import (
	"context"
	"time"
)

// HideExpired is what Expire has done if it dies before its first deletion.
func (s Keeper) HideExpired(ctx context.Context, cutoff time.Time) (uint64, error) {
	return s.hideExpired(ctx, cutoff)
}
