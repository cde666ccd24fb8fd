package fusefs

import (
	"cmp"
	"errors"
	"io"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"hcfs/catalog"
	"hcfs/source"
	"hcfs/view"
)

// maxSlices is the most that a reply is sent in. writev takes 1,024, headers
// included. Past that it fails, and the reader would wait for ever.
const maxSlices = 1000

type openFile struct {
	node   *node
	file   catalog.File
	reader catalog.Reader
	size   size // as it was at the open
}

func (s *fileSystem) Open(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	n := s.nodes.get(in.NodeId)
	r := s.request(cancel, &in.InHeader, n)
	defer r.end()
	if in.Flags&syscall.O_ACCMODE != syscall.O_RDONLY {
		return fuse.EROFS
	}
	h, err := s.open(r, n)
	if err != nil {
		return s.errno(n, err)
	}
	out.Fh, out.OpenFlags = s.files.add(h), fuse.FOPEN_NOFLUSH
	if !h.size.cached() {
		out.OpenFlags |= fuse.FOPEN_DIRECT_IO
	} else if h.size.shared() {
		out.OpenFlags |= fuse.FOPEN_KEEP_CACHE
	}
	return fuse.OK
}

func (s *fileSystem) open(r *request, n *node) (*openFile, error) {
	// The node's file may be open already, for someone else.
	if who := r.user(); who != nil {
		if err := s.tree.Access(r, who, n.entry, true, false); err != nil {
			return nil, err
		}
	}
	z, first, err := n.markOpened()
	if err != nil {
		return nil, err
	}
	f, err := s.use(r, n)
	if err == nil && z.state == growing {
		err = s.openPlain(r, n, f)
		if err != nil {
			s.unuse(n)
		}
	}
	if err != nil {
		return nil, err
	}
	h := &openFile{node: n, file: f, reader: f.NewReader(), size: z}
	if first && z.shared() && z.cached() && z.bytes <= blockSize {
		s.preload(r, h)
	}
	return h, nil
}

// markOpened fails with ErrStale if the kernel has to find a new node for the name.
func (n *node) markOpened() (_ size, first bool, _ error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	z, ok := n.size.afterOpen()
	if !ok || n.retired {
		return z, false, source.ErrStale
	}
	first = !n.opened
	n.size, n.opened = z, true
	return z, first, nil
}

// preload puts a small view in the kernel's cache, which saves a round trip for each file of a sweep.
func (s *fileSystem) preload(r *request, h *openFile) {
	// One byte more shows that the view ends where its size says.
	text, err := h.reader.Read(r, 0, int(h.size.bytes)+1)
	defer text.Release()
	if errors.Is(err, io.EOF) && text.Len > 0 && int64(text.Len) == h.size.bytes {
		s.server.InodeNotifyStoreCache(h.node.id, 0, text.Bytes())
	}
}

func (s *fileSystem) Read(cancel <-chan struct{}, in *fuse.ReadIn, buf []byte) (fuse.ReadResult, fuse.Status) {
	h := s.files.get(in.Fh)
	r := s.request(cancel, &in.InHeader, h.node)
	defer r.end()
	off := int64(in.Offset)
	if h.size.unknown() {
		if err := h.node.noteRead(off, off+int64(in.Size)); err != nil {
			return nil, s.errno(h.node, err)
		}
	}
	// The kernel names a lock owner for every read but one into its page cache.
	direct := in.ReadFlags&fuse.READ_LOCKOWNER != 0
	text, err := s.read(r, h, off, int(in.Size), direct)
	atEnd := errors.Is(err, io.EOF)
	switch {
	case h.size.contradictedBy(off, text.Len, atEnd) && h.file.Entry().Version == h.node.entry.Version:
		text.Release()
		s.retire(h.node)
		return nil, s.errno(h.node, source.ErrStale)
	case atEnd && text.Len == 0 && !direct && !h.endsAt(off):
		// Only the placeholder lets the kernel ask for pages past the end. An empty
		// reply would make it take off for the size, and fill the gap with zeros.
		// It ignores a failed read-ahead, and a mapping gets the SIGBUS that is due.
		text.Release()
		return nil, fuse.EIO
	case err == nil, atEnd:
		return newReply(text, buf), fuse.OK
	case text.Len > 0 && direct && !h.size.cached():
		// The good bytes come first, and the next read meets the error.
		return newReply(text, buf), fuse.OK
	}
	text.Release()
	if h.file.Mismatched() {
		s.retire(h.node)
	}
	return nil, s.errno(h.node, err)
}

// read looks for more text when a direct read is at the end. For any other, the kernel asks for the size first.
func (s *fileSystem) read(r *request, h *openFile, off int64, n int, direct bool) (view.Text, error) {
	if !direct && h.size.unknown() {
		h.node.following.notePage()
	}
	text, err := h.reader.Read(r, off, n)
	if !direct || text.Len > 0 || !errors.Is(err, io.EOF) {
		return text, err
	}
	grew, failed := s.grow(r, h.node)
	if !grew {
		return text, cmp.Or(failed, err)
	}
	return h.reader.Read(r, off, n)
}

func (h *openFile) endsAt(off int64) bool {
	end, known, _ := h.file.Known()
	return known && end == off
}

// A reply goes to the kernel straight from the cache's pages.
type reply struct{ text view.Text }

// newReply takes text over. It copies a text of too many slices into buf.
func newReply(text view.Text, buf []byte) fuse.ReadResult {
	r := &reply{text}
	if len(text.Slices) <= maxSlices {
		return r
	}
	defer r.Done()
	joined, _ := r.Bytes(buf)
	return fuse.ReadResultData(joined)
}

func (r *reply) Size() int                       { return r.text.Len }
func (r *reply) Slices() ([][]byte, fuse.Status) { return r.text.Slices, fuse.OK }
func (r *reply) Done()                           { r.text.Release() }

func (r *reply) Bytes(buf []byte) ([]byte, fuse.Status) {
	return fuse.ReadResultVector(r.text.Slices).Bytes(buf)
}

func (s *fileSystem) Release(_ <-chan struct{}, in *fuse.ReleaseIn) {
	h := s.files.remove(in.Fh)
	h.reader.Close()
	s.unuse(h.node)
}
