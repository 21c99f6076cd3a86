package api

import (
	"errors"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/store/read"
)

// The groups of parameters are exported because huma fills only exported embedded structs.

// InCluster is accepted by every route.
type InCluster struct {
	Cluster string `query:"cluster" maxLength:"64" doc:"Name of a cluster. All clusters by default."`
}

// Paged is accepted by every list.
type Paged struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100" doc:"Most items in the page."`
	Cursor string `query:"cursor" doc:"The next of the previous page."`
}

func (p Paged) paging() read.Paging { return read.Paging{Limit: p.Limit, Cursor: p.Cursor} }

// OfApp names an app in the path.
type OfApp struct {
	InCluster

	ID string `path:"id" example:"application_1700000000000_0001"`
}

func (p OfApp) key() (read.AppKey, error) {
	id, err := events.ParseAppID(p.ID)
	if err != nil {
		return read.AppKey{}, badParameter("path.id", err)
	}
	return read.AppKey{Cluster: p.Cluster, ID: id}, nil
}

// Period bounds a list in time.
type Period struct {
	Since instant `query:"since" doc:"Start, included: an RFC 3339 time, or a date for its midnight in UTC."`
	Until instant `query:"until" doc:"End, excluded, in the same form."`
}

// Resolve refuses a period that ends before it starts.
func (p *Period) Resolve(huma.Context) []error {
	if !p.Until.IsZero() && p.Until.Before(p.Since.Time) {
		return []error{&huma.ErrorDetail{Location: "query.until", Message: "is before since"}}
	}
	return nil
}

type instant struct{ time.Time }

func (i *instant) UnmarshalText(text []byte) error {
	for _, layout := range []string{time.RFC3339Nano, time.DateOnly} {
		if parsed, err := time.Parse(layout, string(text)); err == nil {
			i.Time = parsed.Add(time.Nanosecond) // so that year 1 is not the zero that means "not given"
			return nil
		}
	}
	return errors.New("expected a time such as 2025-01-31T14:05:09Z, with any + written %2B, or a date such as 2025-01-31")
}

type enum[T any] interface {
	~string
	Values() []T
}

// oneOf is a parameter that takes the values of an enum.
type oneOf[T enum[T]] string

func (oneOf[T]) Schema(huma.Registry) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, value := range T("").Values() {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}

// optionalBool is a parameter that is true, false or not given.
type optionalBool string

func (optionalBool) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Enum: []any{"true", "false"}}
}

func (b optionalBool) value() *bool {
	if b == "" {
		return nil
	}
	return new(b == "true")
}
