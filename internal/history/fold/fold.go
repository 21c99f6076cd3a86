// Package fold turns events into records. It is the one home of the rules that docs/data/sql.md states.
//
// Folding has two steps. Facts gathers what each witness said, only ever keeping the least, the greatest or the union,
// so that any order of events with any repeats gives one answer. The rules then choose among the witnesses.
package fold

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/yarn/redact"
)

// Rules is the version of the rules. Raise it with any change that gives another record for the same events,
// or changes Totals or explain.Survey. A collector then refolds what is stored.
const Rules = 2

// Facts is what some events of one app say. The zero value has heard none.
type Facts struct {
	app        appFacts
	attempts   map[string]*attemptFacts
	waits      map[string][]waitPoint // by attempt
	containers map[string]*containerFacts
	sightings  Sightings
	// said is reused, because containers have most of the events.
	said events.Container
}

// Gather returns the facts in some events of one app. Two readings of a line never mix. It reuses the slice.
func Gather(inputs []history.Input) *Facts {
	f := &Facts{}
	inputs = oneReading(inputs, func(e *history.Input) copyOf {
		witness, _ := history.WitnessOf(e.Source)
		return copyOf{e.ID, cmp.Or(when(witness == history.Other, e.Source), witness), e.Time, e.Reading, strings.Count(e.Data, unreadable)}
	})
	alignNodes(inputs)
	for i := range inputs {
		// Publishers mask what they read from a log. Anything else may be of a release that knew fewer secrets.
		if e := &inputs[i]; e.Reading == 0 {
			e.Data = redact.Stored(e.Data)
		}
		f.add(&inputs[i])
	}
	return f
}

// add takes in an event. One of a type that is not Yarntrail's only shows that the app exists.
func (f *Facts) add(e *history.Input) {
	witness, host := history.WitnessOf(e.Source)
	f.sightings.add(e, cmp.Or(when(e.Type == events.ContainerExcerpted, history.Other), witness))
	switch entityOf(e.Type) {
	case containerEntity:
		f.said = events.Container{}
		decode(e.Data, &f.said)
		entry(&f.containers, e.Subject).add(e, &f.said, witness, host)
	case excerptEntity:
		entry(&f.containers, e.Subject).addExcerpt(e)
	case attemptEntity:
		entry(&f.attempts, e.Subject).add(e, witness)
		f.addWaitPoint(e, witness)
	case waitEntity:
		f.addWaitPoint(e, witness)
	case appEntity:
		f.app.add(e, witness)
	case noEntity:
	}
	if SetsScene(e.Type) {
		f.app.lastRMWord = later(f.app.lastRMWord, rmWordAt(e, witness))
	}
}

// SetsScene reports whether an event of a type can change the records of all its app's containers.
func SetsScene(t events.Type) bool {
	entity := entityOf(t)
	return entity == appEntity || entity == attemptEntity
}

type entity int

const (
	noEntity entity = iota
	appEntity
	attemptEntity
	containerEntity
	excerptEntity
	waitEntity
)

func entityOf(t events.Type) entity {
	switch t {
	case events.ContainerAllocated, events.ContainerCreated, events.ContainerStarted, events.ContainerDescribed,
		events.ContainerFinished, events.ContainerResized, events.ContainerOrphaned, events.ContainerRecovered, events.ContainerReported:
		return containerEntity
	case events.AttemptCreated, events.AttemptMasterAssigned, events.AttemptLaunched, events.AttemptRegistered, events.AttemptRecovered,
		events.AttemptDescribed, events.AttemptEnding, events.AttemptFinished, events.AttemptTallied:
		return attemptEntity
	case events.AppSubmitted, events.AppAccepted, events.AppRunning, events.AppRetrying, events.AppRecovered, events.AppMoved,
		events.AppDescribed, events.AppFinished, events.AppSummarized:
		return appEntity
	case events.ContainerExcerpted:
		return excerptEntity
	case events.WaitStarted, events.WaitEnded:
		return waitEntity
	default:
		return noEntity
	}
}

func entry[K comparable, V any](m *map[K]*V, key K) *V {
	value := (*m)[key]
	if value == nil {
		if *m == nil {
			*m = map[K]*V{}
		}
		value = new(V)
		(*m)[key] = value
	}
	return value
}

// The collector lets a name repeat inside a field that it does not know.
var asStored = jsontext.AllowDuplicateNames(true)

// decode leaves the payload empty for data that is none. Only valid events are stored, unless somebody inserts others by hand.
func decode[P events.Payload](data string, payload *P) {
	if len(data) > len("{}") && json.Unmarshal([]byte(data), payload, asStored) != nil {
		*payload = *new(P)
	}
}

func payloadOf[P events.Payload](data string) (payload P) {
	decode(data, &payload)
	return payload
}

// discriminatorOf returns the parts of an id that follow SUBJECT/FACT. They are stored format, which docs/data/events.md describes.
func discriminatorOf(id string) (first, second string) {
	_, id, _ = strings.Cut(id, "/")
	_, id, _ = strings.Cut(id, "/")
	first, id, _ = strings.Cut(id, "/")
	second, _, _ = strings.Cut(id, "/")
	return first, second
}
