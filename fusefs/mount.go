package fusefs

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"hcfs/catalog"
	"hcfs/source/local"
)

const (
	typeName = "hcfs"
	maxRead  = 1 << 20

	// Read-ahead that waits for one file's scan must not hold up the others'.
	maxBackground = 1024

	answerWait = 10 * time.Second // for a server that is stopped, or stuck in the kernel
)

// A Mount is a filesystem being served.
type Mount struct{ fs *fileSystem }

// Prepare makes a mount point ready, clearing what a killed hcfs left on it,
// and returns its path without links.
func Prepare(point string) (string, error) {
	point, mounted, err := findMount(point)
	if err != nil {
		return "", err
	}
	if mounted {
		if err := checkDead(point); err != nil {
			return "", err
		}
		if err := unmount(point, true); err != nil {
			return "", fmt.Errorf("clearing the dead mount on %s: %w", point, err)
		}
	}
	return point, os.MkdirAll(point, 0o755)
}

// checkDead fails unless the server of the mount on point has gone.
func checkDead(point string) error {
	answer := make(chan error, 1)
	go func() { answer <- unix.Statfs(point, new(unix.Statfs_t)) }()
	select {
	case err := <-answer:
		if errors.Is(err, syscall.ENOTCONN) || errors.Is(err, syscall.ECONNABORTED) {
			return nil
		}
		return fmt.Errorf("%s is already an hcfs mount; run `hcfs unmount` on it first", point)
	case <-time.After(answerWait):
		return fmt.Errorf("%s is already an hcfs mount, which does not answer; `umount -f` ends it", point)
	}
}

// findMount resolves links without looking into the mount, which may be dead.
func findMount(point string) (resolved string, mounted bool, err error) {
	if point, err = filepath.Abs(point); err != nil {
		return "", false, err
	}
	resolved = local.WithoutLinks(point)
	mounts, err := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != resolved, false })
	return resolved, len(mounts) > 0 && isOurs(mounts[len(mounts)-1].FSType), err
}

// Serve mounts tree on a prepared point, and returns once the mount answers.
func Serve(tree *catalog.Tree, point string, opts Options) (*Mount, error) {
	if err := checkFUSE(); err != nil {
		return nil, err
	}
	s := &fileSystem{RawFileSystem: fuse.NewDefaultRawFileSystem(), Options: opts, tree: tree, point: point, started: time.Now()}
	s.nodes.init(tree.Root)
	tree.Retract = s.retract
	mountOpts := &fuse.MountOptions{
		Name: typeName, FsName: opts.Source, AllowOther: opts.AllowOther,
		MaxWrite: maxRead, MaxBackground: maxBackground,
		Logger: log.New(libraryLog{opts.Log}, "", 0),
		// A plain ls would look up every entry.
		DisableReadDirPlus: !s.walksArchives(),
		// Replies come from memory, and would overflow the splice pipe.
		DisableSplice: true,
		// Every read would ask for the size first, and so wait for the scan.
		DisabledCapabilities: fuse.CAP_AUTO_INVAL_DATA,
		// A handle with direct I/O needs both. Without the first, which Linux has from
		// 6.6, it refuses a shared mmap. Without the second, io_uring follows a short
		// read with another at the same offset, and hands on the repeated bytes.
		ExtraCapabilities: directMmap | fuse.CAP_ASYNC_DIO,
		PanicHandler:      s.panicked,
	}
	setMountFlags(mountOpts, opts.NoExec)
	server, err := fuse.NewServer(s, point, mountOpts)
	if err != nil {
		return nil, mountError(point, opts, err)
	}
	widenReadAhead(point)
	go server.Serve()
	if err := server.WaitMount(); err != nil {
		return nil, errors.Join(err, unmount(point, true))
	}
	return &Mount{s}, nil
}

// mountError names the usual cause, since all that we have from fusermount is its exit status.
func mountError(point string, opts Options, err error) error {
	if opts.AllowOther && !mayAllowOther() {
		return fmt.Errorf("mounting on %s: only root may use --allow-other; to let others, add the line user_allow_other to /etc/fuse.conf", point)
	}
	return fmt.Errorf("mounting on %s: %s", point, strings.TrimSpace(err.Error()))
}

// Wait serves until the filesystem is unmounted, or unmounts it when ctx ends.
func (m *Mount) Wait(ctx context.Context) error {
	gone := make(chan struct{})
	go func() {
		m.fs.server.Wait()
		close(gone)
	}()
	select {
	case <-gone:
		return nil
	case <-ctx.Done():
		// Detaching works even while files are open. They fail once we have gone.
		return unmount(m.fs.point, true)
	}
}

// Unmount ends the hcfs mount on point, and no other kind.
func Unmount(point string) error {
	point, err := ourMount(point)
	if err != nil {
		return err
	}
	if err := unmount(point, false); err != nil {
		return fmt.Errorf("unmounting %s: %w; if it is busy, `fuser -m` shows who has it open", point, err)
	}
	return nil
}

func ourMount(point string) (string, error) {
	point, mounted, err := findMount(point)
	if err == nil && !mounted {
		err = fmt.Errorf("%s is not an hcfs mount; `mount -t fuse.hcfs` lists them", point)
	}
	return point, err
}
