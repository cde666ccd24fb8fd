package fusefs

import (
	"cmp"
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"hcfs/names"
	"hcfs/source"
)

// An openDir is one listing, so that its offsets hold while the directory changes.
type openDir struct {
	mu    sync.Mutex
	names []names.Listed
	begun bool

	incomplete error // given after the last name, so that a damaged archive never looks whole
}

func (s *fileSystem) OpenDir(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	n := s.nodes.get(in.NodeId)
	r := s.request(cancel, &in.InHeader, n)
	defer r.end()
	listing, err := s.tree.List(r, r.user(), n.entry)
	if source.UnlessIncomplete(err) != nil {
		return s.errno(n, err)
	}
	out.Fh = s.dirs.add(&openDir{names: listing, incomplete: err})
	return fuse.OK
}

func (s *fileSystem) ReadDir(cancel <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return s.readDir(cancel, in, func(entry fuse.DirEntry, _ *names.Listed) bool { return out.AddDirEntry(entry) })
}

// readDir gives entries to add until that has no more room. The two dots come with no name.
func (s *fileSystem) readDir(cancel <-chan struct{}, in *fuse.ReadIn, add func(fuse.DirEntry, *names.Listed) bool) fuse.Status {
	n, d := s.nodes.get(in.NodeId), s.dirs.get(in.Fh)
	d.mu.Lock()
	defer d.mu.Unlock()
	r := s.request(cancel, &in.InHeader, n)
	defer r.end()
	who := r.user()
	if in.Offset == 0 && d.begun { // rewinddir
		d.names, d.incomplete = s.tree.List(r, who, n.entry)
		if err := source.UnlessIncomplete(d.incomplete); err != nil {
			return s.errno(n, err)
		}
	}
	d.begun = true
	dots := []fuse.DirEntry{
		{Name: ".", Mode: syscall.S_IFDIR, Ino: n.entry.Inode},
		{Name: "..", Mode: syscall.S_IFDIR, Ino: cmp.Or(n.parent, n).entry.Inode},
	}
	if in.Offset >= uint64(len(dots)+len(d.names)) {
		return s.errno(n, d.incomplete)
	}
	for i := in.Offset; i < uint64(len(dots)+len(d.names)); i++ {
		var entry fuse.DirEntry
		var name *names.Listed
		if i < uint64(len(dots)) {
			entry = dots[i]
		} else {
			name = &d.names[i-uint64(len(dots))]
			entry = fuse.DirEntry{Name: name.Name, Mode: typeBits(name.Source.Type), Ino: s.tree.Inode(r, who, n.entry, *name)}
		}
		entry.Off = i + 1
		if !add(entry, name) {
			break
		}
	}
	return fuse.OK
}

func (s *fileSystem) ReleaseDir(in *fuse.ReleaseIn) { s.dirs.remove(in.Fh) }
