package fusefs

import (
	"github.com/hanwen/go-fuse/v2/fuse"

	"hcfs/detect"
	"hcfs/names"
)

// lookedUpAhead is how many names of a directory come with their lookups. Any more would expire before a walk got to them.
const lookedUpAhead = 512

// walksArchives reports whether a mount is made for walking archives. Their members' attributes
// are in memory, so a listing can bring them along and save a walk one round trip for each.
// Under AllowOther the kernel would have to ask again anyway.
func (s *fileSystem) walksArchives() bool {
	return (s.tree.Archives || s.tree.Root.InArchive()) && !s.AllowOther
}

// ReadDirPlus is used only if walksArchives. The kernel looks up for itself each name that comes with no node.
func (s *fileSystem) ReadDirPlus(cancel <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	inArchive := s.nodes.get(in.NodeId).entry.InArchive()
	return s.readDir(cancel, in, func(entry fuse.DirEntry, name *names.Listed) bool {
		found := out.AddDirLookupEntry(entry)
		if found != nil && name != nil && inArchive && entry.Off <= lookedUpAhead && opensNothing(name) {
			s.Lookup(cancel, &in.InHeader, name.Name, found) // if it fails, it gives no node
		}
		return found != nil
	})
}

// opensNothing reports whether a name can be looked up without a look at its bytes.
func opensNothing(name *names.Listed) bool {
	kind := name.Source.Type
	return kind.IsDir() || kind.IsRegular() && name.Whole == detect.Default && names.Policy(name.Source.Name) == detect.Never
}
