package rig

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

const buildClasspath = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"

// Classpath returns a Java class path with some Maven artifacts and all that they need at run time.
// A coordinate is group:artifact:version[:classifier]. Maven runs only the first time on a machine.
func Classpath(t testing.TB, coordinates ...string) string {
	t.Helper()
	pom := pomFor(t, coordinates)
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	dir := filepath.Join(cache, "yarntrail", "maven", fmt.Sprintf("%.8x", sha256.Sum256([]byte(pom))))
	require.NoError(t, os.MkdirAll(dir, 0o700))

	// One lock for all class paths, since two Mavens cannot safely share a local repository.
	lock := flock.New(filepath.Join(filepath.Dir(dir), "lock"))
	require.NoError(t, lock.Lock())
	defer lock.Close()
	if classpath, ok := readClasspath(dir); ok {
		return classpath
	}

	require.NoError(t, os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(pom), 0o600))
	maven := exec.CommandContext(t.Context(), Need(t, "mvn"), "--batch-mode", "--quiet", "--strict-checksums", "--update-snapshots",
		buildClasspath, "-DincludeScope=runtime", "-Dmdep.outputFile=classpath")
	maven.Dir = dir
	if output, err := maven.CombinedOutput(); err != nil {
		missing(t, fmt.Sprintf("Maven cannot resolve %s: %v\n%s", strings.Join(coordinates, ", "), err, output))
	}
	classpath, ok := readClasspath(dir)
	require.True(t, ok, "Maven left no usable class path in %s", dir)
	return classpath
}

// readClasspath also checks the jars, which are in Maven's local repository and may have been cleaned away.
func readClasspath(dir string) (string, bool) {
	text, err := os.ReadFile(filepath.Join(dir, "classpath"))
	if err != nil || len(text) == 0 {
		return "", false
	}
	for _, jar := range filepath.SplitList(string(text)) {
		if _, err := os.Stat(jar); err != nil {
			return "", false
		}
	}
	return string(text), true
}

func pomFor(t testing.TB, coordinates []string) string {
	t.Helper()
	elements := []string{"groupId", "artifactId", "version", "classifier"}
	var pom strings.Builder
	pom.WriteString("<project><modelVersion>4.0.0</modelVersion>" +
		"<groupId>yarntrail</groupId><artifactId>rig</artifactId><version>0</version><dependencies>\n")
	for _, coordinate := range coordinates {
		parts := strings.Split(coordinate, ":")
		require.Contains(t, []int{3, 4}, len(parts), "%q is not group:artifact:version[:classifier]", coordinate)
		pom.WriteString("<dependency>")
		for i, part := range parts {
			fmt.Fprintf(&pom, "<%s>%s</%[1]s>", elements[i], part)
		}
		pom.WriteString("</dependency>\n")
	}
	pom.WriteString("</dependencies></project>\n")
	return pom.String()
}
