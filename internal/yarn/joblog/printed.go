package joblog

import (
	"bytes"
	"io"
	"regexp"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/failure"
	"github.com/yarntrail/yarntrail/internal/yarn/yarntext"
)

var printedStart = regexp.MustCompile(`(?:^|[\r\n])Container: container_\w+ on \S+\s+(?:LogAggregationType|====|LogType)`)

// IsPrinted reports whether a text begins as the output of `yarn logs` does, after any words of the client.
func IsPrinted(start []byte) bool {
	return bytes.Contains(start, []byte("Container: container_")) && printedStart.Match(start)
}

// printed is a reading of the output of `yarn logs`.
type printed struct {
	Reader
	take      func(events.ContainerID, Logs)
	container events.ContainerID
	name      string
	// finder is nil between two files, and within one that is not worth reading.
	finder *failure.Finder
	inFile bool
	// left is how many bytes the file has yet to give, by its heading.
	left int
}

// ReadPrinted passes on what each file in the output of `yarn logs` says.
func (r Reader) ReadPrinted(text io.Reader, take func(events.ContainerID, Logs)) error {
	p := &printed{Reader: r, take: take}
	defer p.endFile()
	return r.Lines(text, p.line)
}

func (p *printed) line(line []byte, length int) {
	heading := func(key string) (string, bool) {
		value, found := bytes.CutPrefix(line, []byte(key))
		if !found {
			return "", false
		}
		return string(bytes.TrimSpace(value)), true
	}
	// Editors change a file's length, so only the headings part the files. A job may print some too, but not speak for another app.
	if value, found := heading("Container: container_"); found {
		id, err := events.ParseContainerID("container_" + yarntext.Word(value))
		if err == nil && (p.left <= length || id.Attempt.App == p.container.Attempt.App) {
			p.endFile()
			p.container, p.left = id, 0
			return
		}
	}
	p.left -= length
	if name, found := heading("LogType:"); found {
		p.endFile()
		p.name = name
		return
	}
	if p.inFile {
		text, _, ends := bytes.Cut(line, []byte("End of LogType:"))
		if p.finder != nil {
			p.finder.Line(text)
		}
		if ends {
			p.endFile()
		}
		return
	}
	if value, found := heading("LogLength:"); found {
		if size := yarntext.Unsigned[uint64](value); size != nil {
			p.left = max(p.left, int(*size))
		}
	}
	if p.inFile = bytes.HasPrefix(line, []byte("LogContents:")) || bytes.HasPrefix(line, []byte("Log Contents:")); p.inFile && Worth(p.name) {
		p.finder = p.Rules.NewFinder()
	}
}

func (p *printed) endFile() {
	if p.finder != nil && p.container != (events.ContainerID{}) {
		p.take(p.container, p.Of(p.name, p.finder.Finding()))
	}
	p.finder, p.inFile = nil, false
}
