package fusefs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"hcfs/detect"
	"hcfs/format"
	"hcfs/source"
	"hcfs/table"
)

// A named thing has a path in the mount, which is worked out only if it is logged.
type named interface{ path() string }

// errno is the one place where an error loses its cause. It logs those that an errno does not explain.
func (s *fileSystem) errno(at named, err error) fuse.Status {
	switch {
	case err == nil:
		return fuse.OK
	case errors.Is(err, context.Canceled):
		return fuse.EINTR
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return fuse.ENOENT
	case errors.Is(err, fs.ErrPermission) && !s.tree.Remote:
		return fuse.EACCES
	case errors.Is(err, source.ErrStale):
		return fuse.Status(syscall.ESTALE)
	case errors.Is(err, syscall.ELOOP):
		return fuse.Status(syscall.ELOOP)
	case errors.Is(err, syscall.ENAMETOOLONG):
		return fuse.Status(syscall.ENAMETOOLONG)
	}
	s.report(at.path(), err)
	switch {
	case errors.Is(err, fs.ErrPermission): // a remote store has many reasons to refuse
		return fuse.EACCES
	case errors.Is(err, table.ErrQuery):
		return fuse.EINVAL
	case errors.Is(err, detect.ErrNoView):
		return fuse.ENOENT
	}
	return fuse.EIO
}

// report puts an error in the log and in the mount's Status.
func (s *fileSystem) report(view string, err error) {
	if !s.activity.fail(view, err) {
		return
	}
	log := s.Log.With("view", view, "error", err)
	if bug, ok := errors.AsType[*format.Bug](err); ok {
		log = log.With("stack", bug.Stack)
	}
	log.Error("cannot serve")
}

// panicked is called on the stack of a request that has panicked.
func (s *fileSystem) panicked(cause any) fuse.Status {
	s.report("/", &format.Bug{Cause: fmt.Sprint(cause), Stack: string(debug.Stack())})
	return fuse.EIO
}

// libraryLog takes go-fuse's messages, which are the only sign of a reply that it could not send.
type libraryLog struct{ log *slog.Logger }

func (l libraryLog) Write(line []byte) (int, error) {
	// The kernel tries each optional call once, to learn whether we have it.
	if said := strings.TrimSpace(string(line)); !strings.HasPrefix(said, "Unimplemented opcode") {
		l.log.Warn("FUSE failed", "error", said)
	}
	return len(line), nil
}
