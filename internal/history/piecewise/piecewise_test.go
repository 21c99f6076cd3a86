package piecewise_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/history/explain"
	"github.com/yarntrail/yarntrail/internal/history/fold"
	"github.com/yarntrail/yarntrail/internal/history/piecewise"
	"github.com/yarntrail/yarntrail/test/workload"
)

// database is the store in memory. Each of its reads and inserts is one step, before which another collector may run.
type database struct {
	t          *testing.T
	log        []history.Input
	apps       map[string]history.AppRow
	attempts   map[string]history.AttemptRow
	containers map[string]history.ContainerRow
	segments   map[string]history.SegmentRow
	read       int
	// mostSegments and mostRows are the largest of any read and of any write.
	mostSegments, mostRows int
}

func newDatabase(t *testing.T) *database {
	return &database{
		t: t, apps: map[string]history.AppRow{}, attempts: map[string]history.AttemptRow{},
		containers: map[string]history.ContainerRow{}, segments: map[string]history.SegmentRow{},
	}
}

// connection is one collector's. step returns false once that has been killed.
type connection struct {
	*database

	step func() bool
}

var errKilled = errors.New("killed")

func (c connection) Counts(_ context.Context, apps []history.AppRef) (counts []history.SegmentCount, err error) {
	if !c.step() {
		return nil, errKilled
	}
	rows := map[history.SegmentRef]uint64{}
	for _, e := range c.log {
		if slices.Contains(apps, e.App) {
			rows[e.SegmentRef]++
		}
	}
	for ref, count := range rows {
		counts = append(counts, history.SegmentCount{AppID: ref.App.ID, Cluster: ref.App.Cluster, Segment: ref.Segment, Rows: count})
	}
	return counts, nil
}

func (c connection) Summaries(context.Context, []history.AppRef, bool) ([]history.SegmentRow, error) {
	if !c.step() {
		return nil, errKilled
	}
	return slices.Collect(maps.Values(c.segments)), nil
}

// Inputs reads each segment in a step of its own, as happens to an app that is too large for one query.
func (c connection) Inputs(_ context.Context, segments []history.SegmentRef, take func(*history.Input)) error {
	c.mostSegments = max(c.mostSegments, len(segments))
	for _, segment := range segments {
		if !c.step() {
			return errKilled
		}
		for _, e := range c.log {
			if e.SegmentRef == segment {
				c.read++
				take(&e)
			}
		}
	}
	return nil
}

func keep[Row any](c connection, table map[string]Row, rows []Row, identify func(Row) (string, history.Version)) bool {
	if !c.step() {
		return false
	}
	for _, row := range rows {
		key, now := identify(row)
		_, before := identify(table[key])
		if cmp.Or(cmp.Compare(now.Context, before.Context), cmp.Compare(now.Events, before.Events)) >= 0 {
			table[key] = row
		}
	}
	return true
}

func (c connection) write(_ context.Context, rows *history.Rows) error {
	c.mostRows = max(c.mostRows, len(rows.Containers))
	if keep(c, c.containers, rows.Containers, func(r history.ContainerRow) (string, history.Version) { return r.ID, r.Version }) &&
		keep(c, c.segments, rows.Segments, func(r history.SegmentRow) (string, history.Version) { return fmt.Sprint(r.AppID, r.Segment), r.Version }) &&
		keep(c, c.attempts, rows.Attempts, func(r history.AttemptRow) (string, history.Version) { return r.ID, r.Version }) &&
		keep(c, c.apps, rows.Apps, func(r history.AppRow) (string, history.Version) { return r.ID, r.Version }) {
		return nil
	}
	return errKilled
}

// collect inserts a batch and folds it.
func (c connection) collect(batch []history.Input, cluster fold.Cluster) error {
	changes := piecewise.Changes{}
	for _, e := range batch {
		one := piecewise.Changes{}
		one.Of(e.App).Note(e.Type, history.PlaceOf(e.Subject))
		changes.Merge(one)
	}
	c.log = append(c.log, batch...)
	writer := piecewise.Writer{Log: c, Clusters: map[string]fold.Cluster{"c": cluster}, Write: c.write}
	_, err := writer.Fold(c.t.Context(), changes)
	return err
}

func (d *database) alone() connection { return connection{d, func() bool { return true }} }

// merge drops repeats, as the server does when it likes.
func (d *database) merge() {
	seen := map[uint64]bool{}
	d.log = slices.DeleteFunc(d.log, func(e history.Input) (repeat bool) {
		repeat, seen[e.Digest] = seen[e.Digest], true
		return repeat
	})
}

var digestSeed = maphash.MakeSeed()

func inputsOf(t *testing.T, all []events.Event) (inputs []history.Input, cluster fold.Cluster) {
	var tallies []history.FactTally
	for _, e := range all {
		data, err := json.Marshal(e.Data)
		require.NoError(t, err)
		place := history.PlaceOf(e.Subject)
		input := history.Input{
			SegmentRef: history.SegmentRef{App: history.AppRef{Cluster: "c", ID: place.App.String()}, Segment: place.Segment()},
			Source:     string(e.Source), ID: e.ID, Type: e.Type, Subject: e.Subject, Time: e.Time, Data: string(data),
		}
		input.Digest = maphash.Comparable(digestSeed, input)
		if f, is := fold.FactOf(&input); is && f.Kind != history.FactRecovered {
			tallies = append(tallies, history.FactTally{Cluster: "c", At: f.At, Kind: f.Kind, Key: f.Key, Extent: f.Extent, Detail: f.Detail, Count: 1})
		}
		if place.InApp {
			inputs = append(inputs, input)
		}
	}
	return inputs, fold.ClustersOf(tallies)["c"]
}

func (d *database) byApp() map[history.AppRef][]history.Input {
	apps := map[history.AppRef][]history.Input{}
	for _, e := range d.log {
		apps[e.App] = append(apps[e.App], e)
	}
	return apps
}

var everything = piecewise.Want{Containers: []history.Segment{0}, Survey: true}

// checkReads wants the same from summaries as from all events, whatever the writers are in the middle of.
func (d *database) checkReads(cluster fold.Cluster) {
	for ref, all := range d.byApp() {
		want := piecewise.ReadWhole(ref, all, cluster, everything)
		got, err := piecewise.Read(d.t.Context(), d.alone(), ref, cluster, everything)
		require.NoError(d.t, err)
		require.Equal(d.t, describe(d.t, want), describe(d.t, got), ref.ID)
	}
}

func describe(t *testing.T, r *piecewise.Reading) string {
	row, attempts := r.Records(nil)
	text, err := json.Marshal([]any{row, explain.NewDossier(row.App, attempts, &r.Survey, nil)})
	require.NoError(t, err)
	return string(text)
}

func (d *database) checkRecords(cluster fold.Cluster) {
	containers := 0
	for ref, all := range d.byApp() {
		want := piecewise.ReadWhole(ref, all, cluster, everything)
		for _, c := range want.Containers {
			require.Equal(d.t, c, d.containers[c.ID].Container)
			containers++
		}
		if !want.App.Exists() {
			continue
		}
		row, attempts := want.Records(nil)
		row.Version = d.apps[ref.ID].Version
		require.Equal(d.t, row, d.apps[ref.ID])
		for _, attempt := range attempts {
			require.Equal(d.t, attempt, d.attempts[attempt.ID].Attempt)
		}
	}
	for _, row := range d.containers {
		if !row.Withdrawn {
			containers--
		}
	}
	require.Zero(d.t, containers)
}

func TestCollectorsThatRaceAndCrashLeaveTheRecordsOfAllEvents(t *testing.T) {
	seeds := uint64(30)
	if testing.Short() {
		seeds = 8
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			d, random := newDatabase(t), rand.New(rand.NewPCG(seed, 2))
			topic, cluster := inputsOf(t, workload.Chaos(seed, "c"))
			random.Shuffle(len(topic), func(i, j int) { topic[i], topic[j] = topic[j], topic[i] })
			if seed%2 == 0 { // or a late event about the app would mend all its containers
				topic = slices.Concat(slices.DeleteFunc(slices.Clone(topic), func(e history.Input) bool { return !fold.SetsScene(e.Type) }),
					slices.DeleteFunc(topic, func(e history.Input) bool { return fold.SetsScene(e.Type) }))
			}
			type collector struct {
				step func() (struct{}, bool)
				kill func()
			}
			var running []collector
			for steps := 0; len(topic) > 0 || len(running) > 0; steps++ {
				if len(topic) > 0 && len(running) < 3 {
					size := min(len(topic), 1+random.IntN(1<<random.IntN(6)))
					batch := slices.Clone(topic[:size])
					topic = topic[size:]
					step, kill := iter.Pull(func(yield func(struct{}) bool) {
						if (connection{d, func() bool { return yield(struct{}{}) }}).collect(batch, cluster) != nil {
							topic = append(topic, batch...) // it was not committed
						}
					})
					running = append(running, collector{step, kill})
				}
				// The first is slow, so that it writes what others have long replaced.
				i := min(random.IntN(6), len(running)-1)
				if _, more := running[i].step(); !more || random.IntN(80) == 0 {
					running[i].kill()
					running = slices.Delete(running, i, i+1)
				}
				if steps%150 == 149 {
					d.checkReads(cluster)
					d.merge()
				}
			}
			d.checkRecords(cluster)
			d.checkReads(cluster)
		})
	}
}

func TestAChangeToALargeAppReadsAndWritesLittle(t *testing.T) {
	const containers = 5000
	app := events.AppID{ClusterTimestamp: 1, Number: 1}
	event := func(kind events.Type, number int64) events.Event {
		id := events.ContainerID{Attempt: events.AttemptID{App: app, Number: 1}, Number: number}
		return events.New(events.NMSource("c", "a"), kind, id.String(), "", workload.ChaosStart, nil)
	}
	all := []events.Event{events.New(events.RMSource("c"), events.AppRunning, app.String(), "", workload.ChaosStart, nil)}
	for number := range int64(containers) {
		all = append(all, event(events.ContainerStarted, number+1))
	}
	inputs, _ := inputsOf(t, append(all, event(events.ContainerFinished, 4000)))
	d := newDatabase(t)
	require.NoError(t, d.alone().collect(inputs[:len(all)], fold.Cluster{}))

	written := d.containers
	d.read, d.containers = 0, map[string]history.ContainerRow{}
	require.NoError(t, d.alone().collect(inputs[len(all):], fold.Cluster{}))
	require.Equal(t, 2*history.SegmentSize+1, d.read, "the head and one segment")
	require.Len(t, d.containers, 1)
	maps.Copy(written, d.containers)
	d.containers = written
	d.checkRecords(fold.Cluster{})

	d.read = 0
	d.checkReads(fold.Cluster{})
	require.Equal(t, history.SegmentSize, d.read, "the head alone")
}

func TestAWordAboutOneContainerBringsBackAllOfAnAbandonedApp(t *testing.T) {
	rm, nm, after := events.RMSource("c"), events.NMSource("c", "a"), workload.ChaosStart.Add
	inputs, cluster := inputsOf(t, []events.Event{
		events.New(rm, events.RMActivated, "rm", "", after(time.Minute), events.Activation{}),
		events.New(rm, events.AppRunning, "application_1_0001", "", after(0), nil),
		events.New(nm, events.ContainerStarted, "container_1_0001_01_000002", "", after(0), nil),
		events.New(nm, events.ContainerStarted, "container_1_0001_01_000700", "", after(0), nil),
		events.New(rm, events.ContainerAllocated, "container_1_0001_01_001400", "", after(time.Hour), nil),
	})
	d := newDatabase(t)
	require.NoError(t, d.alone().collect(inputs[:3], cluster))
	require.Equal(t, new(events.OutcomeUnknown), d.containers["container_1_0001_01_000700"].Outcome)
	require.NoError(t, d.alone().collect(inputs[3:], cluster))
	require.Nil(t, d.containers["container_1_0001_01_000700"].Outcome)
	d.checkRecords(cluster)
}

func TestReadsAndWritesAreBoundedInSegmentsAndInBytes(t *testing.T) {
	collect := func(containers, spacing int, diagnostics string) *database {
		var all []events.Event
		for n := range containers {
			all = append(all, events.New(events.RMSource("c"), events.ContainerFinished, fmt.Sprintf("container_1_0001_01_%06d", 1+n*spacing), "",
				workload.ChaosStart, events.Container{Diagnostics: diagnostics}))
		}
		inputs, _ := inputsOf(t, all)
		d := newDatabase(t)
		require.NoError(t, d.alone().collect(inputs, fold.Cluster{}))
		d.checkRecords(fold.Cluster{})
		return d
	}
	require.Equal(t, 4000, collect(4100, history.SegmentSize, "").mostSegments)

	wordy := collect(3000, 1, strings.Repeat("x", 16<<10))
	require.Greater(t, wordy.read, 3000, "some were put back")
	require.Less(t, wordy.mostRows, 1300)
}
