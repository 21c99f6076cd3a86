package piecewise

import (
	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/history/fold"
)

// ApplessTypes are the types of event that have records although they are about no app.
var ApplessTypes = []events.Type{events.NodeRegistered, events.NodeChanged, events.GapFound}

// Appless returns the rows for all events of ApplessTypes about some subjects of one cluster.
func Appless(all []history.MergedInput, epoch uint32, breaks fold.Breaks) *history.Rows {
	var rows history.Rows
	byNode := map[string][]history.NodeEventRow{}
	for _, e := range all {
		version := history.Version{Epoch: epoch, Rules: fold.Rules, Events: e.Copies}
		if e.Type == events.GapFound {
			rows.Gaps = append(rows.Gaps, history.GapRow{Gap: fold.Gap(e), Version: version})
			continue
		}
		row := history.NodeEventRow{NodeEvent: fold.NodeEvent(e), Version: version}
		rows.NodeEvents, byNode[e.Subject] = append(rows.NodeEvents, row), append(byNode[e.Subject], row)
	}
	for _, own := range byNode {
		rows.Nodes = append(rows.Nodes, Node(own, epoch, breaks))
	}
	return &rows
}

// Node returns a node's row, given those of its events.
func Node(own []history.NodeEventRow, epoch uint32, breaks fold.Breaks) history.NodeRow {
	version, records := history.Version{Epoch: epoch, Rules: fold.Rules, Context: breaks.Inputs}, make([]history.NodeEvent, len(own))
	for i, row := range own {
		records[i], version.Events = row.NodeEvent, version.Events+row.Version.Events
	}
	return history.NodeRow{NodeState: fold.Node(records, breaks), Version: version}
}
