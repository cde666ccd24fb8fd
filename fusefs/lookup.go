package fusefs

import (
	"errors"
	"io/fs"

	"github.com/hanwen/go-fuse/v2/fuse"

	"hcfs/catalog"
	"hcfs/source"
)

// LOOKUP looks for a stored index if the source is this large. Below that, the
// search would cost more than reading the view once without the page cache.
const worthAnIndex = 64 << 10

func (s *fileSystem) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	at := childName{s.nodes.get(in.NodeId), name}
	r := s.request(cancel, in, at.parent)
	defer r.end()
	e, denied, fresh, err := s.find(r, at)
	if err != nil {
		return s.errno(at, err)
	}
	z, err := s.sizeAtBirth(r, at, e, denied)
	if err != nil {
		return s.errno(at, err)
	}
	n := s.remember(at, e, z)
	if z.unknown() {
		n.belongTo(in.Pid)
	}
	out.NodeId = n.id
	n.attr(&out.Attr)
	// A stat has to ask again after a placeholder.
	if !z.unknown() {
		out.SetAttrTimeout(fresh)
	}
	// The kernel shares names between users, so under AllowOther each walk has to be checked.
	if z.shared() && !s.AllowOther {
		out.SetEntryTimeout(fresh)
	}
	return fuse.OK
}

// sizeAtBirth finds out as much of e's size as it can without a scan.
func (s *fileSystem) sizeAtBirth(r *request, at childName, e *catalog.Entry, denied bool) (size, error) {
	switch {
	case !e.Info.Mode.IsRegular():
		return exactSize(e.Info.Size, nil), nil
	case denied:
		return guessedSize(e.Info.Size), nil
	case e.Plain():
		return plainSize(e, e.Info.Size), nil
	}
	if good, known, damage := s.tree.Known(e); known {
		s.sweepOn(r, at, e, false)
		z := exactSize(good, damage)
		s.sizes.put(e.Version, z)
		return z, nil
	}
	if z, known := s.sizes.get(e.Version); known {
		return z, nil
	}
	z, err := s.peek(r, at, e)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, source.ErrStale) {
		return size{}, nil // the name is there, and an open will meet the error
	}
	return z, err
}

// plainSize lets the kernel keep the name and the pages of a plain file that cannot grow.
func plainSize(e *catalog.Entry, bytes int64) size {
	if e.InArchive() {
		return exactSize(bytes, nil)
	}
	return growingSize(bytes)
}

// peek opens e if that may show it to be plain, as a log named syslog is, or to have a stored index.
func (s *fileSystem) peek(r *request, at childName, e *catalog.Entry) (size, error) {
	// Where direct I/O rules out a shared mmap, it is worth avoiding for any file.
	worthIt := e.Info.Size >= worthAnIndex || s.server.KernelSettings().Flags64()&directMmap == 0
	findIndex := worthIt && wantsSize(r.caller.Pid)
	if !findIndex && !e.MayBePlain() {
		return size{}, nil
	}
	f, err := s.tree.Open(r, r.user(), e)
	if err != nil {
		return size{}, err
	}
	defer f.Close()
	if f.Plain() {
		return plainSize(e, f.Info().Size), nil
	}
	if !findIndex || f.Entry().Version != e.Version || !f.Indexed(r) {
		return size{}, nil
	}
	s.sweepOn(r, at, e, true)
	good, damage, err := f.Size(r)
	if err != nil {
		return size{}, err
	}
	s.noteSize(f)
	return exactSize(good, damage), nil
}
