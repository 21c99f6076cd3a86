package workload

import (
	"slices"
	"time"
)

const (
	nodeSize = "<memory:262144, vCores:64>"
	// containersPerLostNode is far fewer than on a healthy cluster, so that a short history has some.
	containersPerLostNode = 5000
)

type node struct {
	daemon Daemon
	id     string
	lost   bool
	live   []*container
}

func (g *Generator) startCluster() {
	g.logStartup(RM, rmMain, "ResourceManager")
	g.log(RM, rmMain, "Transitioning to active state")
	g.log(RM, rmMain, "Transitioned to active state")
	for daemon := Daemon(1); int(daemon) <= g.config.Nodes; daemon++ {
		n := &node{daemon: daemon, id: daemon.Host() + ":45454"}
		g.nodes = append(g.nodes, n)
		g.startNode(n)
	}
	if len(g.nodes) > 1 {
		g.after(g.afterContainers(containersPerLostNode), g.loseNode)
	}
}

func (g *Generator) logStartup(daemon Daemon, logger, name string) {
	const stars = "************************************************************"
	g.log(daemon, logger, "STARTUP_MSG: \n/%s\nSTARTUP_MSG: Starting %s\nSTARTUP_MSG:   host = %s/192.0.2.1\nSTARTUP_MSG:   version = 3.4.1\n%[1]s/",
		stars, name, daemon.Host())
}

func (g *Generator) startNode(n *node) {
	n.lost = false
	g.logStartup(n.daemon, nmMain, "NodeManager")
	g.log(n.daemon, nmUpdater, "Node ID assigned is : %s.", n.id)
	g.log(RM, rmTracker, "NodeManager from node %s(cmPort: 45454 httpPort: 8042) registered with capability: %s, assigned nodeId %s",
		n.daemon.Host(), nodeSize, n.id)
	g.log(RM, rmNode, "%s Node Transitioned from NEW to RUNNING", n.id)
	g.log(n.daemon, nmUpdater, "Registered with ResourceManager as %s with total resource of %s", n.id, nodeSize)
}

// loseNode crashes a node, which logs nothing more of its containers. One node at most is lost at a time.
func (g *Generator) loseNode() {
	if g.finishing {
		return
	}
	n := g.pickNode()
	n.lost = true
	g.log(RM, rmNode, "%s Node Transitioned from RUNNING to LOST", n.id)
	for _, c := range slices.Clone(n.live) {
		c.onNode = ""
		c.end("KILLED", exitAborted, "Container released on a *lost* node")
	}
	g.log(RM, rmScheduler, "Removed node %s clusterResource: %s", n.id, nodeSize)
	g.after(g.around(g.config.Lifetime)+time.Second, func() {
		g.startNode(n)
		g.after(g.afterContainers(containersPerLostNode), g.loseNode)
	})
}

func (g *Generator) pickNode() *node {
	for {
		if n := g.nodes[g.random.IntN(len(g.nodes))]; !n.lost {
			return n
		}
	}
}
