package redact

import (
	"regexp"
	"sync"
)

// shape is a secret that its surroundings or its own form give away.
type shape struct {
	// hints spare most texts the pattern: a match needs one of them.
	hints   []string
	pattern func() *regexp.Regexp
	// unless matches what only looks like the secret.
	unless func() *regexp.Regexp
}

// argument is one word of a command line. A quote that is never closed runs to the end of the line.
const argument = `(?:"([^"\n]*)|'([^'\n]*)|(\S+))`

// shapes are matched against text in lower case.
var shapes = []shape{
	{
		hints:   []string{"@"},
		pattern: lazy(`://[^\s/:\[]*:([^\s"]+)@`),
		unless:  lazy(`^\d{1,5}[/,;?')\]]`), // a port, and a principal further on
	},
	{hints: []string{"jdbc:oracle:"}, pattern: lazy(`jdbc:oracle:\w+:[^\s/@]+/(\S+)@`)},
	{hints: []string{"sqlplus", "sqlldr"}, pattern: lazy(`\bsql(?:plus|ldr)(?: +-\w+)* +[^\s/]+/([^\s@]+)`)},
	{hints: []string{"mysql", "mariadb"}, pattern: lazy(`\b(?:mysql|mariadb)[\w-]*(?: [^\n|;]*?)? -p` + argument)},
	{hints: []string{"beeline", "sshpass"}, pattern: lazy(`\b(?:beeline|sshpass)(?: [^\n|]*?)? -p +` + argument)},
	{hints: []string{"curl"}, pattern: lazy(`\bcurl(?: [^\n|]*?)? (?:-u *|--user[ =])["']?[^\s:]+:([^\s"']+)`)},
	{hints: []string{"identified by"}, pattern: lazy(`\bidentified by +(?:"([^"\n]*)|'([^'\n]*))`)},
	{
		hints:   []string{"authorization"},
		pattern: lazy(`authorization\\*["']? *[:=] *[\\"'\[]*(?:basic|bearer|negotiate|ntlm|token|apikey) +([^\s"'\\,]+)`),
	},
	{hints: []string{"authorization"}, pattern: lazy(`authorization\\*["']? *[:=] *[\\"']*([\w+/~-]{20,}=*)(?:[\s"'\\,]|$)`)},
	{hints: []string{"bearer "}, pattern: lazy(`\bbearer ([\w.+/~-]{20,}=*)`)},
	{hints: []string{"eyj"}, pattern: lazy(`\beyj[\w-]{8,}\.eyj[\w-]{8,}\.[\w-]*`)},
	{hints: []string{"akia", "asia"}, pattern: lazy(`\ba[ks]ia[a-z0-9]{16}\b`)},
	{
		hints:   []string{"sig=", "signature=", "delegation=", "hadoop.auth="},
		pattern: lazy(`(?:\bsig|\bsignature|accesssignature|[?&]delegation)=([^\s&;,"']+)|hadoop\.auth="?([^\s;"']+)`),
	},
	{hints: []string{"private key"}, pattern: lazy(`(?s)-----begin [a-z ]*private key[a-z ]*-----(.*?)(?:-----end |\n\[…\]\n|$)`)},
	// The end of a key whose beginning was cut off.
	{hints: []string{"private key"}, pattern: lazy(`((?:[a-z0-9+/=]+(?:\r?\n|\\n))+)-----end [a-z ]*private key`)},
}

// lazy compiles on first use, because most publishers never meet most shapes.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// find returns what the pattern's groups match, or its whole matches if it has no group.
func (s shape) find(text string) (found []span) {
	for _, match := range s.pattern().FindAllStringSubmatchIndex(text, -1) {
		if len(match) > 2 {
			match = match[2:]
		}
		for ; len(match) > 0; match = match[2:] {
			if start, end := match[0], match[1]; start >= 0 && (s.unless == nil || !s.unless().MatchString(text[start:end])) {
				found = append(found, span{start, end})
			}
		}
	}
	return found
}
