package deploy

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

func TestComposeConfiguresTheBinaries(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	dir := t.TempDir()
	// config only reads the file. The socket does not exist.
	command := exec.Command(rig.Need(t, "docker-compose"), "--file", root+"/deploy/compose/compose.yaml", "--env-file",
		write(t, dir+"/.env", "ADMIN_PASSWORD=a\nWRITER_PASSWORD=w\nREADER_PASSWORD=r\nTOKEN="+token), "config", "--format=json")
	command.Env, command.Stderr = []string{"DOCKER_CONFIG=" + dir, "DOCKER_HOST=unix://" + dir + "/none"}, t.Output()
	output, err := command.Output()
	require.NoError(t, err)
	assertVariablesExist(t, string(output))

	var project struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
			Volumes     []struct{ Source string }
		}
	}
	require.NoError(t, json.Unmarshal(output, &project))
	service := func(name string) launch {
		return launch{words: project.Services[name].Command, env: project.Services[name].Environment}
	}
	service("collector").check(t, dir)
	service("query").check(t, dir)
	assert.FileExists(t, project.Services["users"].Volumes[0].Source)
	assert.Equal(t, sampleLogs(t), project.Services["import"].Volumes[0].Source)

	// An import has no --check, but asks for Kafka as soon as its flags are read.
	closed := closedPort(t)
	output, _ = service("import").under(dir).command(rig.Binary(t, "publisher"), "--kafka", closed).CombinedOutput()
	assert.Contains(t, string(output), "cannot reach Kafka at "+closed)
}

func TestTheDockerfileCopiesAllThatItBuilds(t *testing.T) {
	t.Parallel()
	dockerfile, context := read(t, root, "Dockerfile"), read(t, root, ".dockerignore")
	commands := regexp.MustCompile(`\./cmd/\w+`).FindAllString(dockerfile, -1)
	require.Len(t, commands, 3)
	for path := range strings.FieldsSeq(run(t, root, append([]string{"go", "list", "-buildvcs=false", "-deps"}, commands...)...)) {
		if own, ok := strings.CutPrefix(path, "github.com/yarntrail/yarntrail/"); ok {
			folder, _, _ := strings.Cut(own, "/")
			assert.Contains(t, dockerfile, "\nCOPY "+folder+" "+folder+"\n")
			assert.Contains(t, context, "\n!"+folder+"\n")
		}
	}
	assert.Contains(t, read(t, root, "deploy/dist.sh"), regexp.MustCompile(`-X \S+=`).FindString(dockerfile))
}
