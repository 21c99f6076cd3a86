package quickscan

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/events"
)

// shape is what a kind of event may hold. It is taken from the payload's struct, so that the two cannot drift apart.
type shape struct {
	isSubject func(string) bool
	fields    []field
}

type field struct {
	key    string // with its quotes and colon
	kind   kind
	values []string // of an enum
}

type kind int

const (
	kindOther kind = iota // left to events.Decode
	kindString
	kindStrings
	kindBool
	kindUint32
	kindUint64
	kindInt32
	kindTime
	kindEnum
	kindContainerID
)

var kinds = map[reflect.Type]kind{
	reflect.TypeFor[string]():             kindString,
	reflect.TypeFor[[]string]():           kindStrings,
	reflect.TypeFor[bool]():               kindBool,
	reflect.TypeFor[*bool]():              kindBool,
	reflect.TypeFor[*uint32]():            kindUint32,
	reflect.TypeFor[*uint64]():            kindUint64,
	reflect.TypeFor[*int32]():             kindInt32,
	reflect.TypeFor[*events.ExitStatus](): kindInt32,
	reflect.TypeFor[time.Time]():          kindTime,
	reflect.TypeFor[events.ContainerID](): kindContainerID,
}

var enums = map[reflect.Type][]string{
	reflect.TypeFor[events.Outcome]():     texts(events.Outcome("").Values()),
	reflect.TypeFor[events.Stage]():       texts(events.Stage("").Values()),
	reflect.TypeFor[events.State]():       texts(events.State("").Values()),
	reflect.TypeFor[events.FinalStatus](): texts(events.FinalStatus("").Values()),
}

var shapes = func() map[events.Type]*shape {
	byType := map[events.Type]*shape{}
	add := func(isSubject func(string) bool, types ...events.Type) {
		for _, t := range types {
			byType[t] = &shape{isSubject: isSubject, fields: fieldsOf(reflect.TypeOf(t.NewPayload()).Elem())}
		}
	}
	add(isContainerID, events.ContainerAllocated, events.ContainerCreated, events.ContainerStarted, events.ContainerDescribed, events.ContainerFinished)
	add(isAttemptID, events.AttemptCreated, events.AttemptMasterAssigned, events.AttemptLaunched, events.AttemptRegistered,
		events.AttemptEnding, events.AttemptFinished, events.AttemptTallied)
	add(isAppID, events.AppSubmitted, events.AppAccepted, events.AppRunning, events.AppFinished, events.AppSummarized)
	add(func(string) bool { return true }, events.NodeRegistered, events.NodeChanged)
	return byType
}()

func texts[T ~string](values []T) (plain []string) {
	for _, value := range values {
		plain = append(plain, string(value))
	}
	return plain
}

func fieldsOf(payload reflect.Type) (fields []field) {
	for member := range payload.Fields() {
		name, optional := strings.CutSuffix(member.Tag.Get("json"), ",omitzero")
		if !optional {
			panic("quickscan cannot require the field " + name)
		}
		f := field{key: `"` + name + `":`, kind: kinds[member.Type], values: enums[member.Type]}
		if f.values != nil {
			f.kind = kindEnum
		}
		fields = append(fields, f)
	}
	return fields
}

// skipObject passes data whose fields come in the struct's order, which also rules out repeats.
func (s *shape) skipObject(c *cursor) bool {
	if !c.skip("{") {
		return false
	}
	if c.skip("}") {
		return true
	}
	for i := range s.fields {
		switch f := &s.fields[i]; {
		case !c.skip(f.key):
		case !f.skipValue(c):
			return false
		case !c.skip(","):
			return c.skip("}")
		}
	}
	return false
}

func (f *field) skipValue(c *cursor) bool {
	const digitsIn32Bits, digitsIn64Bits = 9, 19 // any number of so many fits
	switch f.kind {
	case kindString:
		return c.skipString()
	case kindStrings:
		return c.skipStrings()
	case kindBool:
		return c.skip("true") || c.skip("false")
	case kindUint32:
		return c.skipDigits(digitsIn32Bits)
	case kindUint64:
		return c.skipDigits(digitsIn64Bits)
	case kindInt32:
		c.skip("-")
		return c.skipDigits(digitsIn32Bits)
	case kindTime:
		_, ok := parseTime(c.word(`"`))
		return ok
	case kindEnum:
		return slices.Contains(f.values, c.word(`"`))
	case kindContainerID:
		return isContainerID(c.word(`"`))
	case kindOther:
	}
	return false
}
