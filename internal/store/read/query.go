package read

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/yarntrail/yarntrail/internal/store"
)

// query builds a SELECT whose values all travel as server-side parameters, never as SQL text.
type query struct {
	from       string
	conditions []string
	tail       string
	parameters []any
	blockRows  int
}

func from(view string) *query { return &query{from: view} }

// bind returns the placeholder for a value.
func (q *query) bind(value any) string {
	name := fmt.Sprint("p", len(q.parameters))
	placeholder := "{" + name + ":Int64}"
	switch v := value.(type) {
	case string:
		placeholder = "{" + name + ":String}"
	case []string:
		placeholder = "{" + name + ":Array(String)}"
	case bool:
		placeholder = "{" + name + ":Bool}"
	case time.Time:
		placeholder, value = "fromUnixTimestamp64Milli("+placeholder+", 'UTC')", storableMillis(v)
	}
	q.parameters = append(q.parameters, clickhouse.Named(name, value))
	return placeholder
}

var endOfTime = time.Date(2250, 1, 1, 0, 0, 0, 0, time.UTC)

// storableMillis keeps a bound within the years that DateTime64 can compare.
func storableMillis(t time.Time) int64 { return min(max(t.UnixMilli(), 0), endOfTime.UnixMilli()) }

// where adds a condition, in which each ? stands for the next value.
func (q *query) where(condition string, values ...any) *query {
	for _, value := range values {
		condition = strings.Replace(condition, "?", q.bind(value), 1)
	}
	q.conditions = append(q.conditions, "("+condition+")")
	return q
}

// whereGiven adds a condition on one value, which every ? stands for, unless the value is zero.
func (q *query) whereGiven(condition string, value any) *query {
	given := reflect.ValueOf(value)
	if given.IsZero() {
		return q
	}
	return q.where(strings.ReplaceAll(condition, "?", q.bind(reflect.Indirect(given).Interface())))
}

// inQueue matches a queue with or without the "root." that some YARN versions put before it.
func (q *query) inQueue(column, queue string) *query {
	return q.whereGiven(fmt.Sprintf("%[1]s = ? OR %[1]s = concat('root.', ?) OR concat('root.', %[1]s) = ?", column), queue)
}

// then sets what follows the conditions, such as ORDER BY.
func (q *query) then(tail string) *query {
	q.tail = tail
	return q
}

func (q *query) statement(columns string) store.Statement {
	text := "SELECT " + columns + " FROM " + q.from
	if len(q.conditions) > 0 {
		text += " WHERE " + strings.Join(q.conditions, " AND ")
	}
	return store.Statement{SQL: text + " " + q.tail, Parameters: q.parameters, BlockRows: q.blockRows}
}

// all runs a query for the columns that T's fields name.
func all[T any](ctx context.Context, s *Reader, q *query) ([]T, error) {
	records := []T{}
	err := scan(ctx, s, q, func(record T) bool {
		records = append(records, record)
		return true
	})
	if err != nil {
		return nil, err
	}
	return records, nil
}

// scan hands over a query's records one by one, for as long as take returns true.
func scan[T any](ctx context.Context, s *Reader, q *query, take func(T) bool) error {
	columns, fields := columnsOf(reflect.TypeFor[T]())
	var cells []any
	return s.Select(ctx, q.statement(strings.Join(columns, ", ")), func(rows driver.Rows) (bool, error) {
		if cells == nil {
			for _, column := range rows.ColumnTypes() {
				cells = append(cells, reflect.New(column.ScanType()).Interface())
			}
		}
		if err := rows.Scan(cells...); err != nil {
			return false, fmt.Errorf("scan %s: %w", q.from, err)
		}
		var record T
		for i, cell := range cells {
			move(reflect.ValueOf(&record).Elem().Field(fields[i]), reflect.ValueOf(cell).Elem())
		}
		return take(record), nil
	})
}

// columnsOf returns the columns of a record and the indexes of their fields. A column has its
// field's JSON name, unless a column tag gives another or "-".
func columnsOf(record reflect.Type) (columns []string, fields []int) {
	for field := range record.Fields() {
		name, tagged := field.Tag.Lookup("column")
		if !tagged {
			name, _, _ = strings.Cut(field.Tag.Get("json"), ",")
		}
		if name != "-" {
			columns, fields = append(columns, name), append(fields, field.Index[0])
		}
	}
	return columns, fields
}

// move empties a scanned cell into a field. The driver itself cannot scan into named types.
func move(field, cell reflect.Value) {
	defer cell.SetZero()
	value := reflect.Indirect(cell)
	if !value.IsValid() {
		return
	}
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	field.Set(value.Convert(field.Type()))
}
