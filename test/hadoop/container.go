package hadoop

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
)

// Container is a container that an AM has, or runs in. Its process is a shell that waits for orders.
type Container struct {
	ID, Node string

	// Retries is how often its node starts its process again after a failure.
	Retries int

	am *AM
}

// NM is the NodeManager that the container was allocated on.
func (c *Container) NM() *Daemon {
	nms := c.am.App.cluster.NMs
	return nms[slices.IndexFunc(nms, func(nm *Daemon) bool { return nm.NodeID == c.Node })]
}

// Start starts the container and waits until its process runs.
func (c *Container) Start() {
	c.am.App.t.Helper()
	c.launch(false)
	c.awaitFile("ready")
}

// StartWithMissingFile starts the container with a file that its node cannot fetch.
func (c *Container) StartWithMissingFile() {
	c.am.App.t.Helper()
	c.launch(true)
}

func (c *Container) launch(missingFile bool) {
	o := c.am.App.cluster.launchOrder(missingFile)
	o.Container, o.Retries = c.ID, c.Retries
	c.am.send("start", o)
}

// Resize has the AM ask for another size, and waits until it has told the node.
func (c *Container) Resize(memoryMB int) {
	c.am.App.t.Helper()
	c.am.send("resize", order{Container: c.ID, MemoryMB: memoryMB})
	await(c.am.App.t, "the new size of "+c.ID, func() bool { return c.am.send("size", order{Container: c.ID}) == strconv.Itoa(memoryMB) })
}

// Crash ends the process of a container that has Retries, and waits for the next.
func (c *Container) Crash(code int) {
	c.am.App.t.Helper()
	require.NoError(c.am.App.t, os.Remove(c.file("ready")))
	c.Do(fmt.Sprint("exit ", code))
	c.awaitFile("ready")
}

// Stop has the AM stop the container on its node.
func (c *Container) Stop() {
	c.am.App.t.Helper()
	c.am.send("stop", order{Container: c.ID})
}

// Release has the AM give the container back to the ResourceManager.
func (c *Container) Release() {
	c.am.App.t.Helper()
	c.am.send("release", order{Container: c.ID})
}

// Do has the container's shell run one line.
func (c *Container) Do(line string) {
	t := c.am.App.t
	t.Helper()
	pipe, err := os.OpenFile(c.file("orders"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	require.NoError(t, err, "the process of %s is gone", c.ID)
	defer pipe.Close()
	_, err = pipe.WriteString(line + "\n")
	require.NoError(t, err)
}

// Exit ends the container's process with a code, and waits until the ResourceManager knows.
func (c *Container) Exit(code int) {
	c.am.App.t.Helper()
	c.Do(fmt.Sprint("exit ", code))
	c.AwaitEnd()
}

// Hold makes the container's process use about this much more memory.
func (c *Container) Hold(memoryMB int) {
	c.am.App.t.Helper()
	c.Do(fmt.Sprintf("printf -v mb %%1048576s; for ((i = 0; i < %d; i++)); do held+=(\"$mb\"); done", memoryMB))
}

// AwaitSample gives the container's node time to measure it, after all orders so far. YARN shows no sample before the end.
func (c *Container) AwaitSample() {
	c.am.App.t.Helper()
	c.Do(": >" + c.file("idle"))
	c.awaitFile("idle")
	c.NM().AwaitLog(c.am.App.t, c.ID+" since CPU usage is not yet available")
	time.Sleep(4 * monitorInterval)
}

// AwaitMetricsGone waits until its node has dropped an ended container's bean, after which nobody can learn its use.
func (c *Container) AwaitMetricsGone() {
	c.am.App.t.Helper()
	await(c.am.App.t, "the end of the bean of "+c.ID, func() bool {
		beans, ok := c.NM().Get("/jmx?qry=Hadoop:service=NodeManager,name=ContainerResource_" + c.ID)
		return ok && !strings.Contains(string(beans), c.ID)
	})
}

// AwaitDone waits until the container's node is done with it.
func (c *Container) AwaitDone() {
	c.am.App.t.Helper()
	c.NM().AwaitLog(c.am.App.t, c.ID+` transitioned from \w+ to DONE`)
}

// AwaitEnd waits until the ResourceManager has ended the container too.
// If the attempt ends before that, the ResourceManager counts the container as left over, whatever its node saw.
func (c *Container) AwaitEnd() {
	c.am.App.t.Helper()
	c.AwaitDone()
	await(c.am.App.t, "the end of "+c.ID, func() bool { return c.am.App.cluster.Timeline.Containers()[c.ID].ExitStatus != nil })
}

func (c *Container) awaitFile(kind string) {
	c.am.App.t.Helper()
	await(c.am.App.t, c.ID+" to be "+kind, func() bool {
		_, err := os.Stat(c.file(kind))
		return err == nil
	})
}

func (c *Container) file(kind string) string {
	return filepath.Join(c.am.App.cluster.containerDir(), c.ID+"."+kind)
}
