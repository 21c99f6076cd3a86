package hadoop

import (
	"strings"
)

// AM is the ApplicationMaster of one attempt. Once registered, it sends heartbeats and does nothing else unasked.
type AM struct {
	App     *App
	Attempt string
	// Container is nil for an unmanaged AM.
	Container *Container
}

func (am *AM) send(verb string, o order) string {
	am.App.t.Helper()
	o.Attempt = am.Attempt
	return am.App.cluster.send(am.App.t, verb, o)
}

// Register registers with the ResourceManager, which makes the app RUNNING.
func (am *AM) Register() {
	am.App.t.Helper()
	o := order{App: am.App.ID, User: am.App.User, Unmanaged: am.App.Unmanaged, Host: "localhost"}
	if am.Container != nil {
		o.Tokens, o.Host = am.Container.file("tokens"), am.Container.NM().Host
	}
	am.send("register", o)
}

// Ask requests a container on any node.
func (am *AM) Ask(memoryMB int) {
	am.App.t.Helper()
	am.send("ask", order{MemoryMB: memoryMB})
}

// AskOn requests a container on one node.
func (am *AM) AskOn(nm *Daemon, memoryMB int) {
	am.App.t.Helper()
	am.send("ask", order{MemoryMB: memoryMB, Host: nm.Host})
}

// AskAndHang requests a container in the AM's last heartbeat, so that it stays ALLOCATED.
func (am *AM) AskAndHang(memoryMB int) {
	am.App.t.Helper()
	am.Hang()
	am.Ask(memoryMB)
}

// Take waits for a container that was asked for. It is then ACQUIRED, and not started.
func (am *AM) Take() *Container {
	am.App.t.Helper()
	c := &Container{am: am}
	await(am.App.t, "a container for "+am.Attempt, func() (ok bool) {
		c.ID, c.Node, ok = strings.Cut(am.send("take", order{}), " ")
		return ok
	})
	return c
}

// Acquire asks for a container and takes it.
func (am *AM) Acquire(memoryMB int) *Container {
	am.App.t.Helper()
	am.Ask(memoryMB)
	return am.Take()
}

// Run acquires a container and starts it.
func (am *AM) Run(memoryMB int) *Container {
	am.App.t.Helper()
	c := am.Acquire(memoryMB)
	c.Start()
	return c
}

// Hang ends the heartbeats, so the AM fetches no more containers and in the end times out.
func (am *AM) Hang() {
	am.App.t.Helper()
	am.send("hang", order{})
}

// Finish unregisters with a final status, lets the AM's process exit with 0, and waits until the app has ended.
func (am *AM) Finish(finalStatus, diagnostics string) {
	am.App.t.Helper()
	am.send("unregister", order{Status: finalStatus, Text: diagnostics})
	if am.Container != nil {
		am.Container.Exit(0)
	}
	am.App.AwaitState("FINISHED")
}
