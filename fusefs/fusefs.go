// Package fusefs translates FUSE calls into catalog calls.
//
// # Nodes
//
// A node is one version of one name, as the kernel knows it. The kernel keeps a
// size and cached pages for each node. A lookup of a new version gets a new node.
//
// # Sizes
//
// The hard part is size. A view's size is unknown until it has been scanned, but
// LOOKUP, which comes before every open, has to give one and must not wait for
// decoding. It then gives a placeholder that is larger than any file. The kernel
// pads cached pages with zeros up to the size that it believes, and it ignores a
// reply about the size if another request changed the node while that reply was
// on its way. So once a node has had the placeholder, we can never be sure that its
// page cache is safe to read from.
//
// What LOOKUP knows therefore fixes how a node is read, for all its life:
//
//	born as       when the size                               given to      read(2) uses
//	exact         is in memory, or in a stored index          every lookup  the page cache
//	growing       is that of a plain file, which may grow     one lookup    the page cache
//	placeholder   would take decoding                         one lookup    direct I/O
//	guessed       is secret, since the caller may not read    one lookup    nothing
//
// A node that is given to one lookup only is private: no other open sees its size
// or its pages. That is also what makes each open of a plain file fresh. Only a
// placeholder changes its state:
//
//	placeholder --open--> awaited --stat--> measured
//	placeholder --stat--------------------> measured
//	placeholder --stat, with a guess------> guessed
//
// A stat of a placeholder waits for the scan, unless it asks for no size (a coloured
// ls), takes a guess (--quick-stat) or is a streamer's. The other states mean:
//
//   - awaited: it has been opened, so now every stat but a streamer's waits for the true size.
//   - measured: we have sent the true size. Reads stay direct, and the next lookup makes an exact node.
//   - guessed: we have sent the source's size in place of the view's. An open gets
//     ESTALE, upon which the kernel looks the name up and tries once more, with a new node.
//
// Reads never wait for a size.
//
// # Growth
//
// The decoded view of one source grows while it is open (follow.go), when a stat or a
// direct read at its end finds that the source has. A measured node stays so. An exact
// one becomes growing, and is given to no more lookups.
//
// # Streamers
//
// A streamer is a program such as cat, which calls fstat but reads to the end whatever
// that says. Its first stats get the placeholder, so its reads drive the one scan
// (streamers.go says who is one, and stream.go what it gets). Nobody else can see that reply:
//
//   - The node is private, and the reply has no timeout, so every other stat comes to us.
//   - Only the thread that looked the node up gets it. A descriptor can be shared, and a
//     reply to one of its holders would make the kernel drop the size that another waits for.
//   - It is never given once reading has begun, or anyone has asked for the true size.
//
// # The kernel's other traps
//
//   - mmap, and sendfile on some kernels, use the page cache even under direct I/O. So we
//     fail a read of pages that lie wholly past the end, which the kernel would fill with zeros.
//   - A short read into the page cache sets the size, so we make one only at the true end.
//   - The end of an asynchronous direct read (io_uring, AIO) changes the node too. If that makes the
//     kernel drop the true size, an lseek to the end that races it sees the placeholder.
//   - Any signal interrupts a request, so we look in /proc, and fail it only for a fatal one.
//   - Cached pages outlive our opinion of them, so we take back those of a view that turns out damaged.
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
	Streamers  Streamers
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
	lastWalk lastWalk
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
