package fusefs

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"hcfs/catalog"
)

const (
	// glance is what less reads to see whether a file is text, before it asks for the size.
	glance = 256

	// A streamer waits this long for the size of a small source. Nearly all are scanned
	// by then, and a sweep over many is faster with sizes and the page cache.
	briefWait = 20 * time.Millisecond

	// No view is this long, so an offset past it has been worked out from the placeholder.
	beyondAnyView = placeholderSize >> 10
)

var errUsedPlaceholder = errors.New("a program on the --streamers list went by a size that was not known yet; in less, press G first")

// A streaming is a private node's dealings with the thread that looked it up, which
// alone may be given the placeholder by a stat. node.mu guards it.
type streaming struct {
	pid   uint32
	stats int  // those that it has made
	over  bool // reading has begun, or someone has asked for the true size
	told  bool // the placeholder is the last size that it was given
}

func (n *node) belongTo(pid uint32) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.streaming.pid = pid
}

// streams reports whether r's caller is to go on at once, with whatever size n has by then.
func (s *fileSystem) streams(r *request, n *node, isStat bool) bool {
	allowed := 0
	if isStat {
		allowed = s.Streamers.statsFor(r.caller.Pid)
	}
	if allowed > 0 && n.entry.Info.Size < smallSource {
		ctx, cancel := context.WithTimeout(r, briefWait)
		defer cancel()
		switch err := s.measure(ctx, r, n); {
		case err == nil:
			return true
		case !errors.Is(err, context.DeadlineExceeded):
			allowed = 0 // the wait for the true size will say why
		}
	}
	return n.takeStat(r.caller.Pid, allowed)
}

// takeStat counts a stat by pid, and reports whether it is one of those allowed the placeholder.
func (n *node) takeStat(pid uint32, allowed int) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	st := &n.streaming
	st.stats++
	if pid != st.pid || st.stats > allowed || !n.size.unknown() || isSized(n.file) {
		st.over = true
	}
	return !st.over
}

// noteTold records whether the size that pid is about to get is the placeholder.
func (n *node) noteTold(pid uint32, isPlaceholder bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if pid == n.streaming.pid {
		n.streaming.told = isPlaceholder
	}
}

// isSized reports whether f, if it is open, can give its size at once.
func isSized(f catalog.File) bool {
	if f == nil {
		return false
	}
	_, known, _ := f.Known()
	return known || f.Plain()
}

// noteRead is called before each read of a node that was opened without its size.
func (n *node) noteRead(off, end int64) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if end > glance {
		n.streaming.over = true
	}
	if n.streaming.told && off >= beyondAnyView {
		return errUsedPlaceholder // an empty reply would pass for the view's end
	}
	return nil
}

func (n *node) toldPlaceholder(pid uint32) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.streaming.told && n.streaming.pid == pid
}

// Lseek finds data or a hole. A view's only hole is its end, which has to be where the
// caller was told: GNU grep takes a file with a hole before its size to be binary.
func (s *fileSystem) Lseek(cancel <-chan struct{}, in *fuse.LseekIn, out *fuse.LseekOut) fuse.Status {
	n := s.nodes.get(in.NodeId)
	end := uint64(placeholderSize)
	if !n.toldPlaceholder(in.Pid) {
		var reply fuse.AttrOut
		r := s.request(cancel, &in.InHeader, n)
		defer r.end()
		if status := s.fileAttr(r, n, false, &reply); !status.Ok() {
			return status
		}
		end = reply.Size
	}
	switch {
	case in.Offset >= end:
		return fuse.Status(syscall.ENXIO)
	case in.Whence == unix.SEEK_HOLE:
		out.Offset = end
	default:
		out.Offset = in.Offset
	}
	return fuse.OK
}
