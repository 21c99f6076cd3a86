package hadoop

import (
	"bytes"
	"path/filepath"
	"testing"
)

const logToStderr = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.SimpleLayout
`

// Client is a machine with Hadoop's yarn command.
type Client struct{ dir, classpath string }

// Client sets up a client of any release of Hadoop, with settings that the daemons do not have.
func (c *Cluster) Client(t testing.TB, version string, own Settings) Client {
	t.Helper()
	dir := c.configure("client-"+version, own)
	write(t, filepath.Join(dir, "console.properties"), logToStderr)
	return Client{dir: dir, classpath: classpathOf(t, version, "common", "yarn-client")}
}

// Yarn runs yarn application, applicationattempt or container. It returns what the command prints, and its log after a failure.
func (c Client) Yarn(args ...string) (string, error) {
	const main = "org.apache.hadoop.yarn.client.cli.ApplicationCLI"
	command := java(c.classpath, c.dir, append([]string{"-Dlog4j.configuration=console.properties", main}, args...)...)
	var log bytes.Buffer
	command.Stderr = &log
	output, err := command.Output()
	if err != nil {
		output = append(output, log.Bytes()...)
	}
	return string(output), err
}
