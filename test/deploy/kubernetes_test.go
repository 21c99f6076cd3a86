package deploy

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/yarntrail/yarntrail/test/rig"
)

// render builds the example as the manual says, beside an RM with the sidecar.
func render(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(root+"/k8s")))
	for _, name := range []string{"writer.password", "reader.password", "tokens"} {
		write(t, dir+"/example/secrets/"+name, token+"\n")
	}
	write(t, dir+"/hadoop/rm.yaml", read(t, "testdata/resourcemanager.yaml"))
	write(t, dir+"/hadoop/kustomization.yaml", "{namespace: yarntrail, resources: [rm.yaml], components: [../rm-sidecar]}")
	write(t, dir+"/kustomization.yaml", "resources: [example, hadoop]")
	return run(t, dir, rig.Need(t, "kubectl"), "--kubeconfig", write(t, dir+"/kubeconfig", ""), "kustomize")
}

type reference struct {
	Name     string
	Optional bool
}

type container struct {
	Name          string
	Command, Args []string
	EnvFrom       []struct {
		ConfigMap reference `yaml:"configMapRef"`
		Secret    reference `yaml:"secretRef"`
	} `yaml:"envFrom"`
	Env []struct {
		Name, Value string
		From        any `yaml:"valueFrom"`
	}
	Ports []struct {
		Name   string
		Number int `yaml:"containerPort"`
	}
	Liveness  *probe `yaml:"livenessProbe"`
	Readiness *probe `yaml:"readinessProbe"`
	Mounts    []struct {
		Name     string
		Path     string `yaml:"mountPath"`
		ReadOnly bool   `yaml:"readOnly"`
	} `yaml:"volumeMounts"`
}

type probe struct {
	Get struct{ Path, Port string } `yaml:"httpGet"`
}

type object struct {
	Kind     string
	Metadata struct{ Name, Namespace string }
	Data     map[string]string
	Spec     struct {
		Template struct {
			Spec struct {
				Containers []container
				Volumes    []struct {
					Name   string
					Secret struct {
						Name     string `yaml:"secretName"`
						Optional bool
					}
				}
			}
		}
	}
}

func TestManifestsConfigureTheBinaries(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	manifests := render(t)
	assertVariablesExist(t, manifests+read(t, root, "k8s/example/site.env"))
	var objects []object
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var o object
		require.NoError(t, yaml.Unmarshal([]byte(document), &o))
		objects = append(objects, o)
	}

	var checked []string
	for _, workload := range objects {
		data := func(kind string, ref reference) map[string]string {
			for _, o := range objects {
				// The RM's ConfigMap is its site's own, so it has no hash in its name.
				named := o.Metadata.Name == ref.Name || workload.Kind == "StatefulSet" && strings.HasPrefix(o.Metadata.Name, ref.Name+"-")
				if o.Kind == kind && o.Metadata.Namespace == workload.Metadata.Namespace && named {
					return o.Data
				}
			}
			assert.True(t, ref.Name == "" || ref.Optional, "%s needs the %s %s", workload.Metadata.Name, kind, ref.Name)
			return nil
		}
		pod := workload.Spec.Template.Spec
		for i, c := range pod.Containers {
			if c.Name == "resourcemanager" {
				assert.Zero(t, i, "the RM must stay the pod's default container")
				continue
			}
			dir := t.TempDir()
			for _, mount := range c.Mounts {
				if mount.Name == "logs" && mount.ReadOnly {
					copyLogs(t, dir+mount.Path)
				}
				require.NoError(t, os.MkdirAll(dir+mount.Path, 0o700))
				for _, volume := range pod.Volumes {
					if volume.Name != mount.Name {
						continue
					}
					for key, encoded := range data("Secret", reference(volume.Secret)) {
						text, err := base64.StdEncoding.DecodeString(encoded)
						require.NoError(t, err)
						write(t, filepath.Join(dir, mount.Path, key), string(text))
					}
				}
			}
			env := map[string]string{}
			for _, source := range c.EnvFrom {
				data("Secret", source.Secret)
				if source.ConfigMap.Name != "" {
					maps.Copy(env, data("ConfigMap", source.ConfigMap))
				}
			}
			c.launch(t, env).check(t, dir)
			c.assertProbesReachMetrics(t)
			checked = append(checked, strings.Join(c.Command, " "))
		}
	}
	assert.ElementsMatch(t, []string{"collector", "query", "publisher nm", "publisher rm"}, checked)
}

// launch expands variables as the kubelet does.
func (c container) launch(t *testing.T, env map[string]string) launch {
	expand := func(text string) string {
		return regexp.MustCompile(`\$\(\w+\)`).ReplaceAllStringFunc(text, func(use string) string {
			name := strings.Trim(use, "$()")
			require.Contains(t, env, name)
			return env[name]
		})
	}
	for _, variable := range c.Env {
		env[variable.Name] = expand(variable.Value)
		if variable.From != nil { // the node's address or name
			env[variable.Name] = "127.0.0.1"
		}
	}
	l := launch{env: env}
	for _, word := range slices.Concat(c.Command, c.Args) {
		l.words = append(l.words, expand(word))
	}
	return l
}

func (c container) assertProbesReachMetrics(t *testing.T) {
	ports := map[string]int{}
	for _, port := range c.Ports {
		ports[port.Name] = port.Number
	}
	require.NotNil(t, c.Liveness)
	for path, p := range map[string]*probe{"/healthz": c.Liveness, "/readyz": c.Readiness} {
		if p != nil {
			assert.Equal(t, path, p.Get.Path)
			assert.Contains(t, c.Args, fmt.Sprint("--metrics-listen=:", ports[p.Get.Port]))
		}
	}
}

// startAPIServer returns a kubectl that can reach only that server.
func startAPIServer(t *testing.T) func(input string, args ...string) (string, error) {
	if testing.Short() {
		t.Skip("starts an API server")
	}
	dir, port := t.TempDir(), rig.FreePort(t)
	clients, peers := fmt.Sprint("http://127.0.0.1:", rig.FreePort(t)), fmt.Sprint("http://127.0.0.1:", rig.FreePort(t))
	rig.Start(t, exec.Command(rig.Need(t, "etcd"), "--data-dir="+dir+"/etcd", "--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers))
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	keyFile := write(t, dir+"/accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	secret := rand.Text()
	rig.Start(t, exec.Command(rig.Need(t, "kube-apiserver"), "--etcd-servers="+clients, "--cert-dir="+dir,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", port), "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.0.0.0/24", "--service-account-issuer=test", "--service-account-key-file="+keyFile,
		"--service-account-signing-key-file="+keyFile, "--token-auth-file="+write(t, dir+"/tokens", secret+",admin,admin,system:masters\n")))

	program, config := rig.Need(t, "kubectl"), write(t, dir+"/kubeconfig", "")
	kubectl := func(input string, args ...string) (string, error) {
		command := exec.Command(program, append(args, "--kubeconfig="+config, "--cache-dir="+dir+"/cache", "--token="+secret,
			fmt.Sprint("--server=https://127.0.0.1:", port), "--certificate-authority="+dir+"/apiserver.crt")...)
		command.Stdin = strings.NewReader(input)
		output, err := command.CombinedOutput()
		return string(output), err
	}
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		output, err := kubectl("", "get", "--raw=/readyz")
		assert.NoError(t, err, output)
	}, 2*time.Minute, time.Second)
	return kubectl
}

func TestAnAPIServerAdmitsTheManifests(t *testing.T) {
	t.Parallel()
	// Pod Security enforces on pods, which nothing creates here. It warns of their templates, by default at the enforced level.
	manifests, kubectl := render(t), startAPIServer(t)
	apply := func(text string, flags ...string) (string, error) {
		return kubectl(text, append(flags, "apply", "--server-side", "--validate=strict", "--warnings-as-errors", "-f-")...)
	}
	output, err := apply(manifests)
	require.NoError(t, err, output)
	for _, name := range []string{"daemonset.apps/yarntrail-publisher-nm", "deployment.apps/yarntrail-query", "statefulset.apps/resourcemanager"} {
		assert.Contains(t, output, name)
	}

	for _, fault := range []struct{ old, replacement, complaint string }{
		{"readOnlyRootFilesystem", "readOnlyRoot", "readOnlyRoot"},
		{"allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true", `violate PodSecurity "restricted`},
	} {
		output, err := apply(strings.ReplaceAll(manifests, fault.old, fault.replacement), "--dry-run=server")
		assert.Error(t, err)
		assert.Contains(t, output, fault.complaint)
	}

	// The DaemonSet departs from the restricted level only in its host paths and the container that owns one.
	output, err = kubectl("", "label", "namespace", "yarntrail-nodes", "pod-security.kubernetes.io/warn=restricted")
	require.NoError(t, err, output)
	output, err = kubectl("", "rollout", "restart", "--namespace=yarntrail-nodes", "daemonset/yarntrail-publisher-nm")
	require.NoError(t, err, output)
	assert.Contains(t, output, "hostPath")
	assert.NotContains(t, output, `"publisher"`)
}
