// Package explain says what happened to an app, and whose fault it was. It reads no clock and no store.
package explain

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/yarn/failure"
)

// finding is a judgement of an app, an attempt or a container.
type finding struct {
	verdict history.Verdict
	blame   history.Blame
	// text is a clause, with no capital and no full stop.
	text   string
	advice []string
	cause  *history.Cause
	// stated is the program's own word for the cause, and who is the process that it is about. It is empty if stated explains nothing.
	stated *failure.Cause
	who    string
}

// report is an explanation in the making.
type report struct {
	*Dossier

	out history.Explanation
}

// Explain judges a dossier.
func Explain(d *Dossier) history.Explanation {
	if d.LogsWithheld && d.hasLogs() {
		return explainWithoutLogs(*d)
	}
	found := d.judge()
	r := report{Dossier: d, out: history.Explanation{
		AppName: d.App.Name,
		AppID:   d.App.ID, Cluster: d.App.Cluster, Verdict: found.verdict, Blame: found.blame,
		Summary: sentence(found.text) + blameSentence(found), Cause: found.cause,
		Evidence: []history.Evidence{}, Advice: []string{}, Warnings: []string{},
		LogsCommand: d.logsCommand(found.cause),
	}}
	r.advise(found.advice...)
	sections := []func(){r.addKin, r.addFirstFailure, r.addDiagnostics, r.addAttempts, r.addScenes, r.addContainers, r.addRuns}
	if len(d.App.SeenBy) == 0 && d.hasLogs() {
		r.warn("Only its containers' own logs are on record, so what YARN did to it, such as a kill for memory, may not show.")
		return r.out
	}
	if found.verdict == history.VerdictWaiting {
		sections = slices.Insert(sections, 0, r.addWaits)
	} else {
		sections = append(sections, r.addWaits)
	}
	for _, addSection := range sections {
		addSection()
	}
	r.addWarnings()
	r.addUnread(found)
	return r.out
}

// NeedsSurvey reports whether Judge looks at an app's containers.
func NeedsSurvey(app history.App) bool {
	if app.Result == history.ResultSucceeded {
		return app.State == nil || isTez(app)
	}
	return app.State == nil || app.Result != history.ResultRunning && app.Result != history.ResultWaiting
}

// Judge gives an app the verdict, the blame and the cause that its own record tells.
func Judge(app *history.AppRow, attempts []history.Attempt, containers *Survey, rules *failure.Rules) {
	found := NewDossier(app.App, attempts, containers, rules).judge()
	// Other summaries would need the containers to be whole.
	if NeedsSurvey(app.App) {
		app.Summary = sentence(found.text) + blameSentence(found)
		if len(found.advice) > 0 {
			app.Advice = found.advice[0]
		}
	} else if found.verdict == history.VerdictSucceeded {
		app.Summary = "It succeeded."
	}
	if app.Verdict, app.Blame = found.verdict, found.blame; found.cause != nil {
		app.CauseCategory, app.CauseText, app.CauseFingerprint = &found.cause.Category, &found.cause.Text, &found.cause.Fingerprint
		app.CauseHost, app.CauseFromLog = found.cause.Host, found.cause.FromLog
	}
}

func blameSentence(f finding) string {
	switch {
	case f.verdict == history.VerdictWaiting || f.verdict == history.VerdictKilled || f.verdict == history.VerdictUnknown && f.cause == nil:
		return ""
	case f.blame == history.BlameApplication:
		return " The fault lies with the application."
	case f.blame == history.BlamePlatform:
		return " The fault lies with the platform."
	case f.blame == history.BlameUser:
		return " The fault lies with the submission."
	case f.blame == history.BlameUnknown:
		return " The record does not tell whose fault that was."
	}
	return ""
}

// fact is evidence before it gets its link.
type fact struct {
	kind    history.EvidenceKind
	text    string
	quote   *string
	time    *time.Time
	subject string
	related []string
}

func (r *report) add(f fact) {
	evidence := history.Evidence{Kind: f.kind, Text: sentence(f.text), Time: f.time, Related: append([]string{}, f.related...)}
	// YARN repeats a container's words for its attempt, and an attempt's for its app.
	if quote := excerpt(valueOf(f.quote)); quote != "" && !r.quoted(quote) {
		evidence.Quote = &quote
	}
	if f.subject != "" {
		evidence.Subject, evidence.Events = &f.subject, new(r.eventsURL(f))
	}
	r.out.Evidence = append(r.out.Evidence, evidence)
}

func (r *report) quoted(quote string) bool {
	return slices.ContainsFunc(r.out.Evidence, func(e history.Evidence) bool { return strings.Contains(valueOf(e.Quote), quote) })
}

func (r *report) eventsURL(f fact) string {
	query := url.Values{"cluster": {r.App.Cluster}}
	if f.kind == history.EvidenceNode || f.kind == history.EvidenceNodeFailures {
		return "/api/v1/nodes/" + url.PathEscape(f.subject) + "/events?" + query.Encode()
	}
	app := r.App.ID
	if strings.HasPrefix(f.subject, "application_") {
		app = f.subject
	} else {
		query.Set("subject", f.subject)
	}
	return "/api/v1/apps/" + app + "/events?" + query.Encode()
}

func (r *report) advise(advice ...string) {
	for _, text := range advice {
		if !slices.Contains(r.out.Advice, text) {
			r.out.Advice = append(r.out.Advice, text)
		}
	}
}

func (r *report) addDiagnostics() {
	said := excerpt(valueOf(r.App.Diagnostics))
	if said == "" || !r.App.Ended() || r.quoted(said) {
		return
	}
	if last := r.lastAttempt(); last != nil && is(last.State, history.Failed) && last.Diagnostics != nil {
		return // they only wrap those of the attempt
	}
	text := "the RM gave these diagnostics"
	if is(r.App.State, history.Finished) {
		text = "the AM ended with these diagnostics"
	}
	r.add(fact{
		kind: history.EvidenceDiagnostics, text: text, quote: r.App.Diagnostics,
		time: cmp.Or(r.App.FinishedAt, r.App.AbandonedAt), subject: r.App.ID,
	})
}
