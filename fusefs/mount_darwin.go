package fusefs

import (
	"errors"
	"os"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const directMmap = 0 // macFUSE has no such capability

func isOurs(fsType string) bool { return strings.Contains(fsType, "fuse") }

func checkFUSE() error {
	if _, err := os.Stat("/Library/Filesystems/macfuse.fs"); err != nil {
		return errors.New("FUSE is missing: install macFUSE; `hcfs text` works without it")
	}
	return nil
}

func mayAllowOther() bool { return true }

func setMountFlags(opts *fuse.MountOptions, noExec bool) {
	opts.Options = []string{"ro"}
	if noExec {
		opts.Options = append(opts.Options, "noexec")
	}
}

func widenReadAhead(string) {}

func unmount(point string, detach bool) error {
	if detach {
		return unix.Unmount(point, unix.MNT_FORCE)
	}
	return unix.Unmount(point, 0)
}
