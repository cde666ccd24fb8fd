package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hcfs/format"
)

func TestAnErrorGetsOnePieceOfAdviceThatHelps(t *testing.T) {
	in := func(name string, err error) error { return fmt.Errorf("%s: %w", name, err) }
	for _, c := range []struct {
		err  error
		want string // how the advice starts
	}{
		{in("a.gz", format.Corruptf(99, "cut")), "restore it"},
		{in("a.gz", format.Corruptf(0, "no text")), "check that it is what its name says"},
		{in("standard input", format.Corruptf(99, "cut")), "check the command"},
		{in("a", format.Corruptf(512, "bytes do not match their checksum in the .crc file")), "if the file was edited"},
		{in("a.orc", format.Unsupportedf(9, "encrypted")), "read it with the tool"},
		{in("t", format.Unsupportedf(format.NoOffset, "parts cannot be joined")), ""},
		{in("t", format.Unsupportedf(9, "a Delta table; read its files one by one")), "read its files"},
		{fmt.Errorf("no ticket (%w); run kinit", fs.ErrNotExist), "run kinit"},
		{fmt.Errorf("%w (InvalidObjectState)", fs.ErrPermission), ""},
		{in("a.gz", &format.Bug{Cause: "nil", Stack: "frames"}), "please report it"},
	} {
		got := explain(c.err)
		_, advice, _ := strings.Cut(got, "; ")
		if !strings.HasPrefix(advice, c.want) || c.want == "" && advice != "" || strings.Contains(advice, "; ") {
			t.Errorf("%q; want the advice %q", got, c.want)
		}
	}
}

func TestAPanicIsReportedWithItsStack(t *testing.T) {
	said, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer said.Close()
	defer func(was *os.File) { os.Stderr = was }(os.Stderr)
	os.Stderr = said
	complain(fmt.Errorf("a.gz: %w", &format.Bug{Cause: "nil", Stack: "one\ntwo\n"}))
	if got, _ := os.ReadFile(said.Name()); !strings.HasSuffix(string(got), "\none\ntwo\n") {
		t.Errorf("it said %q", got)
	}
}
