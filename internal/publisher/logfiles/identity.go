package logfiles

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yarntrail/yarntrail/internal/yarn/logrecord"
)

// maxClues bounds each kind of evidence that is kept about a file.
const maxClues = 1024

var (
	nodeIDLine = regexp.MustCompile(`^(?:Node ID assigned is : |Registered with ResourceManager as )(\S+):\d+`)
	bannerHost = regexp.MustCompile(`(?m)^STARTUP_MSG: +host = ([^/\s]+)/`)
)

// identity is what a file's records say about which daemon wrote them.
type identity struct {
	nodeHosts []string // from an NM's node ids: the name by which the RM knows it
	nmBanners []string
	rmBanners []string

	// A container lives on one node, so one whose life straddles two files ties them to one NM.
	liveAtStart []string
	liveAtEnd   map[string]struct{}
}

func showsIdentity(logger []byte) bool {
	switch string(logger) {
	case "ResourceManager", "NodeManager", "NodeStatusUpdaterImpl", "ContainerImpl", "Container":
		return true
	}
	return false
}

func (id *identity) observe(record logrecord.Record) {
	switch record.Logger {
	case "ResourceManager":
		id.rmBanners = withMatch(id.rmBanners, bannerHost, record.Message)
	case "NodeManager":
		id.nmBanners = withMatch(id.nmBanners, bannerHost, record.Message)
	case "NodeStatusUpdaterImpl":
		id.nodeHosts = withMatch(id.nodeHosts, nodeIDLine, record.Message)
	case "ContainerImpl", "Container":
		id.observeTransition(record.Message)
	}
}

func (id *identity) observeTransition(message string) {
	firstLine, _, _ := strings.Cut(message, "\n")
	container, states, ok := strings.Cut(strings.TrimPrefix(firstLine, "Container "), " transitioned from ")
	if !ok || !strings.HasPrefix(container, "container_") {
		return
	}
	container = strings.Clone(container) // or it would keep the whole message alive
	if _, known := id.liveAtEnd[container]; !known && !strings.HasPrefix(states, "NEW ") {
		id.liveAtStart = with(id.liveAtStart, container)
	}
	switch {
	case strings.HasSuffix(states, " to DONE"):
		delete(id.liveAtEnd, container)
	case id.liveAtEnd == nil:
		id.liveAtEnd = map[string]struct{}{container: {}}
	case len(id.liveAtEnd) < maxClues:
		id.liveAtEnd[container] = struct{}{}
	}
}

func withMatch(list []string, pattern *regexp.Regexp, message string) []string {
	if match := pattern.FindStringSubmatch(message); match != nil {
		return with(list, strings.Clone(match[1]))
	}
	return list
}

// with adds to list the items that it lacks, while there is room.
func with(list []string, items ...string) []string {
	for _, item := range items {
		if len(list) < maxClues && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
