package logrecord

import (
	"bytes"
	"regexp"
)

var (
	// wholeEnding matches the last words of lifecycle messages. No longer word starts with any of
	// these states and events, so a line that ends in one has lost nothing but its newline.
	wholeEnding = regexp.MustCompile(`(?:` +
		`[Tt]ransitioned from \w+ to (?:ALLOCATED|ACQUIRED|RUNNING|COMPLETED|RELEASED|EXPIRED|KILLED|` +
		`LOCALIZING|LOCALIZED|SCHEDULED|KILLING|EXITED_WITH_SUCCESS|EXITED_WITH_FAILURE|LOCALIZATION_FAILED|` +
		`CONTAINER_CLEANEDUP_AFTER_KILL|DONE|FINISHED|LOST|UNHEALTHY|DECOMMISSIONING|DECOMMISSIONED|REBOOTED|SHUTDOWN)` +
		`|State change from \w+ to (?:FINISHED|FAILED|KILLED)` +
		`| on event ?= ?(?:APP_NEW_SAVED|APP_ACCEPTED|APP_REJECTED|APP_UPDATE_SAVED|ATTEMPT_ADDED|ATTEMPT_NEW_SAVED|` +
		`ATTEMPT_UPDATE_SAVED|ATTEMPT_REGISTERED|ATTEMPT_UNREGISTERED|ATTEMPT_FINISHED|ATTEMPT_FAILED|ATTEMPT_KILLED|` +
		`CONTAINER_ALLOCATED|CONTAINER_FINISHED|LAUNCHED|LAUNCH_FAILED|REGISTERED|UNREGISTERED|RECOVER|EXPIRE|START|KILL)` +
		`|Transition(?:ing|ed) to (?:active|standby) state` +
		`|^appId=.*,finalStatus=(?:SUCCEEDED|FAILED|KILLED|UNDEFINED)` +
		`)$`)

	// wholeSummaryFields matches an application summary up to its last unescaped comma, if the outcome is in that part.
	wholeSummaryFields = regexp.MustCompile(`^(appId=.*,finalStatus=\w+(?:,(?:[^,\\]|\\.)*)*),`)
)

// trustedPart returns the part of a possibly cut-off message that cannot state a wrong fact:
// all of it, a summary without its last field, or nothing.
func trustedPart(message []byte) []byte {
	if wholeEnding.Match(message) {
		return message
	}
	if match := wholeSummaryFields.FindSubmatch(message); match != nil {
		return match[1]
	}
	return nil
}

// maxThreadRace is how far, in milliseconds, a record's time can fall before that of the record above it.
const maxThreadRace = 150

// gluedRecord returns where a record starts in the middle of text, or 0. That happens when a
// daemon dies or its disk fills part-way through a line. A log line that a message merely
// quotes is told apart by its layout, or by being older than the message.
func gluedRecord(text []byte, isHeader bool, layout Layout, notBefore int64) int {
	// The search is for the first colon of a time of day, because a line holds few colons.
	const hourLen = len("14")
	colon := shortDateLen + hourLen
	if isHeader {
		colon = shortDateLen + timeOfDayLen // past the colons of its own time
	}
	for colon < len(text) {
		next := bytes.IndexByte(text[colon+1:], ':')
		if colon += 1 + next; next < 0 || colon+3 >= len(text) {
			break
		}
		if text[colon+3] != ':' {
			continue
		}
		for _, dateLen := range [...]int{longDateLen, shortDateLen} {
			start := colon - hourLen - dateLen
			var h header
			if start <= 0 || !h.parse(text[start:min(len(text), start+maxHeaderBytes)]) {
				continue
			}
			quotedInSummary := bytes.HasSuffix(text[:start], []byte(`\n`))
			if !quotedInSummary && (h.isBanner() || h.fits(layout) && h.wall >= notBefore-maxThreadRace) {
				return start
			}
		}
	}
	return 0
}

// maxHeaderBytes keeps the search linear on a long line that is full of times.
const maxHeaderBytes = 1024
