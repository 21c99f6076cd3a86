// Package columns maps the fields of records to ClickHouse's columns, for reading and for writing.
//
// A column has its field's JSON name, unless a column tag gives another or "-". A slice of records becomes one array
// for each of their fields, with the tag as a prefix. The driver's own mapping knows neither those nor named types.
package columns

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/yarntrail/yarntrail/internal/history"
)

// Column is one column of a record.
type Column struct {
	Name string
	// field leads to the value, or to the slice of records in each of which inner does.
	field, inner []int
	// plain is the type in which the driver takes one value.
	plain reflect.Type
}

var (
	timeType    = reflect.TypeFor[time.Time]()
	versionType = reflect.TypeFor[history.Version]()
	cache       sync.Map
)

// Of returns the columns of a record.
func Of[T any]() []Column {
	record := reflect.TypeFor[T]()
	found, cached := cache.Load(record)
	if !cached {
		found, _ = cache.LoadOrStore(record, of(record))
	}
	return found.([]Column)
}

func of(record reflect.Type) (columns []Column) {
	for _, field := range reflect.VisibleFields(record) {
		jsonName, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch name := cmp.Or(field.Tag.Get("column"), jsonName); {
		case name == "-" || field.Anonymous:
		case field.Type.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Struct:
			for _, inner := range of(field.Type.Elem()) {
				columns = append(columns, Column{name + inner.Name, field.Index, inner.field, reflect.SliceOf(inner.plain)})
			}
		default:
			columns = append(columns, Column{Name: name, field: field.Index, plain: plainType(field.Type)})
		}
	}
	return columns
}

var basicTypes = map[reflect.Kind]reflect.Type{
	reflect.String: reflect.TypeFor[string](), reflect.Int32: reflect.TypeFor[int32](), reflect.Uint32: reflect.TypeFor[uint32](),
}

func plainType(t reflect.Type) reflect.Type {
	switch {
	case t == versionType:
		return reflect.TypeFor[*big.Int]()
	case t.Kind() == reflect.Pointer && t.Elem() != timeType:
		return reflect.PointerTo(plainType(t.Elem()))
	}
	return cmp.Or(basicTypes[t.Kind()], t)
}

// Names returns the list of columns for a statement.
func Names(columns []Column) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return strings.Join(names, ", ")
}

// Gather returns the column's values in some records, as a slice that the driver can append.
func Gather[T any](c Column, records []T) any {
	return gather(reflect.ValueOf(records), c.field, c.inner, c.plain).Interface()
}

func gather(records reflect.Value, field, inner []int, plain reflect.Type) reflect.Value {
	values := reflect.MakeSlice(reflect.SliceOf(plain), records.Len(), records.Len())
	for i := range records.Len() {
		switch value := records.Index(i).FieldByIndex(field); {
		case value.Kind() == reflect.Pointer && value.IsNil():
		case inner != nil:
			values.Index(i).Set(gather(value, inner, nil, plain.Elem()))
		case value.Type() == plain:
			values.Index(i).Set(value)
		case value.Type() == versionType:
			values.Index(i).Set(reflect.ValueOf(Pack(*value.Addr().Interface().(*history.Version))))
		case value.Kind() == reflect.Pointer: // Convert would compare the types again for each value
			values.Index(i).Set(reflect.NewAt(plain.Elem(), value.UnsafePointer()))
		default:
			values.Index(i).Set(value.Convert(plain))
		}
	}
	return values
}

// Move empties a scanned cell into its field of a record.
func (c Column) Move(record, cell reflect.Value) {
	defer cell.SetZero()
	field := record.FieldByIndex(c.field)
	if c.inner == nil {
		set(field, cell)
		return
	}
	if field.IsNil() {
		field.Set(reflect.MakeSlice(field.Type(), cell.Len(), cell.Len()))
	}
	for i := range cell.Len() {
		set(field.Index(i).FieldByIndex(c.inner), cell.Index(i))
	}
}

func set(field, cell reflect.Value) {
	value := reflect.Indirect(cell)
	if !value.IsValid() {
		return
	}
	if field.Type() == versionType {
		field.Set(reflect.ValueOf(unpack(value.Addr().Interface().(*big.Int))))
		return
	}
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	field.Set(value.Convert(field.Type()))
}

// countBits is the width of each of a version's two counts. With its epoch and its rules they fill a UInt128.
const countBits = 40

// Pack returns a version as a number that compares as the version does.
func Pack(v history.Version) *big.Int {
	var packed [16]byte
	binary.BigEndian.PutUint64(packed[:], uint64(v.Epoch)<<32|uint64(v.Rules)<<16|v.Context>>(64-countBits))
	binary.BigEndian.PutUint64(packed[8:], v.Context<<countBits|v.Events)
	return new(big.Int).SetBytes(packed[:])
}

func unpack(number *big.Int) history.Version {
	packed := number.FillBytes(make([]byte, 16))
	high, low := binary.BigEndian.Uint64(packed), binary.BigEndian.Uint64(packed[8:])
	return history.Version{
		Epoch: uint32(high >> 32), Rules: uint16(high >> 16),
		Context: uint64(uint16(high))<<(64-countBits) | low>>countBits, Events: low & (1<<countBits - 1),
	}
}
