package security

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

const realm = "YARNTRAIL.TEST"

// The arguments are the realm, the KDC's address, its folder and its unused UDP address. DNS is never asked.
const krb5Conf = `[libdefaults]
  default_realm = %[1]s
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  qualify_shortname = ""
  rdns = false
  udp_preference_limit = 1
[realms]
  %[1]s = {
    kdc = %[2]s
    kdc_listen = %[4]s
    kdc_tcp_listen = %[2]s
    database_name = %[3]s/principal
    key_stash_file = %[3]s/stash
  }
[logging]
  kdc = STDERR
`

// kdc is MIT's, on loopback.
type kdc struct {
	t         *testing.T
	dir, conf string
	process   *rig.Process
}

func startKDC(t *testing.T) *kdc {
	// Debian keeps the KDC's programs off a user's path.
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")
	k := &kdc{t: t, dir: t.TempDir()}
	spare, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, spare.Close())
	k.conf = file(t, fmt.Sprintf(krb5Conf, realm, fmt.Sprintf("127.0.0.1:%d", rig.FreePort(t)), k.dir, spare.LocalAddr()))
	k.run("kdb5_util", "create", "-s", "-P", "master")
	k.start()
	return k
}

func (k *kdc) start() {
	k.process = rig.Start(k.t, k.command("krb5kdc", "-n"))
	k.process.WaitFor(k.t, "commencing operation")
}

func (k *kdc) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(rig.Need(k.t, program), args...)
	command.Env = append(os.Environ(), "KRB5_CONFIG="+k.conf, "KRB5_KDC_PROFILE="+k.conf, "KRB5CCNAME=FILE:"+filepath.Join(k.dir, "tickets"))
	return command
}

func (k *kdc) run(program string, args ...string) string {
	k.t.Helper()
	output, err := k.command(program, args...).CombinedOutput()
	require.NoError(k.t, err, "%s", output)
	return string(output)
}

// add makes a principal and returns its keytab.
func (k *kdc) add(principal string, options ...string) string {
	k.run("kadmin.local", append(append([]string{"addprinc", "-randkey"}, options...), principal)...)
	return k.rekey(principal)
}

// rekey returns a new keytab, which makes the earlier ones useless.
func (k *kdc) rekey(principal string, options ...string) string {
	path := filepath.Join(k.t.TempDir(), "keytab")
	k.run("kadmin.local", append(append([]string{"ktadd", "-k", path}, options...), principal)...)
	return path
}

// logins counts the ticket-granting tickets that a user has had.
func (k *kdc) logins(user string) int {
	issued := regexp.MustCompile(".*ISSUE.* "+user+"@"+realm+" for krbtgt/").FindAllString(k.process.Output(), -1)
	return len(slices.Compact(issued)) // the KDC writes each line twice
}
