package poll

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/yarnrest"
	"github.com/yarntrail/yarntrail/internal/yarn/yarntext"
)

func FuzzDiagnosticsHoldNoProcessDump(f *testing.F) {
	f.Add("AM Container exited with  exitCode: -104\nContainer [pid=1,containerID=c] is running beyond physical memory limits.\n"+
		"Dump of the process-tree for c :", "Container killed on request.")
	f.Add(recoveryNote, "[Fri Jan 31 12:00:00 +0000 2025] Application is Activated")
	f.Fuzz(func(t *testing.T, before, after string) {
		const commandLine = "java Zq8Wv3Xk"
		text := yarnrest.Text(before + "\n\t|- 12 1 (java) " + commandLine + "\n" + after)
		for _, got := range []string{endDiagnostics(text), containerDiagnostics(text, events.Container{}, nil)} {
			require.LessOrEqual(t, len(got), yarntext.MaxBytes)
			if !strings.Contains(before+after, commandLine) {
				require.NotContains(t, got, commandLine)
			}
		}
	})
}
