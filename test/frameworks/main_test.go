// Package frameworks breaks real Spark, PySpark, MapReduce, Tez and Flink jobs on a real YARN cluster,
// and checks that the API and "yarntrail why --logs" name each cause.
package frameworks

import (
	"flag"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
	"github.com/yarntrail/yarntrail/test/rig"
	"github.com/yarntrail/yarntrail/test/stack"
)

var (
	enabled   = flag.Bool("frameworks", false, "run this suite")
	chosen    = flag.String("jobs", "", "run only the jobs whose names match this `pattern`")
	sampleDir = flag.String("record", "", "run only the sample's jobs, and save their logs in this `folder`")
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestJobs(t *testing.T) {
	if !isolated(t) {
		return
	}
	pattern, err := regexp.Compile(*chosen)
	require.NoError(t, err)
	wanted := slices.DeleteFunc(slices.Clone(jobs), func(j job) bool { return !pattern.MatchString(j.name) || *sampleDir != "" && !j.sample })
	require.NotEmpty(t, wanted, "no job matches %s", pattern)

	s := startSite(t, formats[0])
	api := s.follow(t)
	runs := s.runAll(t, wanted)
	api.awaitPublishers(t)
	imported := stack.Start(t)
	imported.Import(t, "frameworks", rmlog.Edge, s.LogDir(), filepath.Join(s.Dir, "aggregated"))
	t.Run("fingerprints", func(t *testing.T) { checkFingerprints(t, api.Client, runs) })
	for _, r := range runs {
		t.Run("followed/"+r.name, func(t *testing.T) { checkAPI(t, api.Client, r) })
		t.Run("imported/"+r.name, func(t *testing.T) { checkAPI(t, imported.Client, r) })
		t.Run("files/"+r.name, func(t *testing.T) { s.checkFiles(t, r) })
	}
	if *sampleDir != "" && len(runs) == len(wanted) {
		s.record(t, runs)
	}
}

func TestAggregatedFormats(t *testing.T) {
	if !isolated(t) {
		return
	}
	fingerprints := map[string]bool{}
	for _, f := range formats {
		t.Run(f.String(), func(t *testing.T) {
			s := startSite(t, f)
			r := s.run(t, keyError)
			if *sampleDir != "" {
				s.recordAggregated(t, r)
			}
			cause := s.checkFiles(t, r).Cause
			require.NotNil(t, cause)
			fingerprints[cause.Fingerprint] = true
		})
	}
	require.Len(t, fingerprints, 1, "the same fault has one fingerprint")
}

func needFlag(t *testing.T) {
	t.Helper()
	if *enabled {
		t.Setenv("CI", "true") // whatever is missing now fails the test
		return
	}
	rig.SkipLoudly(t, "it takes ten minutes, so only make test-frameworks runs it")
}
