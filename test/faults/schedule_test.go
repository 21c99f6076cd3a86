package faults

import (
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

const (
	// spacing is the average time between faults. They last longer, and so overlap.
	spacing = 1700 * time.Millisecond
	// replicaSpacing leaves time in which all four replicas and ZooKeeper are up, without which nothing is inserted.
	replicaSpacing = 3 * time.Second
	// longOutage outlasts the retries of kafka-go, which take up to 10 s, and the group's session.
	longOutage = 12 * time.Second
	// quorumWait is how long an insert waits for a replica that has died.
	quorumWait = 10 * time.Second
	// joinTime is how long a collector may need to start and the group to share out its partitions.
	joinTime   = 4 * time.Second
	saveMended = "saving the position works again"
)

// victim is what a fault happens to. Each has one fault at a time.
type victim struct {
	role   string
	number int
}

var victimsOf = map[string]int{"publisher": nodes + 1, "collector": collectors, "broker": 1, "ClickHouse": 1, "rebuild": 1, "replica": 4, "ZooKeeper": 1}

// A kind's inflict returns when the fault has taken effect and has been mended.
type kind struct {
	role, name string
	weight     int
	inflict    func(p *pipeline, number int, pause time.Duration)
}

var kinds = []kind{
	{"publisher", "killed", 30, func(p *pipeline, n int, pause time.Duration) {
		p.publishers[n].kill()
		time.Sleep(pause)
		p.publishers[n].start()
	}},
	{"publisher", "state folder full", 12, func(p *pipeline, n int, pause time.Duration) {
		s := p.publishers[n]
		s.process.WaitFor(p.t, "msg=following") // or the limit could reach its output too
		s.provoke("file too large", func() { s.limitFileSize("0") })
		time.Sleep(pause)
		s.provoke(saveMended, func() { s.limitFileSize("unlimited") })
	}},
	{"publisher", "state folder read-only", 12, func(p *pipeline, n int, pause time.Duration) {
		s := p.publishers[n]
		s.provoke("permission denied", func() { require.NoError(p.t, os.Chmod(s.stateDir, 0o500)) })
		time.Sleep(pause)
		s.kill() // with a position that is behind
		s.start()
		s.process.WaitFor(p.t, "permission denied")
		s.provoke(saveMended, func() { require.NoError(p.t, os.Chmod(s.stateDir, 0o700)) })
	}},
	{"collector", "cut off before an insert's reply", 10, func(p *pipeline, n int, _ time.Duration) {
		p.catchInsert(n, ofEvents, false)
	}},
	{"collector", "cut off before a fold's reply", 10, func(p *pipeline, n int, _ time.Duration) {
		p.catchInsert(n, ofRecords, false)
	}},
	{"collector", "killed while folding", 4, func(p *pipeline, n int, pause time.Duration) {
		// A fold writes several tables, so let some through.
		for range pause % 3 {
			p.awaitChanges(p.collectors[n].proxy, 1, nil)
		}
		p.catchInsert(n, ofRecords, true)
		p.collectors[n].kill()
		time.Sleep(pause)
		p.collectors[n].start()
	}},
	{"collector", "killed during an insert", 3, func(p *pipeline, n int, pause time.Duration) {
		p.catchInsert(n, ofEvents, true)
		p.collectors[n].kill()
		time.Sleep(pause)
		p.collectors[n].start()
	}},
	{"collector", "leaves and joins", 7, func(p *pipeline, n int, pause time.Duration) {
		calm, begun := p.unrest.look()
		exitCode := p.collectors[n].terminate()
		if _, begunSince := p.unrest.look(); calm && begunSince == begun {
			assert.Zero(p.t, exitCode, "no other fault explains this exit:\n%s", p.collectors[n].process.Output())
		} else {
			p.t.Logf("collector %d left with exit code %d amid other faults", n, exitCode)
		}
		time.Sleep(pause)
		p.collectors[n].start()
	}},
	{"rebuild", "killed and repeated", 5, func(p *pipeline, _ int, pause time.Duration) {
		p.killRebuild(1 + int(pause%8))
		time.Sleep(pause)
		p.rebuild()
	}},
	{"rebuild", "loses ClickHouse and is repeated", 1, func(p *pipeline, _ int, pause time.Duration) {
		rebuild, proxy := p.startRebuild()
		p.awaitChanges(proxy, 1+int(pause%8), rebuild.Done())
		p.outage(0)
		p.awaitRebuild(rebuild)
		p.rebuild()
	}},
	{"ClickHouse", "killed", 3, func(p *pipeline, _ int, _ time.Duration) { p.outage(0) }},
	{"ClickHouse", "long outage", 1, func(p *pipeline, _ int, _ time.Duration) { p.outage(longOutage) }},
	{"broker", "killed", 2, func(p *pipeline, _ int, _ time.Duration) { p.kafka.Restart() }},
	{"broker", "long outage", 1, func(p *pipeline, _ int, _ time.Duration) {
		p.kafka.Kill()
		time.Sleep(longOutage)
		p.kafka.Restart()
	}},
}

var replicaKinds = []kind{
	{"replica", "killed", 12, func(p *pipeline, n int, pause time.Duration) { p.takeDown(p.replicas.Hosts[n], pause) }},
	{"ZooKeeper", "killed", 4, func(p *pipeline, _ int, pause time.Duration) { p.takeDown(p.replicas.ZooKeeper, pause) }},
	{"ZooKeeper", "long outage", 1, func(p *pipeline, _ int, _ time.Duration) { p.takeDown(p.replicas.ZooKeeper, longOutage) }},
}

// outage strikes the server through which the first collector writes.
func (p *pipeline) outage(length time.Duration) {
	if p.replicas != nil {
		p.takeDown(p.replicas.Hosts[0], length)
	} else {
		p.takeDown(p.clickHouse, length)
	}
}

// takeDown takes turns, because several victims' faults kill the same server.
func (p *pipeline) takeDown(server rig.Mortal, length time.Duration) {
	p.oneOutage.Lock()
	defer p.oneOutage.Unlock()
	server.Kill()
	time.Sleep(length)
	server.Restart()
}

func (p *pipeline) catchInsert(n int, target target, withholdRows bool) {
	select {
	case <-p.collectors[n].proxy.set(target, withholdRows):
	case <-time.After(patience):
		stuck := p.collectors[n].process
		stuck.Signal(p.t, syscall.SIGQUIT) // which prints where it waits
		stuck.Wait(p.t)
		require.FailNow(p.t, "a collector inserts nothing", stuck.Output())
	}
}

// unrest follows the faults that can keep a stopping collector from finishing its batch.
type unrest struct {
	mutex         sync.Mutex
	begun, active int
	calmAt        time.Time
}

func (u *unrest) begin(k kind) (end func()) {
	aftermath := longOutage // clients back off, and the group waits for a killed member
	switch {
	case k.role == "publisher", k.role == "rebuild" && strings.HasPrefix(k.name, "killed"):
		return func() {}
	case k.role == "collector" && !strings.HasPrefix(k.name, "killed"):
		aftermath = joinTime
	case k.role == "replica", k.role == "ZooKeeper":
		aftermath += quorumWait
	}
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.begun++
	u.active++
	return func() {
		u.mutex.Lock()
		defer u.mutex.Unlock()
		u.active--
		if calmAt := time.Now().Add(aftermath); calmAt.After(u.calmAt) {
			u.calmAt = calmAt
		}
	}
}

// look reports whether the caller's fault is the only one in effect, and how many have begun.
func (u *unrest) look() (calm bool, begun int) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	return u.active == 1 && time.Now().After(u.calmAt), u.begun
}

type fault struct {
	kind

	at, pause time.Duration
}

// schedule has every kind once, if n allows, and the rest by weight.
func schedule(seed uint64, kinds []kind, n int, spacing time.Duration) map[victim][]fault {
	random := rand.New(rand.NewPCG(seed, 1))
	var weighted []kind
	for _, k := range kinds {
		for range k.weight {
			weighted = append(weighted, k)
		}
	}
	chosen := append([]kind{}, kinds...)
	for len(chosen) < n {
		chosen = append(chosen, weighted[random.IntN(len(weighted))])
	}
	faults := map[victim][]fault{}
	for turn, i := range random.Perm(len(chosen))[:n] {
		v := victim{role: chosen[i].role, number: random.IntN(victimsOf[chosen[i].role])}
		faults[v] = append(faults[v], fault{
			kind:  chosen[i],
			at:    time.Duration((float64(turn) + random.Float64()) * float64(spacing)),
			pause: time.Duration(random.Int64N(int64(2 * time.Second))),
		})
	}
	return faults
}

// suffer returns when all faults are over. One whose victim is still under another waits its turn.
func (p *pipeline) suffer(faults map[victim][]fault) {
	start := time.Now()
	p.unrest.calmAt = start.Add(joinTime)
	var victims sync.WaitGroup
	for v, turns := range faults {
		victims.Go(func() {
			for _, f := range turns {
				time.Sleep(time.Until(start.Add(f.at)))
				if p.t.Failed() {
					return
				}
				began := time.Since(start)
				end := p.unrest.begin(f.kind)
				f.inflict(p, v.number, f.pause)
				end()
				p.t.Logf("%5.1fs to %5.1fs  %s %d: %s", began.Seconds(), time.Since(start).Seconds(), v.role, v.number, f.name)
			}
		})
	}
	victims.Wait()
}
