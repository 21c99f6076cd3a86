package write

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/store"
)

// blockRows keeps the driver's buffers small. The server joins the blocks of an insert into one part.
const blockRows = 4096

// insertEvents sends the rows in the order of event_log's key. That spares the server from sorting them,
// and the rows that the views make of them. The order need not be exact, because the server checks.
func insertEvents(ctx context.Context, s *store.Store, rows []*Event) error {
	if len(rows) == 0 {
		return nil
	}
	batch, err := s.Conn().PrepareBatch(ctx, "INSERT INTO event_log (app_id, cluster, origin, source, id, type, subject, time, data, attributes)")
	if err != nil {
		return err
	}
	defer func() { _ = batch.Close() }()
	var block eventBlock
	for _, app := range byApp(rows) {
		slices.SortFunc(app.events, byIDAndSource)
		for _, e := range app.events {
			if len(block.times) == blockRows {
				if err := block.moveTo(batch); err != nil {
					return err
				}
				if err := batch.Flush(); err != nil {
					return err
				}
			}
			block.add(app, e)
		}
	}
	if err := block.moveTo(batch); err != nil {
		return err
	}
	return batch.Send()
}

// appEvents are the events of one app in one cluster, or those about no app.
type appEvents struct {
	id, cluster string
	events      []*Event
}

func byIDAndSource(a, b *Event) int {
	if order := strings.Compare(a.ID, b.ID); order != 0 {
		return order
	}
	return strings.Compare(a.Source, b.Source)
}

func byApp(rows []*Event) []*appEvents {
	type key struct {
		app     events.AppID
		isApp   bool
		cluster string
	}
	byKey := map[key]*appEvents{}
	for _, e := range rows {
		var k key
		if app, ok := events.AppOf(e.Subject); ok {
			k.app, k.isApp = app, true
		}
		k.cluster, _ = events.Source(e.Source).Cluster()
		group := byKey[k]
		if group == nil {
			group = &appEvents{cluster: k.cluster}
			if byKey[k] = group; k.isApp {
				group.id = k.app.String()
			}
		}
		group.events = append(group.events, e)
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b *appEvents) int {
		return cmp.Or(len(a.id)-len(b.id), strings.Compare(a.id, b.id), strings.Compare(a.cluster, b.cluster))
	})
}

// eventBlock holds some rows of event_log by column.
type eventBlock struct {
	appIDs, clusters, origins, sources, ids, types, subjects, data, attributes []string
	times                                                                      []time.Time
}

func (b *eventBlock) add(app *appEvents, e *Event) {
	b.appIDs = append(b.appIDs, app.id)
	b.clusters = append(b.clusters, app.cluster)
	b.origins = append(b.origins, originOf(e.Source, app.cluster))
	b.sources = append(b.sources, e.Source)
	b.ids = append(b.ids, e.ID)
	b.types = append(b.types, e.Type)
	b.subjects = append(b.subjects, e.Subject)
	b.times = append(b.times, e.Time)
	b.data = append(b.data, e.Data)
	b.attributes = append(b.attributes, e.Attributes)
}

func (b *eventBlock) moveTo(batch driver.Batch) error {
	columns := []any{
		take(&b.appIDs), take(&b.clusters), take(&b.origins), take(&b.sources), take(&b.ids),
		take(&b.types), take(&b.subjects), take(&b.times), take(&b.data), take(&b.attributes),
	}
	for i, values := range columns {
		if err := batch.Column(i).Append(values); err != nil {
			return err
		}
	}
	return nil
}

// take empties a column and returns its values, which last until the next append.
func take[T any](column *[]T) []T {
	values := *column
	*column = values[:0]
	return values
}
