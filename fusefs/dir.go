package fusefs

import (
	"cmp"
	"hash/fnv"
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"hcfs/catalog"
)

// An openDir is one listing, so that its offsets hold while the directory changes.
type openDir struct {
	mu    sync.Mutex
	names []catalog.Name
	begun bool
}

func (s *fileSystem) OpenDir(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	n := s.nodes.get(in.NodeId)
	r := s.request(cancel, &in.InHeader, n)
	defer r.end()
	names, err := s.tree.List(r, r.user(), n.entry)
	if err != nil {
		return s.errno(n, err)
	}
	out.Fh = s.dirs.add(&openDir{names: names})
	return fuse.OK
}

func (s *fileSystem) ReadDir(cancel <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	n, d := s.nodes.get(in.NodeId), s.dirs.get(in.Fh)
	d.mu.Lock()
	defer d.mu.Unlock()
	if in.Offset == 0 && d.begun { // rewinddir
		r := s.request(cancel, &in.InHeader, n)
		defer r.end()
		var err error
		if d.names, err = s.tree.List(r, r.user(), n.entry); err != nil {
			return s.errno(n, err)
		}
	}
	d.begun = true
	dots := []fuse.DirEntry{
		{Name: ".", Mode: syscall.S_IFDIR, Ino: n.entry.Inode},
		{Name: "..", Mode: syscall.S_IFDIR, Ino: cmp.Or(n.parent, n).entry.Inode},
	}
	for i := in.Offset; i < uint64(len(dots)+len(d.names)); i++ {
		var entry fuse.DirEntry
		if i < uint64(len(dots)) {
			entry = dots[i]
		} else {
			entry = dirEntry(d.names[i-uint64(len(dots))])
		}
		entry.Off = i + 1
		if !out.AddDirEntry(entry) {
			break
		}
	}
	return fuse.OK
}

func dirEntry(name catalog.Name) fuse.DirEntry {
	// The true inode number would take a stat of each entry.
	inode := fnv.New64a()
	inode.Write([]byte(name.Name))
	return fuse.DirEntry{Name: name.Name, Mode: typeBits(name.Type), Ino: inode.Sum64()>>1 | 1}
}

func (s *fileSystem) ReleaseDir(in *fuse.ReleaseIn) { s.dirs.remove(in.Fh) }
