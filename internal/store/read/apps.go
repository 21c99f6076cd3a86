package read

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/store"
)

// AppKey names an app. An empty Cluster means whichever has it.
type AppKey struct {
	Cluster string
	ID      events.AppID
}

// AppFilter selects apps. Zero fields select all.
type AppFilter struct {
	Cluster, User, Type, Tag string
	// Queue matches with or without the "root." that some YARN versions put before it.
	Queue string
	// Name matches any part of the name, in any letter case.
	Name        string
	State       history.State
	FinalStatus events.FinalStatus
	// Since is inclusive and Until exclusive. Both bound App.ListedAt.
	Since, Until time.Time
}

const appListedAt = "ifNull(submitted_at, first_seen_at)"

var newestApps = order[history.App]{
	number: "toUnixTimestamp64Milli(" + appListedAt + ")", texts: []string{"id", "cluster"}, descending: true,
	of: func(a history.App) position { return at(a.ListedAt().UnixMilli(), a.ID, a.Cluster) },
}

// Apps lists apps, newest first.
func (s *Reader) Apps(ctx context.Context, filter AppFilter, paging Paging) (history.Page[history.App], error) {
	page, err := readNewest(ctx, s, newestApps, paging, func(cursor time.Time, width int64) (*query, bool, error) {
		const entriesPerApp = 10 // about one for each minute of an app's life
		latest := earliest(cursor, filter.Until)
		floor, whole, err := s.minutesBack(ctx, filter, latest, width*entriesPerApp*int64(max(paging.Limit, DefaultLimit)))
		q := filter.query().where(appListedAt+" >= ?", floor).
			where("id GLOBAL IN (SELECT app_id FROM app_minutes WHERE minute BETWEEN ? AND ?)", floor, latest)
		return q, whole, err
	})
	if err != nil {
		return page, err
	}
	return page, s.addDetails(ctx, page.Items)
}

func (filter AppFilter) query() *query {
	return from("apps").
		whereGiven("cluster = ?", filter.Cluster).
		whereGiven("user = ?", filter.User).
		inQueue("queue", filter.Queue).
		whereGiven("upper(type) = upper(?)", filter.Type).
		whereGiven("arrayExists(tag -> lowerUTF8(tag) = lowerUTF8(?), tags)", filter.Tag).
		whereGiven("positionCaseInsensitiveUTF8(name, ?) > 0", filter.Name).
		whereGiven("state = ?", string(filter.State)).
		whereGiven("final_status = ?", string(filter.FinalStatus)).
		whereGiven(appListedAt+" >= ?", filter.Since).
		whereGiven(appListedAt+" < ?", filter.Until)
}

// App returns one app.
func (s *Reader) App(ctx context.Context, key AppKey) (history.App, error) {
	apps, err := all[history.App](ctx, s, from("apps").where("id = ?", key.ID.String()).whereGiven("cluster = ?", key.Cluster))
	if err == nil {
		err = s.addDetails(ctx, apps)
	}
	if err != nil {
		return history.App{}, err
	}
	return only(key.ID.String(), apps, func(a history.App) string { return a.Cluster })
}

var attemptsByNumber = order[history.Attempt]{
	number: "toInt64(number)", texts: []string{"id"},
	of: func(a history.Attempt) position { return at(int64(a.Number), a.ID) },
}

// Attempts lists an app's attempts, oldest first.
func (s *Reader) Attempts(ctx context.Context, key AppKey, paging Paging) (history.Page[history.Attempt], error) {
	q, err := s.fromApp(ctx, "attempts", key)
	if err != nil {
		return history.Page[history.Attempt]{}, err
	}
	return readPage(ctx, s, q, attemptsByNumber, paging)
}

// AllAttempts returns an app's attempts, newest first.
func (s *Reader) AllAttempts(ctx context.Context, app history.App) ([]history.Attempt, error) {
	return all[history.Attempt](ctx, s, from("attempts").where("app_id = ? AND cluster = ?", app.ID, app.Cluster).then("ORDER BY number DESC"))
}

// EventFilter selects among an app's events. Zero fields select all.
type EventFilter struct {
	Subject string
	Type    events.Type
}

var eventsByTime = order[history.Event]{
	number: "toUnixTimestamp64Milli(time)", texts: []string{"id", "source", "type", "subject"},
	of: func(e history.Event) position {
		return at(e.Time.UnixMilli(), e.ID, e.Source, string(e.Type), e.Subject)
	},
}

// Events lists the events about an app, its attempts and its containers, oldest first.
func (s *Reader) Events(ctx context.Context, key AppKey, filter EventFilter, paging Paging) (history.Page[history.Event], error) {
	q, err := s.fromApp(ctx, "events", key)
	if err != nil {
		return history.Page[history.Event]{}, err
	}
	q.whereGiven("subject = ?", filter.Subject).whereGiven("type = ?", string(filter.Type))
	return readPage(ctx, s, q, eventsByTime, paging)
}

// fromApp starts a query on one app's rows of a view, if exactly one cluster has the app.
func (s *Reader) fromApp(ctx context.Context, view string, key AppKey) (*query, error) {
	type sighting struct {
		Cluster string `column:"cluster"`
	}
	id := key.ID.String()
	sightings, err := all[sighting](ctx, s,
		from("app_facts").where("app_id = ?", id).whereGiven("cluster = ?", key.Cluster).then("GROUP BY cluster HAVING max(rank) != 'expired'"))
	if err != nil {
		return nil, err
	}
	found, err := only(id, sightings, func(row sighting) string { return row.Cluster })
	return from(view).where("app_id = ? AND cluster = ?", id, found.Cluster), err
}

// only returns the record of an id, given its records in all clusters.
func only[T any](id string, records []T, clusterOf func(T) string) (T, error) {
	var none T
	switch len(records) {
	case 0:
		return none, fmt.Errorf("%s is %w", id, store.ErrNotFound)
	case 1:
		return records[0], nil
	}
	ambiguity := &store.AmbiguousError{ID: id}
	for _, record := range records {
		ambiguity.Clusters = append(ambiguity.Clusters, clusterOf(record))
	}
	slices.Sort(ambiguity.Clusters)
	return none, ambiguity
}
