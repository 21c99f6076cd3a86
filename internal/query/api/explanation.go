package api

import (
	"context"

	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/history/explain"
)

func (s *server) explanation(ctx context.Context, r *OfApp) (history.Explanation, error) {
	key, err := r.key()
	if err != nil {
		return history.Explanation{}, err
	}
	dossier, err := s.store.Dossier(ctx, key)
	if err != nil {
		return history.Explanation{}, err
	}
	return explain.Explain(dossier), nil
}
