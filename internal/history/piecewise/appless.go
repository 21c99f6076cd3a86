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
	byNode, copies := map[string][]history.NodeEvent{}, map[string]uint64{}
	for _, e := range all {
		version := history.Version{Epoch: epoch, Rules: fold.Rules, Events: e.Copies}
		if e.Type == events.GapFound {
			rows.Gaps = append(rows.Gaps, history.GapRow{Gap: fold.Gap(e), Version: version})
			continue
		}
		record := fold.NodeEvent(e)
		rows.NodeEvents = append(rows.NodeEvents, history.NodeEventRow{NodeEvent: record, Version: version})
		byNode[e.Subject], copies[e.Subject] = append(byNode[e.Subject], record), copies[e.Subject]+e.Copies
	}
	for id, records := range byNode {
		version := history.Version{Epoch: epoch, Rules: fold.Rules, Context: breaks.Inputs, Events: copies[id]}
		rows.Nodes = append(rows.Nodes, history.NodeRow{NodeState: fold.Node(records, breaks), Version: version})
	}
	return &rows
}
