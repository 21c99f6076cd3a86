package timeline_test

import (
	"cmp"
	"iter"
	"strings"

	"github.com/yarntrail/yarntrail/events"
)

const containerType = "YARN_CONTAINER"

// entity is what a ResourceManager posts for one event of a container, in the spelling of Hadoop 3.5.
type entity struct {
	Type    string              `json:"entityType"`
	ID      string              `json:"entityId"`
	Events  []entityEvent       `json:"events"`
	Filters map[string][]string `json:"primaryFilters"`
	Other   map[string]any      `json:"otherInfo"`
}

type entityEvent struct {
	Time int64          `json:"timestamp"`
	Type string         `json:"eventType"`
	Info map[string]any `json:"eventInfo"`
}

// entitiesOf returns the creation and the end of each container, in the order of the history.
func entitiesOf(history iter.Seq[events.Event]) (entities []entity, containers int) {
	const port = 45454
	onNode := map[string]events.Container{}
	for e := range history {
		if e.Type != events.ContainerAllocated && e.Type != events.ContainerFinished {
			continue
		}
		data := e.Data.(events.Container)
		if e.Source != events.RMSource(cluster) {
			onNode[e.Subject] = data
			continue
		}
		id, _ := events.ParseContainerID(e.Subject)
		host, _, _ := strings.Cut(data.Node, ":")
		event := entityEvent{Time: e.Time.UnixMilli(), Type: "YARN_CONTAINER_CREATED", Info: map[string]any{}}
		other := map[string]any{"YARN_CONTAINER_ALLOCATED_HOST": host, "YARN_CONTAINER_ALLOCATED_PORT": port}
		if e.Type == events.ContainerAllocated {
			containers++
			other["YARN_CONTAINER_ALLOCATED_MEMORY"], other["YARN_CONTAINER_ALLOCATED_VCORE"] = data.MemoryMB, data.Vcores
			other["YARN_CONTAINER_ALLOCATED_PRIORITY"], other["YARN_CONTAINER_ALLOCATED_HOST_HTTP_ADDRESS"] = 20, "http://"+host+":8042"
		} else {
			event.Type, event.Info = "YARN_CONTAINER_FINISHED", map[string]any{
				"YARN_CONTAINER_STATE":            "COMPLETE",
				"YARN_CONTAINER_EXIT_STATUS":      cmp.Or(data.ExitStatus, onNode[e.Subject].ExitStatus, new(events.ExitSuccess)),
				"YARN_CONTAINER_DIAGNOSTICS_INFO": cmp.Or(data.Diagnostics, onNode[e.Subject].Diagnostics),
			}
		}
		entities = append(entities, entity{
			Type: containerType, ID: e.Subject, Events: []entityEvent{event}, Other: other,
			Filters: map[string][]string{"YARN_CONTAINER_PARENT": {id.Attempt.String()}},
		})
	}
	return entities, containers
}
