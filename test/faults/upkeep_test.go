package faults

import (
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

// awaitChanges waits for n statements that change the database, or for the end of the process.
// It gives up early, because another fault may be keeping the process from its work.
func (p *pipeline) awaitChanges(through *proxy, n int, ended <-chan struct{}) {
	select {
	case <-through.afterChanges(n):
	case <-ended:
	case <-time.After(3 * time.Second):
	}
}

// sufferUpgrade replaces the first release's collectors. One runs on meanwhile, and the other's successor is killed
// again and again, until the upgrade is through or there have been enough faults. It returns their number.
func (p *pipeline) sufferUpgrade(seed uint64, most int) (faults int) {
	random := rand.New(rand.NewPCG(seed, 2))
	// A history to upgrade, which ends in an insert that was stored and never committed.
	time.Sleep(time.Duration(most) * time.Second)
	first, last := p.collectors[0], p.collectors[1]
	p.catchInsert(0, ofEvents, false)
	first.kill()

	first.args[0] = filepath.Join(p.dir, currentCollector)
	first.start()
	for ; faults < most && p.upgrading(); faults++ {
		// The range grows, because each start may repeat some of what the last one did.
		changes := 1 + random.IntN(8*(faults+1))
		p.awaitChanges(first.proxy, changes, first.process.Done())
		if faults%5 == 1 {
			p.outage(0)
			p.t.Logf("upgrade: ClickHouse killed within %d changes", changes)
			continue
		}
		first.kill()
		first.start()
		p.t.Logf("upgrade: collector killed within %d changes", changes)
	}
	first.process.WaitFor(p.t, "joined the consumer group")
	p.db().AwaitWhole(p.t)

	require.Equal(p.t, 1, last.process.Wait(p.t), "the first release's collector must give up")
	last.args[0] = first.args[0]
	last.start()
	last.process.WaitFor(p.t, "joined the consumer group")
	return faults
}

func (p *pipeline) upgrading() bool {
	_, err := p.db().TrySQL("SELECT count() FROM apps")
	return err != nil || len(p.db().FactTables(p.t)) > 0
}

func (p *pipeline) startRebuild() (*rig.Process, *proxy) {
	c := p.startBehindProxy(currentCollector, "rebuild")
	return c.process, c.proxy
}

func (p *pipeline) killRebuild(changes int) {
	rebuild, proxy := p.startRebuild()
	p.awaitChanges(proxy, changes, rebuild.Done())
	rebuild.Kill()
}

// awaitRebuild returns its exit code. It waits out the outages that it meets.
func (p *pipeline) awaitRebuild(rebuild *rig.Process) int {
	select {
	case <-rebuild.Done():
	case <-time.After(patience):
	}
	return rebuild.Wait(p.t)
}

// rebuild repeats the command until it succeeds, as it cannot start while ClickHouse is down.
func (p *pipeline) rebuild() {
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Second) {
		rebuild, _ := p.startRebuild()
		if p.awaitRebuild(rebuild) == 0 {
			return
		}
		p.t.Logf("a rebuild failed: %.300s", rebuild.Output())
		require.True(p.t, time.Now().Before(deadline), "no rebuild gets through")
	}
}
