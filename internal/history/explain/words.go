package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// sentence finishes a clause. Clauses begin with a word of ours, never with a name.
func sentence(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] + "." }

func count[N ~int | ~uint32 | ~uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func list(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

func span(d time.Duration) string {
	switch seconds := int(d.Round(time.Second).Seconds()); {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case seconds < 120:
		return fmt.Sprintf("%d s", seconds)
	case seconds < 2*3600:
		return fmt.Sprintf("%d min", (seconds+30)/60)
	default:
		return fmt.Sprintf("%d h %d min", seconds/3600, seconds%3600/60)
	}
}

func instant(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// phrase formats a value, and is empty if that is unknown.
func phrase[T any](format string, value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprintf(format, *value)
}

func mentions(text *string, parts ...string) bool {
	lower := strings.ToLower(valueOf(text))
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(lower, strings.ToLower(part)) })
}

// excerpt leaves out stack frames and process dumps, and keeps both ends of what is still long:
// YARN puts the cause first, and the tail of stderr last.
func excerpt(text string) string {
	const eachEnd = 600
	var kept []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "at ") && !strings.HasPrefix(line, "|- ") && !strings.HasPrefix(line, "Dump of the process-tree") {
			kept = append(kept, line)
		}
	}
	runes := []rune(strings.Join(kept, "\n"))
	if len(runes) <= 2*eachEnd {
		return string(runes)
	}
	return string(runes[:eachEnd]) + " […] " + string(runes[len(runes)-eachEnd:])
}
