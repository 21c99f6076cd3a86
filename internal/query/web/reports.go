package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/store/read"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

var top = read.Paging{Limit: 15}

// recent returns the period in the URL. By default it is the last stretch of the record, which may be long past.
// The page's form then shows the period that was chosen.
func (s *site) recent(v *visit, length time.Duration) (read.Scope, error) {
	scope, err := v.scope()
	if err != nil {
		return scope, err
	}
	if err := s.loadClusters(v); err != nil {
		return scope, err
	}
	first, last := time.Now(), time.Time{}
	for _, cluster := range v.Clusters {
		if v.Cluster == "" || v.Cluster == cluster.Name {
			first = slices.MinFunc([]time.Time{first, cluster.FirstSeenAt}, time.Time.Compare)
			last = slices.MaxFunc([]time.Time{last, cluster.LastSeenAt}, time.Time.Compare)
		}
	}
	if last.IsZero() || last.Before(scope.Since) {
		last = slices.MaxFunc([]time.Time{time.Now(), scope.Since}, time.Time.Compare)
	}
	scope.Until = cmp.Or(scope.Until, last.Truncate(time.Second).Add(time.Second))
	if scope.Since.IsZero() {
		scope.Since = scope.Until.Add(-length)
		if first.After(scope.Since) && first.Before(scope.Until) {
			scope.Since = first.Truncate(time.Second)
		}
	}
	v.Query.Set("since", timeParameter(scope.Since))
	v.Query.Set("until", timeParameter(scope.Until))
	return scope, nil
}

// ranking is the top of a report, with a bar for each row.
type ranking[T any] struct {
	history.Page[T]

	// Most is the value of a full bar.
	Most float64
	// CSV is the URL of the whole report.
	CSV string
}

func rank[T any](page history.Page[T], report string, scope read.Scope, measure func(T) any, parameters ...string) ranking[T] {
	parameters = append(parameters, "since", timeParameter(scope.Since), "until", timeParameter(scope.Until), "queue", scope.Queue, "format", "csv")
	return ranking[T]{Page: page, Most: largest(page.Items, measure), CSV: link("api/v1/reports", report, scope.Cluster, parameters...)}
}

func (s *site) waitTimes(v *visit, scope read.Scope) (ranking[history.WaitTimes], error) {
	page, err := s.store.WaitTimes(v.Context(), scope, top)
	return rank(page, "waits", scope, func(row history.WaitTimes) any { return row.P90Seconds }), err
}

func (s *site) preemption(v *visit, scope read.Scope) (ranking[history.Preemption], error) {
	page, err := s.store.Preemption(v.Context(), scope, top)
	return rank(page, "preemption", scope, func(row history.Preemption) any { return row.Containers }), err
}

func (s *site) nodeFailures(v *visit, scope read.Scope) (ranking[history.NodeFailures], error) {
	page, err := s.store.NodeFailures(v.Context(), scope, top)
	return rank(page, "nodes", scope, func(row history.NodeFailures) any { return row.FailedJobs }), err
}

type reportsPage struct {
	By         string
	Usage      ranking[history.Usage]
	Waits      ranking[history.WaitTimes]
	Preemption ranking[history.Preemption]
	Failures   ranking[history.NodeFailures]
	Memory     ranking[history.MemoryUse]
}

func (s *site) reports(v *visit) (any, error) {
	by := cmp.Or(read.UsageKey(v.Query.Get("by")), read.ByUser)
	if !slices.Contains(by.Values(), by) {
		return nil, badAddressError("The parameter by should be user, queue or tag.")
	}
	scope, err := s.recent(v, week)
	if err != nil {
		return nil, err
	}
	p := &reportsPage{By: string(by)}
	return p, together(
		func() (err error) { p.Waits, err = s.waitTimes(v, scope); return },
		func() (err error) { p.Preemption, err = s.preemption(v, scope); return },
		func() (err error) { p.Failures, err = s.nodeFailures(v, scope); return },
		func() error {
			page, err := s.store.Usage(v.Context(), scope, by, top)
			p.Usage = rank(page, "usage", scope, func(row history.Usage) any { return row.MemorySeconds }, "by", p.By)
			return err
		},
		func() error {
			page, err := s.store.MemoryUse(v.Context(), scope, top)
			p.Memory = rank(page, "memory", scope, func(row history.MemoryUse) any { return row.AskedMB })
			return err
		},
	)
}
