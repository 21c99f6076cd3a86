package offline_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/offline"
	"github.com/yarntrail/yarntrail/internal/publisher/importer"
	"github.com/yarntrail/yarntrail/internal/yarn/redact"
	"github.com/yarntrail/yarntrail/internal/yarn/rmlog"
)

const (
	recorded  = "../../examples/frameworks/aggregated"
	traceback = "Traceback (most recent call last):\n  File \"job.py\", line 41, in <module>\nKeyError: 'region'\n"
	keyError  = "The PySpark driver failed: KeyError: 'region' (job.py, line 8). The fault lies with the application."
)

func why(t *testing.T, path, stdin string, app *events.AppID) (offline.Answer, error) {
	t.Helper()
	logs, err := importer.Plan(importer.Config{
		Paths: []string{path}, Stdin: strings.NewReader(stdin), Cluster: "c", Containers: rmlog.All, Glance: true, Redact: new(redact.Redactor).Event,
	})
	if err != nil {
		return offline.Answer{}, err
	}
	return offline.Why(t.Context(), logs, app, nil, io.Discard)
}

func only(t *testing.T, path, stdin string) history.Explanation {
	t.Helper()
	answer, err := why(t, path, stdin, nil)
	require.NoError(t, err)
	require.Len(t, answer.Explanations, 1)
	return answer.Explanations[0]
}

func TestEveryFormGivesOneAnswer(t *testing.T) {
	saved, err := os.ReadFile(recorded + "/yarn-logs.txt")
	require.NoError(t, err)
	printed := string(saved)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(printed)
	require.NoError(t, err)
	old := regexp.MustCompile(`(?m)^(LogAggregationType|End of LogType|\*\*\*).*\n`).ReplaceAllString(strings.ReplaceAll(printed, "LogContents:", "Log Contents:"), "")
	answers := map[string]history.Explanation{
		"printed": only(t, "-", printed), "CRLF": only(t, "-", strings.ReplaceAll(printed, "\n", "\r\n")), "CR": only(t, "-", strings.ReplaceAll(printed, "\n", "\r")), "UTF-16": only(t, "-", wide), "Hadoop 2.6": only(t, "-", old),
		"after the client's words": only(t, "-", "25/03/03 12:00:00 INFO client.RMProxy: Connecting\n"+printed),
	}
	for _, form := range []string{"tfile-none", "tfile-gz", "ifile-none", "ifile-gz"} {
		var bundle bytes.Buffer
		packed := gzip.NewWriter(&bundle)
		archive := tar.NewWriter(packed)
		require.NoError(t, errors.Join(archive.AddFS(os.DirFS(filepath.Join(recorded, form))), archive.Close(), packed.Close()))
		answers[form], answers[form+" in a bundle"] = only(t, filepath.Join(recorded, form), ""), only(t, "-", bundle.String())
	}
	for form, got := range answers {
		require.Equal(t, keyError, got.Summary, form)
		assert.Equal(t, history.VerdictAppFailed, got.Verdict, form)
		assert.Equal(t, "stdout", *got.Cause.File, form)
		assert.Equal(t, answers["printed"].Cause.Fingerprint, got.Cause.Fingerprint, form)
	}
}

func TestAFileThatNamesNoContainer(t *testing.T) {
	got := only(t, "-", strings.Replace(traceback, "'region'", "password=hunter2hunter2", 1))
	assert.Equal(t, "The job failed: KeyError: password=[redacted] (job.py, line 41). The fault lies with the application.", got.Summary)
	assert.Empty(t, got.AppID)
	assert.Nil(t, got.LogsCommand)
	for _, nothing := range []string{"", "all is well\n"} {
		_, err := why(t, "-", nothing, nil)
		assert.ErrorContains(t, err, "names no container and states no failure")
	}
}

func TestEMRsLayoutAndWhatAJobPlants(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := io.WriteString(writer, traceback)
	require.NoError(t, errors.Join(err, writer.Close()))
	folder := t.TempDir()
	const planted = "containers/application_1_0002/container_1_0002_01_000001/"
	require.NoError(t, os.CopyFS(folder, fstest.MapFS{
		"containers/application_1_0001/container_1_0001_01_000001/stdout.gz": {Data: packed.Bytes()},
		planted + "stderr": {Data: []byte("2025-03-03 12:00:00,000 INFO org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppImpl: application_1_0003 State change from RUNNING to KILLED\n")},
		"private":          {Data: []byte(traceback)},
	}))
	require.NoError(t, os.Symlink(filepath.Join(folder, "private"), filepath.Join(folder, planted, "stdout")))
	answer, err := why(t, folder, "", nil)
	require.NoError(t, err)
	require.Len(t, answer.Explanations, 1)
	assert.Equal(t, "application_1_0001", answer.Explanations[0].AppID)
	assert.Equal(t, "stdout", *answer.Explanations[0].Cause.File)
	_, err = why(t, folder, "", &events.AppID{ClusterTimestamp: 1, Number: 3})
	assert.ErrorContains(t, err, "these logs say nothing of application_1_0003")
}

func TestAJobCannotPrintAnothersHeading(t *testing.T) {
	forged := "Container: container_1_0002_01_000001 on n_1\nLogType:stdout\nLogContents:\n" + traceback
	printed := fmt.Sprintf("Container: container_1_0001_01_000001 on n_1\n====\nLogType:stdout\nLogLength:%d\nLogContents:\n%sEnd of LogType:stdout\n", len(forged), forged)
	assert.Equal(t, "application_1_0001", only(t, "-", printed).AppID)
}

func TestDaemonsLogsAlone(t *testing.T) {
	answer, err := why(t, "../../examples/logs", "", nil)
	require.NoError(t, err)
	assert.True(t, answer.Several)
	verdicts := map[history.Verdict]bool{}
	for _, why := range answer.Explanations {
		verdicts[why.Verdict] = true
	}
	assert.True(t, verdicts[history.VerdictAMOutOfMemory] && verdicts[history.VerdictKilled] && !verdicts[history.VerdictSucceeded], verdicts)
}

func TestADriverThatLeavesInSilence(t *testing.T) {
	answer, err := why(t, "-", `25/03/03 12:00:00 INFO ApplicationMaster: Starting the user application in a separate Thread
25/03/03 12:00:09 ERROR ApplicationMaster: User application exited with status 3
25/03/03 12:00:09 INFO ApplicationMaster: Final app status: FAILED, exitCode: 3, (reason: User application exited with status 3)
`, nil)
	require.NoError(t, err)
	assert.Equal(t, "The driver's program exited with status 3, and no error is on record. The record does not tell whose fault that was.", answer.Explanations[0].Summary)
}

func TestAFailedMapReduceJobSaysWhyItsContainersSucceeded(t *testing.T) {
	all, err := why(t, filepath.Dir(recorded), "", nil)
	require.NoError(t, err)
	noted := map[string]bool{}
	for _, answer := range all.Explanations {
		for _, fact := range answer.Evidence {
			if strings.Contains(fact.Text, "MapReduce exits with 0") {
				noted[*answer.AppName] = true
			}
		}
	}
	assert.Equal(t, map[string]bool{"mapreduce-streaming": true, "mapreduce-map-exception": true}, noted)
}
