package cluster

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"hcfs/integration/rig"
)

// interrupted runs `hcfs text`, does something once the first megabyte is out, and reads on.
func interrupted(t *testing.T, h *rig.Hcfs, meanwhile func(), args ...string) rig.Result {
	cmd := h.Command(h.Path, append([]string{"text"}, args...)...)
	out, err := cmd.StdoutPipe()
	rig.Must(t, err)
	var text, said strings.Builder
	cmd.Stderr = &said
	rig.Must(t, cmd.Start())
	_, err = io.CopyN(&text, out, 1<<20)
	rig.Must(t, err)
	meanwhile()
	_, err = io.Copy(&text, out)
	rig.Must(t, err)
	_ = cmd.Wait() // the status tells
	return rig.Result{Out: text.String(), Err: said.String(), Status: cmd.ProcessState.ExitCode()}
}

// hugeLog stores more than hcfs reads ahead, and returns its text.
func hugeLog(l lake) string {
	l.put("huge.gz", []byte(strings.Repeat(string(longGzip()), 3)))
	return strings.Repeat(string(longLog()), 3)
}

func TestHDFSFailures(t *testing.T) {
	l, h := onHDFS(t), rig.Released(t)
	want := hugeLog(l)
	l.put("other.gz", longGzip())
	m := h.Mount(l.uri(""), "--remote-timeout=3s")
	t.Cleanup(func() { command(t, "HDFS", "start-datanodes") })

	for _, step := range []struct {
		command string
		serves  bool
	}{{"fail-over", true}, {"stop-datanode", true}, {"stop-datanode", false}} {
		timeout := map[bool]string{true: "--remote-timeout=1m", false: "--remote-timeout=1s"}[step.serves]
		r := interrupted(t, h, func() { command(t, "HDFS", step.command) }, timeout, l.uri("huge.gz"))
		if whole := r.Out == want; !strings.HasPrefix(want, r.Out) || whole != step.serves || whole != (r.Status == 0) {
			t.Errorf("after %s: %d bytes of %d, status %d: %s", step.command, len(r.Out), len(want), r.Status, r.Err)
		}
	}
	wantEIO(t, m, "other.gz.txt")
	command(t, "HDFS", "start-datanodes")
	wantRecovery(t, m, "other.gz.txt", longLog())
}

func TestErasureCodingIsRefusedByName(t *testing.T) {
	l := onHDFS(t)
	l.command("write-erasure-coded", "striped", nil)
	h := rig.New(t)
	refused(t, h.Run("text", l.uri("striped")), "erasure-coded (XOR-2-1-1024k)")
	wantEIO(t, h.Mount(l.uri("")), "striped")
}

func TestHDFSPermissions(t *testing.T) {
	l, h := onHDFS(t), rig.New(t)
	l.put("private", []byte("alice's\n"))
	l.put("shut/f", nil)
	client, err := hdfs.New("")
	rig.Must(t, err)
	defer client.Close()
	rig.Must(t, client.Chmod(l.path("private"), 0o640))
	rig.Must(t, client.Chmod(l.path("shut"), 0o700))

	same(t, "its owner", []byte(h.Output("text", l.uri("private"))), []byte("alice's\n"))
	// No local group is HDFS's, so none gets its rights.
	same(t, "the mode", []byte(h.Shell(h.Mount(l.uri("")).Dir, "stat -c %a private")), []byte("400\n"))
	t.Setenv("HADOOP_USER_NAME", "bob")
	refused(t, h.Run("text", l.uri("private")), "permission denied")
	refused(t, h.Run("text", l.uri("shut/f")), "permission denied")
}

func TestAPortAfterANameService(t *testing.T) {
	l := onHDFS(t)
	l.put("f", []byte("found\n"))
	same(t, "f", []byte(rig.New(t).Output("text", "--remote-timeout=5s", "hdfs://lake:8020"+l.path("f"))), []byte("found\n"))
}

// The settings are those that RHEL 9 installs, with the realm where enrolment puts it.
func TestKerberosWithRHELsConfiguration(t *testing.T) {
	l, h, etc := onKerberos(t), rig.New(t), rig.TempDir(t)
	l.put("f", []byte("secure\n"))
	realm, err := os.ReadFile(setting(t, "KRB5_CONFIG"))
	rig.Must(t, err)
	rig.Write(t, etc, "krb5.conf.d/realm", realm)
	rig.Write(t, etc, "krb5.conf.d/crypto-policies", []byte(`[libdefaults]
permitted_enctypes = aes256-cts-hmac-sha384-192 aes128-cts-hmac-sha256-128 aes256-cts-hmac-sha1-96 aes128-cts-hmac-sha1-96
`))
	t.Setenv("KRB5_CONFIG", rig.Write(t, etc, "krb5.conf", []byte("includedir "+etc+`/krb5.conf.d/

[logging]
    default = FILE:`+etc+`/krb5libs.log

[libdefaults]
    dns_lookup_realm = false
    ticket_lifetime = 24h
    renew_lifetime = 7d
    forwardable = true
    rdns = false
    pkinit_anchors = FILE:/etc/pki/tls/certs/ca-bundle.crt
    spake_preauth_groups = edwards25519
    dns_canonicalize_hostname = fallback
    qualify_shortname = ""
    default_ccache_name = KEYRING:persistent:%{uid}

[realms]

[domain_realm]
`)))
	same(t, "with a keytab", []byte(h.Output("text", l.uri("f"))), []byte("secure\n"))
	t.Setenv("KRB5_CLIENT_KTNAME", "")
	t.Setenv("KRB5CCNAME", "FILE:"+filepath.Join(etc, "tickets"))
	h.Shell(etc, setting(t, "KINIT")+" -kt "+setting(t, "KEYTAB")+" alice")
	same(t, "with a ticket", []byte(h.Output("text", l.uri("f"))), []byte("secure\n"))
}

func TestKerberosCredentials(t *testing.T) {
	l, h := onKerberos(t), rig.New(t)
	l.put("f", []byte("secure\n"))
	keytab, scratch := setting(t, "KEYTAB"), rig.TempDir(t)
	t.Setenv("KRB5_CLIENT_KTNAME", "")
	t.Setenv("KRB5CCNAME", "FILE:"+filepath.Join(scratch, "tickets"))
	reads := func(how string, flags ...string) {
		same(t, how, []byte(h.Output(append([]string{"text", l.uri("f")}, flags...)...)), []byte("secure\n"))
	}
	kinit := func(life string) { h.Shell(scratch, setting(t, "KINIT")+" -l "+life+" -kt "+keytab+" alice") }

	refused(t, h.Run("text", l.uri("f")), "run kinit")
	reads("a keytab", "--keytab", keytab, "--principal", "alice@HCFS.TEST")
	refused(t, h.Run("text", "--keytab", keytab, "--principal", "bob", l.uri("f")), "as bob")

	kinit("8s")
	m := h.Mount(l.uri(""))
	rig.Eventually(t, "the mount's ticket expires", func() bool {
		time.Sleep(time.Second)
		return strings.Contains(h.Run("text", "--remote-timeout=1s", l.uri("f")).Err, "expired")
	})
	kinit("1h")
	reads("a ticket")
	command(t, "KERBEROS", "fail-over") // since a connection outlives its ticket
	same(t, "a renewed ticket", m.Read("f"), []byte("secure\n"))
}
