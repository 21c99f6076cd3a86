package web

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/yarntrail/yarntrail/events"
)

// idPattern also matches MapReduce's and Tez's ids, which carry their app's numbers.
var idPattern = regexp.MustCompile(
	`container_(?:e\d+_)?\d+_\d+_\d+_\d+|appattempt_\d+_\d+_\d+|(?:application|job|task|attempt|dag|vertex)_(\d+_\d+)|^(\d{13}_\d+)$`)

func search(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	http.Redirect(w, r, destination(query.Get("q"), query.Get("cluster")), http.StatusFound)
}

// destination is the page of the id in a text, or else the list of the apps that have the text in their name.
func destination(text, cluster string) string {
	lower := strings.ToLower(text)
	// A terminal may have wrapped the id.
	for _, candidate := range []string{lower, strings.Join(strings.Fields(lower), "")} {
		if id := idIn(candidate); id != "" {
			return recordLink(id, cluster)
		}
	}
	return link("apps", "", cluster, "name", strings.TrimSpace(text))
}

// idIn returns the first container id, else the first attempt id, else the first app id: a log line is about its narrowest.
func idIn(text string) string {
	var attempt, app string
	for _, match := range idPattern.FindAllStringSubmatch(text, -1) {
		if id, err := events.ParseContainerID(match[0]); err == nil {
			return id.String()
		}
		if id, err := events.ParseAttemptID(match[0]); err == nil && attempt == "" {
			attempt = id.String()
		}
		if id, err := events.ParseAppID("application_" + match[1] + match[2]); err == nil && app == "" {
			app = id.String()
		}
	}
	if attempt != "" {
		return attempt
	}
	return app
}
