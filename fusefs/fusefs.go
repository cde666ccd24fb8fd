// Package fusefs translates FUSE calls into catalog calls.
//
// # Nodes
//
// A node is one version of one name, as the kernel knows it. The kernel keeps a
// size and cached pages for each node. A new version of a source is a new node.
//
// # Sizes
//
// The hard part is size. A view's size is unknown until it has been scanned, but
// LOOKUP, which comes before every open, has to give one and must not wait for a
// scan. It then gives a placeholder that is larger than any file. The kernel
// pads cached pages with zeros up to the size that it believes, and it ignores a
// reply about the size if another has overtaken it. So once a node has had the
// placeholder, we can never be sure that its page cache is safe to read from.
//
// What LOOKUP knows therefore fixes how a node is served, for all its life:
//
//	born as       when                       given to      read(2) uses
//	exact         the view's size is known   every lookup  the page cache
//	growing       the file is plain          one lookup    the page cache
//	placeholder   it would take a scan       one lookup    direct I/O
//	guessed       the caller may not read    one lookup    (cannot be opened)
//
// A node that is given to one lookup only is private: no other open sees its size
// or its pages. That is also what makes each open of a plain file fresh. Only a
// placeholder changes its state:
//
//	placeholder --open--> awaited --stat--> measured
//	placeholder --stat--------------------> measured
//	placeholder --stat, with a guess------> guessed
//
// A stat waits for the scan, unless it asks for no size (a coloured ls) or takes
// the source's size as a guess (--quick-stat). An awaited node allows neither, so
// every size that the kernel hears after an open is the true one. Reads never wait
// for a size. Once the size is known, the next lookup makes an exact node.
//
// # The kernel's other traps
//
//   - mmap, and sendfile on some kernels, use the page cache even under direct I/O.
//   - A short read into the page cache sets the size, so it has to end at the true end.
//   - The end of an asynchronous direct read (io_uring, AIO) overtakes replies too. An
//     lseek to the end or a sendfile that races one on an awaited node may keep the placeholder.
//   - Any signal interrupts a request, yet only a fatal one may fail it.
//   - Cached pages of a view that turns out to be damaged have to be taken back.
//   - After ESTALE from an open, the kernel looks the name up and tries once more.
package fusefs

import (
	"log/slog"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"hcfs/catalog"
	"hcfs/names"
)

// Options are the choices of one mount.
type Options struct {
	Source     string // as df and mount show it
	AllowOther bool
	QuickStat  bool
	NoExec     bool
	Cores      int
	LogPath    string // for Status
	Log        *slog.Logger
}

// fileSystem serves the calls that it defines; the embedded default refuses the rest.
type fileSystem struct {
	fuse.RawFileSystem
	Options
	tree    *catalog.Tree
	point   string
	server  *fuse.Server
	started time.Time

	nodes    nodeTable
	sizes    sizeMemo
	files    handleTable[*openFile]
	dirs     handleTable[*openDir]
	activity activity
	sweep    sweep
}

func (s *fileSystem) Init(server *fuse.Server) { s.server = server }

func (s *fileSystem) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	// Plain df hides a filesystem of no blocks, and monitors complain of a full one.
	*out = fuse.StatfsOut{Blocks: 1, Bfree: 1, Bavail: 1, Bsize: pageSize, Frsize: pageSize, NameLen: names.MaxLength}
	return fuse.OK
}
