package web

import (
	"bytes"
	"html/template"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/yarntrail/yarntrail/events"
)

// view is what the layout gets. Page goes to the page's own templates.
type view struct {
	Visit *visit
	Page  any
}

// page serves pages/NAME.html with what load returns, or else the page of its error.
func (s *site) page(name string, load func(*visit) (any, error)) http.Handler {
	normal, failed := parsed(name), parsed("problem")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v, chosen, status := newVisit(r), normal, http.StatusOK
		data, err := load(v)
		if err != nil {
			p := s.problemOf(v, err)
			data, chosen, status = p, failed, p.Status
		}
		var body bytes.Buffer
		// A copy, because its functions depend on the visitor's zone and URL.
		own := template.Must(chosen().Clone()).Funcs(functions(v))
		if err := own.ExecuteTemplate(&body, "layout.html", view{Visit: v, Page: data}); err != nil {
			http.Error(w, s.problemOf(v, err).Detail, http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = body.WriteTo(w) // the client has gone
	})
}

func parsed(name string) func() *template.Template {
	return sync.OnceValue(func() *template.Template {
		return template.Must(template.New(name).Funcs(functions(&visit{})).
			ParseFS(files, "pages/layout.html", "pages/parts.html", "pages/"+name+".html"))
	})
}

func functions(v *visit) template.FuncMap {
	return template.FuncMap{
		"visit": func() *visit { return v },
		"time":  func(t time.Time) string { return t.In(v.Zone).Format("2 Jan 2006, 15:04:05") },
		"clock": func(t time.Time) string { return t.In(v.Zone).Format("15:04:05.000") },
		"link":  link, "appLink": appLink, "eventsLink": eventsLink, "recordLink": recordLink,

		"text": text, "yes": yes, "count": count, "size": size, "byteSize": byteSize, "memoryTime": memoryTime, "coreTime": coreTime,
		"seconds": seconds, "between": between, "percent": percent, "shortID": shortID, "indented": indented,
		"join": strings.Join, "hasPrefix": strings.HasPrefix, "capitalized": capitalized, "list": func(items ...string) []string { return items },

		"appBadge": appBadge, "stateBadge": stateBadge, "outcomeBadge": outcomeBadge, "statusBadge": statusBadge,
		"verdictBadge": verdictBadge, "waitLabel": waitLabel, "eventLabel": eventLabel, "outcomes": events.Outcome("").Values,
	}
}
