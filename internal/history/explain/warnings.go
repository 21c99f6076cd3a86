package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
)

func (r *report) warn(format string, args ...any) {
	r.out.Warnings = append(r.out.Warnings, fmt.Sprintf(format, args...))
}

func (r *report) addWarnings() {
	if !slices.Contains(r.App.SeenBy, history.RM) {
		r.warn("Nothing from the RM is on record, so its state, its attempts and its AM are unknown.")
	}
	if last := r.lastAttempt(); last != nil && len(r.Attempts) < int(last.Number) {
		r.warn("This covers only %d of its %d attempts.", len(r.Attempts), last.Number)
	}
	var missing, unwitnessed uint64
	for _, attempt := range r.Attempts {
		missing += max(valueOf(attempt.AllocatedContainers), attempt.RecordedContainers) - attempt.RecordedContainers
	}
	for _, tally := range r.Tallies {
		unwitnessed += tally.Unwitnessed
	}
	if missing > 0 {
		r.warn("The record lacks %s that the RM allocated, so the first failure may be missing.", count(missing, "container"))
	}
	if unwitnessed > 0 && r.App.Ended() {
		r.warn("No node's record is there for %s that may have run, so the first failure may be missing. Import the NodeManagers' logs, or check their publishers.", count(unwitnessed, "container"))
	}
	if n := r.tally(events.OutcomeUnknown).Containers; n > 0 {
		r.warn("The record does not tell how %s ended.", count(n, "container"))
	}
	if r.App.Ended() && !is(r.App.Complete, true) && len(r.out.Warnings) == 0 {
		r.warn("The record may be incomplete: it cannot be checked against the RM's count of containers.")
	}
	if am := r.lastMaster(); r.App.Result == history.ResultSucceeded && r.framework() == events.FrameworkSpark && valueOf(am.Log).Role == "" {
		r.warn("Its AM's log is not on record. If it ran in client mode, YARN calls it a success whatever became of its driver.")
	}
	r.addGaps()
}

func (r *report) addGaps() {
	gaps := slices.DeleteFunc(slices.Clone(r.Gaps), func(gap history.Gap) bool { return !r.mayTouch(gap) })
	if len(gaps) == 0 {
		return
	}
	gap := gaps[0]
	text := fmt.Sprintf("Events were lost %s (%s at %s), and some may be about this application.", periodOf(gap), gap.Kind, gap.Subject)
	if gap.Kind == history.GapLogUnread {
		text = fmt.Sprintf("The RM's log %s has not been read, and some of it may be about this application.", periodOf(gap))
	}
	if len(gaps) > 1 {
		text += " /api/v1/gaps lists more such losses."
	}
	r.warn("%s", text)
}

func periodOf(gap history.Gap) string {
	until := instant(*cmp.Or(gap.Until, &gap.FoundAt))
	if gap.Since == nil {
		return "before " + until
	}
	return "between " + instant(*gap.Since) + " and " + until
}

func (d *Dossier) mayTouch(gap history.Gap) bool {
	if cmp.Or(gap.Until, &gap.FoundAt).Before(d.App.ListedAt()) {
		return false
	}
	endKnown := d.App.Ended() && !is(d.App.State, history.Abandoned)
	if gap.Since == nil {
		// It could reach back through all history, so it is named only where the record has a hole.
		return !endKnown || is(d.App.Complete, false) || d.App.SubmittedAt == nil || d.tally(events.OutcomeUnknown).Containers > 0
	}
	if d.App.Ended() && gap.Since.After(*cmp.Or(d.App.AbandonedAt, &d.App.LastSeenAt)) {
		return false
	}
	return strings.HasSuffix(gap.Source, "/rm") || !is(d.App.Complete, true)
}
