package release

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

func TestAProducerWrittenForTheFirstReleaseStillSends(t *testing.T) {
	rig.Slow(t)
	const app = "application_1700000000000_0042"
	source := filepath.Join(rig.ReleasedSource(t), "examples", "producer", "main.go")
	rig.ClickHouse(t) // skips the test where the library cannot be had
	up := rig.Start(t, exec.Command(Current(t, "yarntrail"), "up", "--data", t.TempDir(), "--listen", "127.0.0.1:0"))
	address := up.WaitFor(t, `^ready: (\S+)`)[1]

	// A file that is named takes its imports from the module around the working folder, which is today's.
	output, err := exec.Command("go", "run", source, up.WaitFor(t, `^kafka: (\S+)`)[1], app).CombinedOutput()
	require.NoError(t, err, "%s", output)
	curl := rig.Need(t, "curl")
	require.Eventually(t, func() bool {
		stored, _ := exec.Command(curl, "-s", address+"/api/v1/apps/"+app+"/events").Output()
		return strings.Contains(string(stored), `{"workflow":"nightly","task":"load"}`)
	}, time.Minute, 100*time.Millisecond)
}

func TestEachFlagAndVariableOfTheFirstReleaseRemains(t *testing.T) {
	rig.Slow(t)
	names := regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w-]+)|\$(YARNTRAIL_\w+)`)
	for _, command := range []string{
		"yarntrail up", "yarntrail why", "yarntrail apps", "yarntrail containers", "publisher rm", "publisher nm", "publisher import",
		"collector run", "collector rebuild", "collector delete-cluster", "query",
	} {
		words := strings.Fields(command + " --help")
		namesIn := func(version Commands) (all []string) {
			help, err := version.Command(t, words[0], words[1:]...).Output()
			require.NoError(t, err, command)
			for _, found := range names.FindAllStringSubmatch(string(help), -1) {
				all = append(all, found[1]+found[2])
			}
			return all
		}
		released := namesIn(First)
		require.Greater(t, len(released), 4, command)
		assert.Subset(t, namesIn(Current), released, command)
	}
}
