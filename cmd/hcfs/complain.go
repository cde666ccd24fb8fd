package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"hcfs/detect"
	"hcfs/format"
	"hcfs/source"
	"hcfs/table"
	"hcfs/view"
)

func complain(err error) {
	fmt.Fprintf(os.Stderr, "hcfs: %s\n%s", printable(explain(err)), stackOf(err))
}

// stackOf is empty unless err is a panic.
func stackOf(err error) string {
	if bug, ok := errors.AsType[*format.Bug](err); ok {
		return bug.Stack
	}
	return ""
}

// explain adds what to do next, where the error's kind tells.
func explain(err error) string { return advised(err, advice(err)) }

// advised adds advice to a message that has none. In every message, advice follows a semicolon.
func advised(err error, advice string) string {
	if advice == "" || strings.Contains(err.Error(), "; ") {
		return err.Error()
	}
	return err.Error() + "; " + advice
}

func advice(err error) string {
	if damage, ok := errors.AsType[*format.Error](err); ok {
		return damageAdvice(err.Error(), damage)
	}
	switch {
	case stackOf(err) != "":
		return "please report it, with the lines below"
	case errors.Is(err, syscall.EACCES) && os.Geteuid() != 0: // a remote store gives its own reason
		return "run as a user who has that permission"
	case errors.Is(err, fs.ErrNotExist):
		return "check the path"
	case errors.Is(err, source.ErrStale), errors.Is(err, view.ErrMismatch):
		return "run the command again"
	case errors.Is(err, table.ErrQuery), errors.Is(err, detect.ErrNoView):
		return "`hcfs inspect` shows what it holds"
	}
	return ""
}

func damageAdvice(message string, damage *format.Error) string {
	switch {
	case damage.SrcOff == format.NoOffset:
		return "" // no one file's bytes are at fault, as with parts that cannot be joined
	case errors.Is(damage, format.ErrUnsupported):
		return "read it with the tool that wrote it"
	case strings.Contains(damage.Cause, ".crc file"):
		return "if the file was edited after its .crc file was written, give --ignore-crc"
	case strings.HasPrefix(message, "standard input"):
		return "check the command that feeds it"
	case damage.SrcOff == 0:
		return "check that it is what its name says, and is complete"
	}
	return "restore it from a good copy, or wait if it is still being written"
}
