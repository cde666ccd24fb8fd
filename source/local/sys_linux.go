package local

import (
	"errors"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"hcfs/source"
)

// openWithoutLinks keeps a link that was put in after the path was resolved
// from leading out of the source. Kernels before 5.6 can guard only the last name.
func openWithoutLinks(path string, flags int, _ uint32) (int, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: uint64(flags), Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) { // which is how older container runtimes refuse a new call
		return unix.Open(path, flags|unix.O_NOFOLLOW, 0)
	}
	return fd, err
}

// hasNoLinks is false if that cannot be told with one call.
func hasNoLinks(path string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err == nil {
		unix.Close(fd)
	}
	return err == nil
}

func hasACL(path string) bool {
	_, err := unix.Getxattr(path, "system.posix_acl_access", nil)
	return err == nil
}

// hasWriter reports whether the kernel says that some process has the file open,
// or mapped, for writing. That is when it refuses a read lease. Only root and the
// file's owner may ask.
//
// A lease that is granted would hold up a writer's open, so it is given back at once,
// with raw calls that keep Go's scheduler from coming in between.
func hasWriter(fd int) bool {
	_, _, errno := unix.RawSyscall(unix.SYS_FCNTL, uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	if errno == 0 {
		_, _, _ = unix.RawSyscall(unix.SYS_FCNTL, uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK)
	}
	var st unix.Statfs_t
	if errno != unix.EAGAIN || unix.Fstatfs(fd, &st) != nil {
		return false
	}
	// These also refuse a lease whenever their server has not delegated the file.
	kind := uint32(st.Type)
	return kind != unix.NFS_SUPER_MAGIC && kind != unix.CIFS_SUPER_MAGIC && kind != unix.SMB2_SUPER_MAGIC
}

func canImpersonate() bool { return os.Geteuid() == 0 }

// impersonate runs do with who's filesystem credentials. These calls change one
// thread only, so the goroutine is tied to it meanwhile.
func impersonate(who source.User, do func() error) (err error) {
	runtime.LockOSThread()
	groups, err := unix.Getgroups()
	if err != nil {
		runtime.UnlockOSThread()
		return err
	}
	defer func() {
		// A thread that cannot be restored stays locked, and ends with its goroutine.
		if become(source.User{UID: 0, GID: uint32(os.Getegid()), Groups: groups}) == nil {
			runtime.UnlockOSThread()
		}
	}()
	if err := become(who); err != nil {
		return err
	}
	return do()
}

func become(who source.User) error {
	if err := errors.Join(unix.Setgroups(who.Groups), unix.Setfsgid(int(who.GID)), unix.Setfsuid(int(who.UID))); err != nil {
		return err
	}
	// setfsuid reports no failure; -1 changes nothing and returns the id in force.
	if now, _ := unix.SetfsuidRetUid(-1); now != int(who.UID) {
		return unix.EPERM
	}
	return nil
}
