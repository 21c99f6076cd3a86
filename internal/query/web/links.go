package web

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/events"
)

func withQuery(path string, query url.Values) string {
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// link returns the URL of a section, or of one record in it. Parameters are names and values in turn.
func link(section, record, cluster string, parameters ...string) string {
	query := url.Values{"cluster": {cluster}}
	for pair := range slices.Chunk(parameters, 2) {
		query.Set(pair[0], pair[1])
	}
	if record != "" {
		section += "/" + url.PathEscape(record)
	}
	return withQuery("/"+section, query)
}

// appLink returns the URL of one of an app's further pages.
func appLink(id, page, cluster string, parameters ...string) string {
	return link("apps/"+url.PathEscape(id), page, cluster, parameters...)
}

// recordLink returns the URL of an app, an attempt, a container or a node.
func recordLink(id, cluster string) string {
	app, ofApp := events.AppOf(id)
	switch {
	case !ofApp:
		return link("nodes", id, cluster)
	case strings.HasPrefix(id, "container_"):
		return link("containers", id, cluster)
	case strings.HasPrefix(id, "appattempt_"):
		return link("apps", app.String(), cluster) + "#" + id
	}
	return link("apps", id, cluster)
}

// eventsLink returns the URL that shows the events about an app, an attempt, a container or a node.
func eventsLink(subject, cluster string) string {
	if app, ok := events.AppOf(subject); ok {
		return appLink(app.String(), "events", cluster, "subject", subject)
	}
	return link("nodes", subject, cluster) + "#states"
}

func timeParameter(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}
