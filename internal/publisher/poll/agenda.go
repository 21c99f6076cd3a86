package poll

import (
	"context"
	"slices"
	"sort"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// maxTasks exceeds the 10,000 live and 1,000 ended apps that an RM holds by default.
	maxTasks = 1 << 14
	maxTries = 12
	// workers keeps one slow reply from holding up the others.
	workers = 4
	// lookEvery is how often the waiting tasks are looked through.
	lookEvery = beat / 4
)

// result is what becomes of a task after a try.
type result int

const (
	done result = iota
	again
	// dropped tasks are not tried again unless they are added anew.
	dropped
)

type taskKey struct{ subject, topic string }

// task is a question to a daemon.
type task struct {
	key taskKey
	// about is the time of the fact. The newest goes first, and the oldest is the first to be given up.
	about time.Time
	due   time.Time
	try   func(context.Context) result
	// over, unless nil, follows the last try.
	over func()

	tries int
	// admitted says that it is ready or running.
	admitted bool
}

// agenda is a bounded set of tasks that ignores repeats.
type agenda struct {
	mu    sync.Mutex
	tasks map[taskKey]*task
	// ready are the tasks that were due at the last look and are not running, newest last. Some may have been given up since.
	ready    []*task
	lookedAt time.Time
	finished *lru.Cache[taskKey, struct{}]
	paused   bool
	wake     chan struct{}
}

func newAgenda() *agenda {
	return &agenda{tasks: map[taskKey]*task{}, finished: newCache[taskKey, struct{}](), wake: make(chan struct{}, workers)}
}

func newCache[K comparable, V any]() *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](maxTasks) // fails only for a size below 1
	return cache
}

func (a *agenda) add(t task) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.tasks[t.key] != nil || a.finished.Contains(t.key) {
		return
	}
	if a.tasks[t.key] = &t; !t.due.After(time.Now()) {
		a.admit(&t)
	}
	if len(a.tasks) > maxTasks {
		a.shed()
	}
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

// shed gives up the oldest of a sample of tasks, so that adding stays quick when the agenda is full.
func (a *agenda) shed() {
	var oldest *task
	sample := 32
	for _, t := range a.tasks {
		if oldest == nil || t.about.Before(oldest.about) {
			oldest = t
		}
		if sample--; sample == 0 {
			break
		}
	}
	delete(a.tasks, oldest.key)
}

func (a *agenda) pause(paused bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.paused = paused
}

// work tries tasks until ctx ends.
func (a *agenda) work(ctx context.Context) {
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for ctx.Err() == nil {
				if t := a.take(); t != nil {
					if last := a.settle(t, t.try(ctx)); last && t.over != nil {
						t.over()
					}
					continue
				}
				select {
				case <-ctx.Done():
				case <-a.wake:
				case <-time.After(lookEvery):
				}
			}
		})
	}
	group.Wait()
}

// admit puts a task behind those about the same time, which is nearly always the end.
func (a *agenda) admit(t *task) {
	t.admitted = true
	a.ready = slices.Insert(a.ready, sort.Search(len(a.ready), func(i int) bool { return a.ready[i].about.After(t.about) }), t)
}

func (a *agenda) isGivenUp(t *task) bool { return a.tasks[t.key] != t }

func (a *agenda) take() *task {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now := time.Now(); now.Sub(a.lookedAt) >= lookEvery {
		a.lookedAt, a.ready = now, slices.DeleteFunc(a.ready, a.isGivenUp)
		for _, t := range a.tasks {
			if !t.admitted && !t.due.After(now) {
				a.admit(t)
			}
		}
	}
	for last := len(a.ready) - 1; last >= 0 && !a.paused; last-- {
		newest := a.ready[last]
		if a.ready = slices.Delete(a.ready, last, last+1); !a.isGivenUp(newest) {
			return newest
		}
	}
	return nil
}

func (a *agenda) settle(t *task, r result) (last bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if t.tries++; r == again && t.tries < maxTries {
		t.admitted, t.due = false, time.Now().Add(beat)
		return false
	}
	delete(a.tasks, t.key)
	if r == done {
		a.finished.Add(t.key, struct{}{})
	}
	return true
}
