package hadoop

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

//go:embed Driver.java
var driverSource string

// Version is the release of Hadoop under test: $HADOOP_VERSION, or 3.5.0.
func Version() string { return cmp.Or(os.Getenv("HADOOP_VERSION"), "3.5.0") }

// Classpath holds the daemons and the client of Hadoop.
func Classpath(t testing.TB) string {
	t.Helper()
	return classpathOf(t, Version(), "common", "yarn-server-resourcemanager", "yarn-server-nodemanager", "yarn-server-timelineservice", "yarn-client")
}

func classpathOf(t testing.TB, version string, artifacts ...string) string {
	t.Helper()
	var coordinates []string
	for _, artifact := range artifacts {
		coordinates = append(coordinates, "org.apache.hadoop:hadoop-"+artifact+":"+version)
	}
	return rig.Classpath(t, coordinates...)
}

// compileDriver returns the folder of the driver's classes, which are compiled once for each source and class path.
func compileDriver(t testing.TB, classpath string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	dir := filepath.Join(cache, "yarntrail", "driver", fmt.Sprintf("%.8x", sha256.Sum256([]byte(driverSource+classpath))))
	source, compiled := filepath.Join(dir, "Driver.java"), filepath.Join(dir, "compiled")
	require.NoError(t, os.MkdirAll(dir, 0o700))
	lock := flock.New(filepath.Join(dir, "lock"))
	require.NoError(t, lock.Lock())
	defer lock.Close()
	if _, err := os.Stat(compiled); err != nil {
		write(t, source, driverSource)
		output, err := exec.Command(rig.Need(t, "javac"), "-proc:none", "-cp", classpath, source).CombinedOutput()
		require.NoError(t, err, "%s", output)
		write(t, compiled, "")
	}
	return dir
}

// java runs a class with the configuration in dir. Its flags favour a quick start over peak speed.
func java(classpath, dir string, args ...string) *exec.Cmd {
	command := exec.Command("java", append([]string{
		"-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
		"--add-opens=java.base/java.lang=ALL-UNNAMED",
		"-Djava.net.preferIPv4Stack=true", "-Djdk.net.hosts.file=" + filepath.Join(dir, "hosts"),
		"-Djava.io.tmpdir=" + dir, "-Duser.timezone=UTC", "-Duser.name=yarn", "-Duser.home=" + dir,
		"-cp", dir + string(filepath.ListSeparator) + classpath,
	}, args...)...)
	command.Dir = dir
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HADOOP_USER_NAME=yarn", "LANG=C.UTF-8"}
	return command
}

func write(t testing.TB, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}
