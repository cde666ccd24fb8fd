//go:build linux

package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"hcfs/integration/rig"
)

// inOwnPIDNamespace returns h as a container's sidecar runs it, blind to its callers.
func inOwnPIDNamespace(t *testing.T, h *rig.Hcfs) *rig.Hcfs {
	t.Helper()
	rig.Need(t, h.Wait(h.Command("sh", "-c", "unshare --pid --fork true")).Status == 0, "root and unshare, for a pid namespace")
	sidecar := *h
	sidecar.Configure = func(attr *syscall.SysProcAttr) { attr.Cloneflags = unix.CLONE_NEWPID }
	return &sidecar
}

func TestACallerThatCannotBeSeenCanBeKilled(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	m := inOwnPIDNamespace(t, h).Mount(endless(t))
	stat := h.Command("stat", m.Path("endless.log"))
	rig.Must(t, stat.Start())
	rig.Eventually(t, "stat waits", func() bool { return len(m.Status().Scans) == 1 })
	rig.Must(t, stat.Process.Kill())
	rig.Eventually(t, "its wait ends", func() bool { return len(m.Status().Waiting) == 0 })
	_ = stat.Wait()
}

// The server's /proc is the outer one, where its callers' ids are those of other processes.
func TestAForeignProcIsNotBelieved(t *testing.T) {
	t.Parallel()
	rig.NeedFUSE(t)
	h, point := rig.New(t), filepath.Join(rig.TempDir(t), "mnt")
	t.Cleanup(func() { rig.Detach(point) })
	inOwnPIDNamespace(t, h).Shell(endless(t), fmt.Sprintf(`hcfs mount . %[1]s
		stat %[1]s/endless.log &
		until hcfs status %[1]s | grep -q ^waiting; do sleep 0.01; done
		kill -9 $!
		for i in {1..600}; do hcfs status %[1]s | grep -q ^waiting || exit 0; sleep 0.1; done
		exit 1`, point))
}

func TestLostOutputFailsACommand(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	dir, _ := copiesOf(t, []byte("text\n"), 1)
	h.Env = []string{"POINT=" + h.Mount(dir).Dir}
	for _, command := range []string{
		"text 0.gz", "inspect 0.gz", "index - <<< 0.gz", "index --list .", "verify missing",
		"status $POINT", "status --json $POINT", "status --watch $POINT", "--help", "text --help", "--version", "completion bash",
	} {
		r := h.Wait(h.Command("bash", "-c", `cd "$0"; timeout 60 hcfs `+command+" > /dev/full", dir))
		if r.Status != 1 || strings.Count(r.Err, "no space left") != 1 {
			t.Errorf("%s: %+v", command, r)
		}
	}
}

func TestAMessageWithItsOwnAdviceGetsNoMore(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), rig.TempDir(t)
	for _, args := range [][]string{{"mount", dir, dir}, {"mount", "--foreground", dir, dir}} {
		if r := h.Run(args...); r.Status != 2 || strings.Count(r.Err, "; ") != 1 {
			t.Errorf("%q: %+v", args, r)
		}
	}
}

func TestNoexec(t *testing.T) {
	for options, runs := range map[string]bool{"ro": true, "noexec": false, "noexec,exec": true} {
		t.Run(options, func(t *testing.T) {
			s := newSite(t)
			rig.Must(t, os.Chmod(rig.Write(t, s.source, "run.sh", []byte("#!/bin/sh\n")), 0o755))
			s.Shell(s.dir, `ln -s "$(command -v hcfs)" mount.fuse.hcfs; ./mount.fuse.hcfs "$SOURCE" "$POINT" -o `+options)
			if r := s.Wait(s.Command("bash", "-c", `"$POINT/run.sh"`)); (r.Status == 0) != runs {
				t.Errorf("%+v", r)
			}
		})
	}
}

func TestAllowOtherNamesWhatAnOrdinaryUserLacks(t *testing.T) {
	t.Parallel()
	rig.NeedFUSE(t)
	rig.NeedTool(t, "fusermount3")
	rig.NeedTool(t, "setpriv")
	nobody, err := user.Lookup("nobody")
	rig.Need(t, err == nil && os.Geteuid() == 0, "root and the user nobody")
	h := rig.New(t)
	// Only this mount namespace gets an empty fuse.conf, and a device that the user may open.
	cmd := h.Command("bash", "-ec", `cd "$0"; install -d -o $1 source mnt dev; touch conf
		[ ! -e /etc/fuse.conf ] || mount --bind conf /etc/fuse.conf
		mount -t tmpfs none dev; mknod -m 666 dev/fuse c 10 229; mount --bind dev/fuse /dev/fuse
		setpriv --reuid $1 --regid $2 --clear-groups hcfs mount --log /dev/null --allow-other source mnt`, rig.TempDir(t), nobody.Uid, nobody.Gid)
	cmd.SysProcAttr.Unshareflags = unix.CLONE_NEWNS
	if r := h.Wait(cmd); r.Status != 1 || !strings.Contains(r.Err, "user_allow_other") {
		t.Errorf("%+v", r)
	}
}

func TestAStoresReasonToRefuseIsKept(t *testing.T) {
	t.Parallel()
	const reason = "AccessDenied"
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("list-type") {
			fmt.Fprint(w, `<ListBucketResult><KeyCount>1</KeyCount><Contents><Key>closed.gz</Key><Size>100</Size>
				<ETag>"1"</ETag><LastModified>2020-01-01T00:00:00Z</LastModified></Contents></ListBucketResult>`)
			return
		}
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>Access Denied</Message></Error>", reason)
	}))
	t.Cleanup(store.Close)
	h := rig.New(t)
	h.Env = []string{"AWS_ENDPOINT_URL=" + store.URL, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=key", "AWS_SECRET_ACCESS_KEY=secret"}
	m := h.Mount("s3://bucket/")
	if _, err := os.ReadFile(m.Path("closed")); !os.IsPermission(err) {
		t.Errorf("reading gave %v", err)
	}
	for where, said := range map[string]string{"the log": m.Log(), "status": h.Output("status", m.Dir)} {
		if !strings.Contains(said, reason) {
			t.Errorf("%s lacks the reason:\n%s", where, said)
		}
	}
}
