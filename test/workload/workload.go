// Package workload makes up the history of a cluster, as the logs that its daemons would write.
//
// The same Config always gives the same lines. Memory grows with what is live, not with the history.
package workload

import (
	"cmp"
	"container/heap"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"time"
)

// Config describes a history. Its zero value is an endless one of a small cluster.
type Config struct {
	Seed uint64
	// Nodes defaults to 10.
	Nodes int
	// Start is when the daemons start, and defaults to the first moment of 2025.
	Start time.Time
	// Rate is how many containers the apps ask for in an average second of the log's time. It defaults to 10.
	Rate float64
	// Lifetime is how long the median worker runs, and defaults to 30 s.
	Lifetime time.Duration
	// Apps is how many are submitted. Zero means until Finish.
	Apps int
	// LargeEvery, if set, makes every nth app ask for LargeWorkers.
	LargeEvery int
}

// Generator produces a history once.
type Generator struct {
	config    Config
	random    *rand.Rand
	now       time.Duration // since Start
	agenda    agenda
	scheduled uint64
	lines     []Line
	taken     int
	nodes     []*node
	submitted int
	finishing bool
}

// New returns a generator at the start of its history.
func New(config Config) *Generator {
	config.Nodes, config.Rate = cmp.Or(config.Nodes, 10), cmp.Or(config.Rate, 10)
	config.Lifetime = cmp.Or(config.Lifetime, 30*time.Second)
	config.Start = cmp.Or(config.Start, time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)).UTC().Truncate(time.Millisecond)
	g := &Generator{config: config, random: rand.New(rand.NewPCG(config.Seed, 0))}
	g.startCluster()
	g.after(time.Second, g.submitApps)
	return g
}

// Finish submits no more apps, so that the history ends once those under way have.
func (g *Generator) Finish() { g.finishing = true }

// Lines yields the lines of all daemons in order of time. After a break, the next call carries on.
func (g *Generator) Lines() iter.Seq[Line] { return g.LinesUntil(time.Time{}) }

// LinesUntil is Lines up to a time, where the zero time is no limit.
func (g *Generator) LinesUntil(limit time.Time) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for {
			for g.taken < len(g.lines) {
				if g.taken++; !yield(g.lines[g.taken-1]) {
					return
				}
			}
			if len(g.agenda) == 0 || !limit.IsZero() && g.config.Start.Add(g.agenda[0].at).After(limit) {
				return
			}
			next := heap.Pop(&g.agenda).(*step)
			g.lines, g.taken, g.now = g.lines[:0], 0, next.at
			next.do()
		}
	}
}

func (g *Generator) time() time.Time { return g.config.Start.Add(g.now) }

func (g *Generator) after(delay time.Duration, do func()) {
	g.scheduled++
	heap.Push(&g.agenda, &step{at: g.now + delay.Truncate(time.Millisecond) + time.Millisecond, order: g.scheduled, do: do})
}

// around returns a log-normal duration with the given median, and at most ten times that.
func (g *Generator) around(median time.Duration) time.Duration {
	return time.Duration(float64(median) * min(math.Exp(0.7*g.random.NormFloat64()), 10))
}

// afterContainers returns a random time in which n containers are asked for on average.
func (g *Generator) afterContainers(n float64) time.Duration {
	return time.Duration(g.random.ExpFloat64() * n / g.config.Rate * float64(time.Second))
}

func (g *Generator) chance(p float64) bool { return g.random.Float64() < p }

// skewed picks an index below n, and low ones far more often.
func (g *Generator) skewed(n int) int { return int(math.Pow(g.random.Float64(), 3) * float64(n)) }

func (g *Generator) log(daemon Daemon, logger, format string, args ...any) {
	g.lines = append(g.lines, Line{Daemon: daemon, Time: g.time(), Logger: logger, Message: fmt.Sprintf(format, args...)})
}

type step struct {
	at    time.Duration
	order uint64
	do    func()
}

type agenda []*step

func (a agenda) Len() int { return len(a) }
func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].order < a[j].order
}
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(s any)   { *a = append(*a, s.(*step)) }
func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
