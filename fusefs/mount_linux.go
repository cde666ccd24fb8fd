package fusefs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

const (
	readAheadKiB = "1024"
	directMmap   = fuse.CAP_DIRECT_IO_ALLOW_MMAP
)

func isOurs(fsType string) bool { return fsType == "fuse."+typeName }

func checkFUSE() error {
	if _, err := os.Stat("/dev/fuse"); err != nil {
		return errors.New("FUSE is missing: install the fuse3 package and run `modprobe fuse`, or give the container --device /dev/fuse; `hcfs text` works without it")
	}
	if os.Geteuid() != 0 && fusermount() == "" {
		return errors.New("fusermount3 is missing: install the fuse3 package; `hcfs text` works without it")
	}
	return nil
}

func fusermount() string {
	newer, _ := exec.LookPath("fusermount3")
	older, _ := exec.LookPath("fusermount")
	return cmp.Or(newer, older)
}

// mayAllowOther reports whether fusermount would take allow_other from this user.
func mayAllowOther() bool {
	conf, _ := os.ReadFile("/etc/fuse.conf")
	return os.Geteuid() == 0 || regexp.MustCompile(`(?m)^\s*user_allow_other\b`).Match(conf)
}

// setMountFlags also turns off access times, or each read would expire the attributes.
func setMountFlags(opts *fuse.MountOptions, noExec bool) {
	flags, options := uintptr(unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOATIME), []string{"ro", "noatime"}
	if noExec {
		flags, options = flags|unix.MS_NOEXEC, append(options, "noexec")
	}
	if os.Geteuid() == 0 {
		opts.DirectMountStrict, opts.DirectMountFlags = true, flags
	} else {
		opts.Options = options
	}
}

// widenReadAhead has the kernel ask for fewer, larger reads. Only root may.
func widenReadAhead(point string) {
	if mounts, _ := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != point, false }); len(mounts) > 0 {
		m := mounts[len(mounts)-1]
		_ = os.WriteFile(fmt.Sprintf("/sys/class/bdi/%d:%d/read_ahead_kb", m.Major, m.Minor), []byte(readAheadKiB), 0)
	}
}

func unmount(point string, detach bool) error {
	flags, option := 0, "-u"
	if detach {
		// Forcing fails the calls in progress, in case one of them is our own.
		flags, option = unix.MNT_DETACH|unix.MNT_FORCE, "-uz"
	}
	if os.Geteuid() == 0 {
		return unix.Unmount(point, flags)
	}
	if err := checkFUSE(); err != nil {
		return err
	}
	if said, err := exec.Command(fusermount(), option, "--", point).CombinedOutput(); err != nil {
		return fmt.Errorf("%s (%w)", strings.TrimSpace(string(said)), err)
	}
	return nil
}
