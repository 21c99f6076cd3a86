package collector

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"go.opentelemetry.io/otel/codes"

	"github.com/yarntrail/yarntrail/internal/collector/folder"
	"github.com/yarntrail/yarntrail/internal/store/write"
	"github.com/yarntrail/yarntrail/internal/yarn/yarntext"
)

// refusals are the errors of ClickHouse that blame a value in a row. Any other may be an outage, and is waited out.
var refusals = []int32{
	6,   // CANNOT_PARSE_TEXT
	26,  // CANNOT_PARSE_QUOTED_STRING
	27,  // CANNOT_PARSE_INPUT_ASSERTION_FAILED
	38,  // CANNOT_PARSE_DATE
	41,  // CANNOT_PARSE_DATETIME
	69,  // ARGUMENT_OUT_OF_BOUND
	70,  // CANNOT_CONVERT_TYPE
	72,  // CANNOT_PARSE_NUMBER
	117, // INCORRECT_DATA
	128, // TOO_LARGE_ARRAY_SIZE
	131, // TOO_LARGE_STRING_SIZE
	153, // ILLEGAL_DIVISION
	306, // TOO_DEEP_RECURSION
	321, // VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE
	349, // CANNOT_INSERT_NULL_IN_ORDINARY_COLUMN
	395, // FUNCTION_THROW_IF_VALUE_IS_NON_ZERO
	407, // DECIMAL_OVERFLOW
	469, // VIOLATED_CONSTRAINT
	691, // UNKNOWN_ELEMENT_OF_ENUM
}

// insert tries once to store the records, and accounts for them if it succeeds. What they leave to fold is added to work.
func (c *Collector) insert(ctx context.Context, records []record, work *folder.Work) error {
	ctx, span := c.startInsertSpan(ctx, records)
	defer span.End()
	start := time.Now()
	c.health.setInsertingSince(start)
	defer c.health.setInsertingSince(time.Time{})

	if err := c.insertOrBisect(ctx, records, work); err != nil {
		span.SetStatus(codes.Error, err.Error())
		return err
	}
	c.metrics.countStored(ctx, records, time.Since(start))
	c.logStored(records)
	return nil
}

// insertOrBisect turns each event that ClickHouse refuses on its own into a reject.
func (c *Collector) insertOrBisect(ctx context.Context, records []record, work *folder.Work) error {
	err := c.insertRows(ctx, records, work)
	refusal, answered := errors.AsType[*clickhouse.Exception](err)
	if !answered || !slices.Contains(refusals, refusal.Code) {
		return err
	}
	if half := len(records) / 2; half > 0 {
		if err := c.insertOrBisect(ctx, records[:half], work); err != nil {
			return err
		}
		return c.insertOrBisect(ctx, records[half:], work)
	}
	if !records[0].isEvent() {
		return err
	}
	// A later release's schema may refuse what is good.
	if err := c.store.CheckSchema(ctx); err != nil {
		return err
	}
	records[0].reject = &rejection{class: rejectRefused, reason: yarntext.Clip("ClickHouse refused it: " + refusal.Error())}
	return c.insertRows(ctx, records, work)
}

func (c *Collector) insertRows(ctx context.Context, records []record, work *folder.Work) error {
	var batch write.Batch
	for i := range records {
		switch r := &records[i]; {
		case r.reject != nil:
			batch.Reject(r.rejectRow())
		case r.loss != nil:
			gaps, err := c.gapsFor(ctx, r.loss, records)
			if err != nil {
				return err
			}
			for _, gap := range gaps {
				batch.Add(gap)
			}
		default:
			batch.AddShared(&r.event)
		}
	}
	return folder.Append(ctx, c.store, &batch, work)
}

func (c *Collector) logStored(records []record) {
	log, oldest := c.config.Log, time.Now().Add(-c.config.Retention)
	var rejects, expired int
	var firstReject, firstExpired *record
	for i := range slices.Backward(records) {
		switch r := &records[i]; {
		case r.reject != nil:
			rejects, firstReject = rejects+1, r
		case r.loss != nil:
			log.Error("events may have been lost", "kind", r.loss.kind, "where", r.loss.subject, "detail", r.loss.detail)
		case c.config.Retention > 0 && r.event.Time.Before(oldest):
			expired, firstExpired = expired+1, r
		}
	}
	if rejects > 0 {
		log.Warn("set aside records that are not valid events", "count", rejects,
			"partition", firstReject.message.Partition, "offset", firstReject.message.Offset, "reason", firstReject.reject.reason)
	}
	if expired > 0 {
		c.expiryWarning.Do(func() {
			log.Warn("stored events that are older than the retention; their apps will be removed once they have ended", "count", expired,
				"retention", c.config.Retention, "subject", firstExpired.event.Subject, "event_time", firstExpired.event.Time)
		})
	}
}
