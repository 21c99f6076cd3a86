package api

import (
	"context"

	"github.com/yarntrail/yarntrail/internal/history"
)

func (s *server) explanation(ctx context.Context, r *OfApp) (history.Explanation, error) {
	key, err := r.key()
	if err != nil {
		return history.Explanation{}, err
	}
	record, err := s.store.Record(ctx, key)
	if err != nil {
		return history.Explanation{}, err
	}
	return s.store.Explain(ctx, record)
}
