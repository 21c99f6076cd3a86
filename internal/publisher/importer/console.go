package importer

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/yarntrail/yarntrail/internal/platform/terminal"
)

const (
	progressInterval = 100 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// console writes whole lines and, on a terminal, one line of progress beneath them.
type console struct {
	out        io.Writer
	isTerminal bool
	progressAt time.Time // zero while no progress is showing
}

func newConsole(out io.Writer) *console {
	file, ok := out.(*os.File)
	return &console{out: out, isTerminal: ok && term.IsTerminal(int(file.Fd()))}
}

// printf writes one line. File names and log text are other people's, so nothing in it may steer the terminal.
func (c *console) printf(format string, args ...any) {
	c.clearProgress()
	c.write(terminal.Harmless(fmt.Sprintf(format, args...)) + "\n")
}

func (c *console) showProgress(percent int64, eventsSent int) {
	if c.isTerminal && time.Since(c.progressAt) >= progressInterval {
		c.progressAt = time.Now()
		c.write(fmt.Sprintf("%simporting: %d%%, %s sent", eraseLine, percent, count(eventsSent, "event")))
	}
}

func (c *console) clearProgress() {
	if !c.progressAt.IsZero() {
		c.progressAt = time.Time{}
		c.write(eraseLine)
	}
}

// write ignores errors: an import is not worth stopping because nobody is watching it.
func (c *console) write(text string) { _, _ = io.WriteString(c.out, text) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
