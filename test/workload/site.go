package workload

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/publisher/poll"
	"github.com/yarntrail/yarntrail/internal/yarn/joblog"
)

// A node logs about 13,000 events a day, and beats every 15 s.
const (
	LoggedPerNodeDay = 13_000
	HeartbeatEvery   = 15 * time.Second
)

// Heartbeat returns the nth heartbeat of a cluster's nodes, which take turns.
func Heartbeat(cluster string, nodes, n int, at time.Time) events.Event {
	host := Daemon(1 + n%nodes).Host()
	log, none := "/var/log/hadoop-yarn/hadoop-yarn-nodemanager-"+host+".log", new(uint64(0))
	return events.New(events.NMSource(cluster, host), events.PublisherHeartbeat, host, fmt.Sprint(at.UnixMilli()), at, events.Heartbeat{
		Log: log, File: log, Node: host + ":8041", Version: "v0.1.0", IntervalMS: uint32(HeartbeatEvery.Milliseconds()), LastRecordAt: at.Add(-time.Second),
		Offset: new(uint64(n)), LagBytes: none, UnparsedLines: none, SpooledEvents: none,
	})
}

// Poller makes up what following publishers add to the events of the logs: the answers of REST and JMX, and excerpts of failures.
type Poller struct {
	random     *rand.Rand
	containers map[string]*polled
}

// polled is a container as its node would describe it.
type polled struct {
	poll.Account

	answer events.Container
}

// NewPoller returns a Poller for the start of a history.
func NewPoller(seed uint64) *Poller {
	return &Poller{random: rand.New(rand.NewPCG(seed, 1)), containers: map[string]*polled{}}
}

// With yields the events of the logs, each before those that it leads to.
func (p *Poller) With(logged iter.Seq[events.Event]) iter.Seq[events.Event] {
	return func(yield func(events.Event) bool) {
		for e := range logged {
			for _, one := range append([]events.Event{e}, p.After(e)...) {
				if !yield(one) {
					return
				}
			}
		}
	}
}

// After returns what one event of a log leads to.
func (p *Poller) After(e events.Event) []events.Event {
	answer := func(kind events.Type, topic string, data events.Payload) events.Event {
		return poll.Answer(e.Source, kind, e.Subject, topic, e.Time, data)
	}
	switch said := e.Data.(type) {
	case events.App:
		if e.Type != events.AppSummarized {
			return nil
		}
		return []events.Event{
			answer(events.AppDescribed, "rest", events.App{Name: said.Name, User: said.User, Queue: said.Queue, Type: said.Type, Tags: said.Tags, SubmittedAt: said.SubmittedAt}),
			answer(events.AppDescribed, "rest-end", events.App{State: said.State, FinalStatus: said.FinalStatus, Diagnostics: said.Diagnostics, FinishedAt: said.FinishedAt}),
			answer(events.AppDescribed, "settled", events.App{MemorySeconds: said.MemorySeconds, VcoreSeconds: said.VcoreSeconds}),
		}
	case events.Container:
		_, host, onNode := strings.Cut(string(e.Source), "/nm/")
		var found []events.Event
		c := p.containers[e.Subject]
		describe := func(topic string, data events.Container) {
			if news := c.News(data); news != (events.Container{}) {
				found = append(found, answer(events.ContainerDescribed, topic, news))
			}
		}
		switch {
		case onNode && e.Type == events.ContainerCreated:
			// Only REST names the user, since Hadoop 3.3.
			c = &polled{answer: events.Container{Node: host + ":45454", User: cmp.Or(said.User, "etl"), MemoryMB: said.MemoryMB, Vcores: said.Vcores}}
			if p.containers[e.Subject] = c; c.Created(said) {
				describe("rest", c.answer)
			}
			return found
		case onNode && e.Type == events.ContainerFinished && c != nil:
			delete(p.containers, e.Subject)
			c.Ended(said)
			if c.answer.ExitStatus, c.answer.Outcome = said.ExitStatus, said.Outcome; said.Diagnostics != "" {
				c.answer.Diagnostics = e.Time.Format("[2006-01-02 15:04:05.000]") + said.Diagnostics
			}
			describe("rest-end", c.answer)
			describe("jmx", p.usage(c.answer))
			if id, _ := events.ParseContainerID(e.Subject); said.Outcome == events.OutcomeFailed {
				found = append(found, joblog.Event(e.Source, id, e.Time, p.excerpt(id)))
			}
			return found
		}
	}
	return nil
}

func (p *Poller) usage(c events.Container) events.Container {
	upTo := func(most uint32) *uint32 { return new(most/4 + p.random.Uint32N(most-most/4+1)) }
	used := events.Container{ExitStatus: c.ExitStatus, Outcome: c.Outcome, PeakMemoryMB: upTo(1024), PeakCPUPercent: upTo(200)}
	if c.MemoryMB != nil {
		used.PeakMemoryMB = upTo(*c.MemoryMB)
	}
	used.MeanMemoryMB, used.MeanCPUPercent = upTo(*used.PeakMemoryMB), upTo(*used.PeakCPUPercent)
	return used
}

func (p *Poller) excerpt(id events.ContainerID) events.Excerpt {
	frames := strings.Repeat("\tat org.apache.spark.rdd.MapPartitionsRDD.compute(MapPartitionsRDD.scala:52)\n", 8)
	excerpt := events.Excerpt{File: "stderr", Framework: events.FrameworkSpark, Role: events.RoleWorker, Text: fmt.Sprintf(
		"25/03/03 12:00:03 ERROR Executor: Exception in task %[1]d.0 in stage 3.0 (TID %[1]d)\norg.apache.spark.SparkException: Task failed while writing rows.\n%[2]s"+
			"Caused by: java.lang.NumberFormatException: For input string: \"n/a\"\n\tat com.example.jobs.Stage%[3]d.parse(Stage%[3]d.java:25)\n%[2]s",
		p.random.IntN(10_000), frames, id.Attempt.App.Number%40)}
	if id.Number == 1 {
		excerpt.Role = events.RoleDriver
	}
	return excerpt
}
