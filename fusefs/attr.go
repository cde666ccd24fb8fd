package fusefs

import (
	"context"
	"errors"
	"io/fs"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"hcfs/catalog"
	"hcfs/source"
)

const (
	pageSize  = 4096
	blockSize = 128 << 10 // the reads that cat and stdio make of it
)

func (s *fileSystem) GetAttr(cancel <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	n := s.nodes.get(in.NodeId)
	r := s.request(cancel, &in.InHeader, n)
	defer r.end()
	if !n.entry.Info.Mode.IsRegular() {
		info, err := s.tree.Refresh(r, n.entry)
		setAttr(&out.Attr, n.entry, info)
		out.SetTimeout(s.tree.Freshness)
		return s.errno(n, err)
	}
	// A stat names no handle. The kernel does when it wants the size itself, as for an lseek to the end.
	return s.fileAttr(r, n, in.Flags()&fuse.FUSE_GETATTR_FH == 0, out)
}

// fileAttr gives a regular file's attributes, once it has a size that will do for r's caller.
func (s *fileSystem) fileAttr(r *request, n *node, isStat bool, out *fuse.AttrOut) fuse.Status {
	if !n.currentSize().unknown() {
		if _, err := s.grow(r, n); err != nil {
			return s.errno(n, err)
		}
	}
	needed := n.isOpenPlain() || n.currentSize().unknown() && wantsSize(r.caller.Pid)
	if !needed && n.attr(&out.Attr) {
		n.noteTold(r.caller.Pid, false)
		if n.currentSize().shared() {
			out.SetTimeout(s.tree.Freshness)
		}
		return fuse.OK
	}
	if n.currentSize().unknown() && s.streams(r, n, isStat) {
		n.attr(&out.Attr)
		n.noteTold(r.caller.Pid, out.Size == placeholderSize)
		return fuse.OK // with no timeout, so that the kernel gives it to nobody else
	}
	n.noteTold(r.caller.Pid, false)
	err := s.measure(r, r, n)
	status := s.errno(n, err)
	if errors.Is(err, fs.ErrPermission) && n.guess() {
		status = fuse.OK // as on the source, stat needs no right to read
	}
	n.attr(&out.Attr)
	return status
}

// measure waits for n's true size until ctx ends, unless --quick-stat lets a guess do.
func (s *fileSystem) measure(ctx context.Context, r *request, n *node) error {
	f, err := s.use(r, n)
	if err != nil {
		return err
	}
	defer s.unuse(n)
	if _, known, _ := f.Known(); !known {
		mayGuess := s.QuickStat && n.currentSize().state == placeholder
		if mayGuess && !f.Indexed(r) && n.guess() {
			return nil
		}
		s.sweepOn(r, n.childName, n.entry, true)
	}
	good, damage, err := f.Size(ctx)
	if err != nil {
		return err
	}
	if n.currentSize().state == growing && f.Plain() {
		return s.announceGrowth(r, n, f)
	}
	if damage != nil {
		s.report(n.path(), damage)
	}
	if follower, ok := f.(*catalog.Follower); ok {
		return n.takeFirstSize(r, follower)
	}
	n.takeSize(f, good, damage)
	return nil
}

func (n *node) takeSize(f catalog.File, good int64, damage error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.size, n.modified = n.size.afterMeasuring(good, damage), f.Info().ModTime
}

// guess lets the source's size stand for n's, and reports whether it may.
func (n *node) guess() (ok bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.size, ok = n.size.afterGuessing(n.entry.Info.Size)
	return ok
}

// attr fills in the attributes, and reports whether they may be sent.
func (n *node) attr(attr *fuse.Attr) (ok bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	info := n.entry.Info
	info.ModTime = n.modified
	info.Size, ok = n.size.reported()
	setAttr(attr, n.entry, info)
	if n.size.unknown() {
		attr.Blocks = 0
	}
	return ok
}

func setAttr(attr *fuse.Attr, e *catalog.Entry, info source.Info) {
	*attr = fuse.Attr{
		Ino: e.Inode, Size: uint64(info.Size), Blocks: uint64(info.Size+511) / 512, Blksize: blockSize, Nlink: 1,
		Mode:  typeBits(info.Mode) | uint32(info.Mode.Perm()&^0o222),
		Owner: fuse.Owner{Uid: info.UID, Gid: info.GID},
	}
	changed := info.Changed
	if changed.IsZero() {
		changed = info.ModTime
	}
	attr.SetTimes(&info.ModTime, &info.ModTime, &changed)
}

func typeBits(mode fs.FileMode) uint32 {
	switch {
	case mode.IsDir():
		return syscall.S_IFDIR
	case mode&fs.ModeSymlink != 0:
		return syscall.S_IFLNK
	case mode&fs.ModeNamedPipe != 0:
		return syscall.S_IFIFO
	case mode&fs.ModeSocket != 0:
		return syscall.S_IFSOCK
	case mode&fs.ModeDevice != 0:
		return syscall.S_IFCHR // the mount is nodev
	}
	return syscall.S_IFREG
}

func (s *fileSystem) Readlink(_ <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	return []byte(s.nodes.get(in.NodeId).entry.Target), fuse.OK
}

func (s *fileSystem) Access(cancel <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	n := s.nodes.get(in.NodeId)
	r := s.request(cancel, &in.InHeader, n)
	defer r.end()
	mode := n.entry.Info.Mode
	switch {
	case in.Mask&fuse.W_OK != 0:
		return fuse.EROFS
	case in.Mask&fuse.X_OK != 0 && !mode.IsDir() && mode&0o111 == 0:
		return fuse.EACCES
	}
	return s.errno(n, s.tree.Access(r, r.user(), n.entry, in.Mask&fuse.R_OK != 0, in.Mask&fuse.X_OK != 0))
}
