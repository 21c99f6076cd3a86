package logfiles

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/internal/yarn/logrecord"
)

const (
	offsetStep = 15 * time.Minute // every zone's offset is a multiple of this
	maxOffset  = 14 * time.Hour
	// maxLogDelay is how long after an epoch time the line that holds it may be logged and still count.
	maxLogDelay = time.Minute

	summaryLogger = "RMAppManager$ApplicationSummary"
)

var (
	launchTime    = regexp.MustCompile(`^update the launch time .*launchTime: (\d{13})\b`)
	summaryFinish = regexp.MustCompile(`^appId=(\w+),.*?[^\\],finishTime=(\d{13}),`)
)

// OffsetClue stands for the lines of a file whose epoch times imply the same offset from UTC.
type OffsetClue struct {
	// Fits is the offset that the lines imply, and Assumed the one that the zone had at that time.
	Fits, Assumed time.Duration
	// Line and At are the first such line and its epoch time.
	Line  int
	At    time.Time
	Count int
	// Weak marks clues from a log of summaries alone, where one replayed at recovery looks like any other.
	Weak bool
}

// offsetFinder compares an RM's wall times with the epoch times that it logs beside them.
type offsetFinder struct {
	clues, weakClues []OffsetClue

	sawApps      bool
	justEnded    []string        // apps whose summary is due
	activated    logrecord.Entry // the latest change to active, until a new app shows its epoch time
	latestFinish int64
}

func showsOffset(logger []byte) bool {
	switch string(logger) {
	case "ResourceManager", "RMAppImpl", summaryLogger:
		return true
	}
	return false
}

func (f *offsetFinder) observe(entry logrecord.Entry) {
	switch entry.Logger {
	case "ResourceManager":
		if strings.HasPrefix(entry.Message, "Transitioning to active state") {
			f.activated = entry
		}
	case "RMAppImpl":
		f.sawApps = true
		f.observeApp(entry)
	case summaryLogger:
		f.observeSummary(entry)
	}
}

func (f *offsetFinder) observeApp(entry logrecord.Entry) {
	app, change, ok := strings.Cut(entry.Message, " State change from ")
	if !ok {
		if match := launchTime.FindStringSubmatch(entry.Message); match != nil {
			f.clues = withClue(f.clues, entry, millis(match[1]))
		}
		return
	}
	states := strings.Fields(change)
	if len(states) < 3 {
		return
	}
	switch from, to := states[0], states[2]; {
	case to == "NEW_SAVING" && f.activated.Line != 0: // a new app's id holds the time at which the RM became active
		clusterTime, _, _ := strings.Cut(strings.TrimPrefix(app, "application_"), "_")
		f.clues = withClue(f.clues, f.activated, millis(clusterTime))
		f.activated = logrecord.Entry{}
	case from != "NEW" && (to == "FINISHED" || to == "FAILED" || to == "KILLED"): // recovery ends apps straight from NEW
		f.justEnded = append(f.justEnded[max(0, len(f.justEnded)-maxClues):], strings.Clone(app))
	}
}

func (f *offsetFinder) observeSummary(entry logrecord.Entry) {
	match := summaryFinish.FindStringSubmatch(entry.Message)
	if match == nil {
		return
	}
	finish := millis(match[2])
	if i := slices.Index(f.justEnded, match[1]); i >= 0 {
		f.justEnded = slices.Delete(f.justEnded, i, i+1)
		f.clues = withClue(f.clues, entry, finish)
	} else if finish > f.latestFinish {
		f.weakClues = withClue(f.weakClues, entry, finish)
	}
	f.latestFinish = max(f.latestFinish, finish)
}

func (f *offsetFinder) result() []OffsetClue {
	if f.sawApps {
		return f.clues
	}
	for i := range f.weakClues {
		f.weakClues[i].Weak = true
	}
	return f.weakClues
}

// withClue counts the offset between entry's wall clock and the epoch time of the same moment, if some zone has it.
func withClue(clues []OffsetClue, entry logrecord.Entry, epochMillis int64) []OffsetClue {
	at := time.UnixMilli(epochMillis).In(entry.Time.Location())
	gap := entry.Time.Sub(at) + offsetOf(entry.Time)
	fits, assumed := gap.Round(offsetStep), offsetOf(at)
	if fits.Abs() > maxOffset || (gap-fits).Abs() > maxLogDelay {
		return clues
	}
	for i, clue := range clues {
		if clue.Fits == fits && clue.Assumed == assumed {
			clues[i].Count++
			return clues
		}
	}
	return append(clues, OffsetClue{Fits: fits, Assumed: assumed, Line: entry.Line, At: at, Count: 1})
}

func offsetOf(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// millis returns 0 for text that is no number, which then fits no offset.
func millis(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0
	}
	return n
}
