//go:build linux

package integration

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"hcfs/integration/rig"
)

// numbers returns lines that are also JSON. As gzip they are too large for a streamer to wait for at all.
func numbers(lines int) (text []byte) {
	r := rand.New(rand.NewPCG(1, 2))
	for range lines {
		text = fmt.Appendln(text, r.Uint64N(1e15))
	}
	return text
}

// onTerminal runs less, types keys, and prints what was drawn. Keys that come before stty are echoed, and are dropped.
func onTerminal(arguments, keys string) string {
	return fmt.Sprintf(`printf %%s %q | TERM=vt100 LESSHISTFILE=- script -qec "stty -echo; less %s $F" /dev/null | tr -d '\r' | sed 's/%[1]s//' | grep -aoE '[0-9]{8,}|[0-9]+%%|END'`, keys, arguments)
}

// Each script meets a view that nothing has touched. Its flags are those that could go by the size.
func TestStreamersAgreeWithThePlainFile(t *testing.T) {
	t.Parallel()
	scripts := []string{
		`cat $F`, `cat $F > $T/copy; cat $T/copy`, `cat -n $F $F`, `cat < $F`, `cat $F >> $T/copy; cat $T/copy`,
		`grep -c 7 $F`, `grep -b 777 $F`, `grep -r 777 .`, `grep -I -l 777 $F`, `grep -L x $F`, `grep -c x $F`, `grep -z -c 7 $F`,
		`grep -m 1 777 < $F`, `{ grep -m 1 777; wc -c; } < $F`, `{ grep -q 777; wc -c; } < $F`, `grep -c -F -f $F $F`,
		`rg -c 7 $F`, `rg --mmap -b 777 $F`, `rg --no-mmap -n 777 $F`, `rg 777 .`, `rg -U -c '7\n7' $F`, `rg -nU '77\n77' .`,
		`rg --max-filesize 1G -c 7 .`, `echo --max-filesize=1G > $T/rc; RIPGREP_CONFIG_PATH=$T/rc rg -c 7 .`,
		`sed -n '$p' $F`, `sed -s -n '$=' $F $F`, `echo | sed "r $F"`, `{ sed 1q; wc -c; } < $F`,
		`cut -c 2-5 $F`, `nl $F`, `paste $F $F`, `uniq -c -w 1 $F`, `sort $F`, `sort -S 1M -n $F`, `sort -m $F $F`, `sort -c $F`,
		`jq -s length $F`, `jq -n --rawfile a $F '$a | length'`, `gawk 'END { print NR, $0 }' $F`, `gawk -v RS='^$' '{ print length }' $F`,
		`cksum $F`, `md5sum $F`, `sha1sum $F`, `sha256sum $F`, `sha512sum $F`, `b2sum $F`,
		`less $F`, onTerminal("", "q"), onTerminal("", "Gq"), onTerminal("+G", "q"), onTerminal("-f +G", "q"), onTerminal("", "G50%q"),
		onTerminal("+50%", "q"), onTerminal("-M", "1000gq"), "export LESS=-m; " + onTerminal("", "20000gq"),
	}
	for _, tool := range []string{"rg", "jq", "gawk", "less", "script"} {
		rig.NeedTool(t, tool)
	}
	h, dir, plain, text := rig.Released(t), rig.TempDir(t), rig.TempDir(t), numbers(50_000)
	h.Env = []string{"LESS=", "LESSOPEN=", "RIPGREP_CONFIG_PATH=", "SHELL=/bin/sh"}
	packed := rig.Gzip(text)
	for i := range scripts {
		rig.Write(t, dir, fmt.Sprint(i, "/a.log.gz"), packed)
	}
	rig.Write(t, plain, "a.log", text)
	m := h.Mount(dir)
	for i, script := range scripts {
		use := func(dir string) string {
			return h.Shell(dir, fmt.Sprintf("set +e; F=a.log T=%q; { %s; } 2>&1; echo status $?", t.TempDir(), script))
		}
		got, want := use(m.Path(strconv.Itoa(i))), use(plain)
		if got != want || strings.HasPrefix(want, "status") {
			t.Errorf("%s gives %d bytes that end in %q, and on the plain file %d that end in %q",
				script, len(got), got[max(len(got)-100, 0):], len(want), want[max(len(want)-100, 0):])
		}
	}
}

func TestStreamersDoNotWaitForAScan(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Env = []string{"LESS=", "LESSOPEN=", "RIPGREP_CONFIG_PATH="}
	m := h.Mount(endless(t))
	for _, command := range []string{
		"cat", "cat <", "grep -m 1 same", "grep -rh same . --include", "rg -m 1 same", "sed 1q", "cut -c 1-", "paste", "jq -rR .", "gawk 1", "less",
	} {
		rig.NeedTool(t, strings.Fields(command)[0])
		expect(t, command, h.Shell(m.Dir, command+" endless.log | head -n 1"), "the same line\n")
	}
	// These print late or never, so what shows that they do not wait is that they have read something.
	for _, program := range []string{"nl", "uniq", "sort", "cksum", "md5sum", "sha1sum", "sha256sum", "sha512sum", "b2sum"} {
		cmd := h.Command(program, m.Path("endless.log"))
		rig.Must(t, cmd.Start())
		rig.Eventually(t, program+" reads", func() bool { return rig.BytesRead(t, cmd.Process.Pid) > 1<<20 })
		rig.Must(t, cmd.Process.Kill())
		_ = cmd.Wait()
	}
}

// wantWait runs a script that would print endless.log if it did not wait for its size.
func wantWait(t *testing.T, h *rig.Hcfs, m *rig.Mount, script string) {
	t.Helper()
	cmd := h.Command("bash", "-c", `cd "$0"; `+script, m.Dir)
	cmd.SysProcAttr.Setpgid = true
	rig.Must(t, cmd.Start())
	rig.Eventually(t, script+" waits", func() bool {
		waiting := m.Status().Waiting
		return len(waiting) == 1 && waiting[0].Seconds > 0.3
	})
	rig.Must(t, unix.Kill(-cmd.Process.Pid, unix.SIGKILL))
	_ = cmd.Wait()
	rig.Eventually(t, "nobody waits", func() bool { return len(m.Status().Waiting) == 0 })
}

func TestOnlyListedProgramsStream(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), endless(t)
	cat, err := exec.LookPath("cat")
	rig.Must(t, err)
	other := rig.TempDir(t) + "/cat"
	h.Shell("/", fmt.Sprintf("cp %q %q", cat, other))

	m := h.Mount(dir)
	wantWait(t, h, m, other+" endless.log")
	wantWait(t, h, m, "exec 3< endless.log; cat <&3; true") // the shell has it open too
	wantWait(t, h, h.Mount(dir, "--streamers="), "cat endless.log")

	m = h.Mount(dir, "--streamers=sed,"+other)
	expect(t, "the listed ones", h.Shell(m.Dir, "sed 1q endless.log; "+other+" endless.log | head -n 1"), "the same line\nthe same line\n")
	wantWait(t, h, m, "cat endless.log")

	if r := h.Run("mount", "--streamers=bin/cat", dir, rig.TempDir(t)); r.Status != 2 || !strings.Contains(r.Err, `"bin/cat"`) {
		t.Errorf("a relative path gives status %d: %s", r.Status, r.Err)
	}
}

// The kernel holds the placeholder for a cat that is stopped at a full pipe.
func TestOthersAreExactBesideAStreamer(t *testing.T) {
	t.Parallel()
	scripts := []string{
		`stat -c %s $F`, `wc -c $F`, `tail -n 3 $F`, `tar -c $F | tar -x -O`, `rsync $F $T/copy; cat $T/copy`, `cp $F $T/copy; cat $T/copy`,
		`python3 -c 'import os, sys; f = open(sys.argv[1], "rb"); print(os.lseek(f.fileno(), 0, os.SEEK_HOLE), f.seek(0, 2))' $F`,
		`stat -L -c %s $SAME; tail -n 3 $SAME`,
	}
	rig.NeedTool(t, "rsync")
	rig.NeedTool(t, "python3")
	if python := os.Getenv("HCFS_TOOLS") + "/readers/bin/python"; unix.Access(python, unix.X_OK) == nil {
		scripts = append(scripts, python+` -c 'import duckdb, sys; print(duckdb.read_csv(sys.argv[1]).aggregate("count(*), max(column0)").fetchall())' $F`)
	} else {
		t.Run("DuckDB", func(t *testing.T) { rig.Need(t, false, "DuckDB in $HCFS_TOOLS/readers") })
	}
	h, text := rig.Released(t), numbers(500_000)
	dir, _ := copiesOf(t, text, len(scripts))
	plain := rig.Write(t, rig.TempDir(t), "plain", text)
	m := h.Mount(dir)
	for i, script := range scripts {
		name := strconv.Itoa(i)
		cat := h.Command("cat", m.Path(name))
		out, err := cat.StdoutPipe()
		rig.Must(t, err)
		rig.Must(t, cat.Start())
		printed := bytes.NewBuffer(make([]byte, 1))
		_, err = out.Read(printed.Bytes())
		rig.Must(t, err)

		copied := rig.TempDir(t)
		rig.Must(t, os.Link(plain, copied+"/"+name))
		use := func(dir, same string) string {
			return h.Shell(dir, fmt.Sprintf("F=%s T=%q SAME=%s; %s", name, t.TempDir(), same, script))
		}
		if got, want := use(m.Dir, fmt.Sprintf("/proc/%d/fd/3", cat.Process.Pid)), use(copied, name); got != want {
			t.Errorf("%s gives %d bytes, %.100q, and on the plain file %d, %.100q", script, len(got), got, len(want), want)
		}
		_, err = printed.ReadFrom(out)
		rig.Must(t, err)
		if err := cat.Wait(); err != nil || !bytes.Equal(printed.Bytes(), text) {
			t.Errorf("beside %s, cat gives %d bytes and %v", script, printed.Len(), err)
		}
	}
}

func TestLessIsToldThatItCannotGoToAPercentageYet(t *testing.T) {
	t.Parallel()
	rig.NeedTool(t, "less")
	rig.NeedTool(t, "script")
	h := rig.New(t)
	h.Env = []string{"LESS=", "LESSOPEN=", "SHELL=/bin/sh", "TERM=vt100", "LESSHISTFILE=-"}
	m := h.Mount(endless(t))
	drawn := h.Shell(m.Dir, `printf '50%%\nq\nq' | script -qec 'less endless.log' /dev/null`)
	if !strings.Contains(drawn, "read error") || !strings.Contains(m.Log(), "press G first") {
		t.Errorf("less drew %q, and the log has %q", drawn, m.Log())
	}
}
