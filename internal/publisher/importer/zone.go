package importer

import (
	"fmt"
	"slices"
	"time"

	"github.com/yarntrail/yarntrail/internal/publisher/logfiles"
)

// zonesOffTheHour have the offsets that no Etc/GMT zone has.
var zonesOffTheHour = []string{
	"Asia/Kolkata", "Asia/Kathmandu", "Asia/Tehran", "Asia/Kabul", "Asia/Yangon",
	"Australia/Adelaide", "Australia/Darwin", "America/St_Johns",
}

// finding is the clues of all files that imply one offset, under the first file that has any.
type finding struct {
	path string
	logfiles.OffsetClue
}

// zoneWarnings has a line for each offset that the files' epoch times imply against the assumed zone.
func zoneWarnings(files []*logfiles.File, assumed string) []string {
	findings := gather(files, false)
	if weak := gather(files, true); len(findings) == 0 && len(weak) > 0 {
		// A replayed summary can fit any offset by chance, so only the most common one counts.
		findings = []finding{slices.MaxFunc(weak, func(a, b finding) int { return a.Count - b.Count })}
	}
	var warnings []string
	for _, f := range findings {
		if f.Fits != f.Assumed {
			warnings = append(warnings, fmt.Sprintf(
				"the logs are being read as %s, but the epoch times on %s (the first is %s:%d) fit %s, so times will be %s off. "+
					"Pass --timezone with the cluster's zone%s",
				assumed, count(f.Count, "line"), f.path, f.Line, offsetName(f.Fits), hoursAndMinutes(f.Fits-f.Assumed), example(f.OffsetClue)))
		}
	}
	return warnings
}

func gather(files []*logfiles.File, weak bool) []finding {
	var findings []finding
	for _, file := range files {
		for _, clue := range file.Offsets {
			if clue.Weak != weak {
				continue
			}
			if i := slices.IndexFunc(findings, func(f finding) bool { return f.Fits == clue.Fits && f.Assumed == clue.Assumed }); i >= 0 {
				findings[i].Count += clue.Count
			} else {
				findings = append(findings, finding{path: file.Path, OffsetClue: clue})
			}
		}
	}
	return findings
}

// example names a zone that had the clue's offset, if one is known.
func example(clue logfiles.OffsetClue) string {
	const lead = ", for example --timezone "
	switch {
	case clue.Fits == 0:
		return lead + "UTC"
	case clue.Fits%time.Hour == 0:
		return fmt.Sprintf("%sEtc/GMT%+d (the sign in these names is reversed)", lead, -int(clue.Fits/time.Hour))
	}
	for _, name := range zonesOffTheHour {
		if zone, err := time.LoadLocation(name); err == nil && offsetAt(clue.At, zone) == clue.Fits {
			return lead + name
		}
	}
	return ""
}

// zoneName names zone. Go calls the machine's own just "Local", so that one goes by its offset at the given time.
func zoneName(zone *time.Location, at time.Time) string {
	switch name := zone.String(); name {
	case "Local":
		return offsetName(offsetAt(at, zone)) + " (this machine's zone)"
	case "":
		return offsetName(offsetAt(at, zone))
	default:
		return name
	}
}

func offsetAt(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

func offsetName(offset time.Duration) string {
	if offset == 0 {
		return "UTC"
	}
	return "UTC" + time.Time{}.In(time.FixedZone("", int(offset.Seconds()))).Format("-07:00")
}

func hoursAndMinutes(d time.Duration) string {
	hours, minutes := int(d.Abs()/time.Hour), int(d.Abs()%time.Hour/time.Minute)
	if minutes == 0 {
		return fmt.Sprintf("%d h", hours)
	}
	return fmt.Sprintf("%d h %d min", hours, minutes)
}
