package cluster

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"hcfs/integration/rig"
)

func TestEncryptionZones(t *testing.T) {
	onEach(t, "hdfs kerberos", func(t *testing.T, l lake) {
		h, text := rig.New(t), rig.Log(6, blockSize+100_000)
		for _, zone := range []string{"zone-128", "zone-256"} {
			l.command(zone, zone, nil)
			l.command("flush", zone+"/log", text)
			same(t, zone+", open", []byte(h.Output("text", l.uri(zone+"/log"))), text)
			f := l.open(zone + "/log")
			p := make([]byte, 100)
			_, err := f.ReadAt(t.Context(), p, blockSize-3)
			rig.Must(t, err)
			same(t, zone+", from within an AES block", p, text[blockSize-3:][:100])
			l.command("close", zone+"/log", nil)
			same(t, zone+", closed", h.Mount(l.uri(zone)).Read("log"), text)
		}
		l.put("zone-128/ours", text[:1000])
		same(t, "what hcfs wrote", l.get("zone-128/ours"), text[:1000])
		if err := l.tryPut("zone-256/ours", text[:1000]); err == nil || !strings.Contains(err.Error(), "encryption zone") {
			t.Errorf("writing under a 256-bit key gave %v", err)
		}
	})
}

func TestAKMSThatRefusesOrStalls(t *testing.T) {
	l, h := onHDFS(t), rig.New(t)
	l.command("zone-128", "", nil)
	l.put("f", []byte("secret\n"))

	t.Setenv("HADOOP_USER_NAME", "bob")
	r := h.Run("text", l.uri("f"))
	refused(t, r, "DECRYPT_EEK")
	if strings.Contains(r.Err, "unavailable") {
		t.Errorf("a refusal was retried: %s", r.Err)
	}

	t.Setenv("HADOOP_USER_NAME", "alice")
	kms, err := strconv.Atoi(setting(t, "HDFS_KMS_PID"))
	rig.Must(t, err)
	rig.Must(t, syscall.Kill(kms, syscall.SIGSTOP))
	defer func() { rig.Must(t, syscall.Kill(kms, syscall.SIGCONT)) }()
	refused(t, h.Run("text", "--remote-timeout=3s", l.uri("f")), "no answer from the KMS")
}
