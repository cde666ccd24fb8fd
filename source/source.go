// Package source says what a store of files has to give: bytes and listings.
//
// A store is an FS. Unlike io/fs, every call takes a context, names need not be
// UTF-8, and an open File is one version of its bytes. Paths are absolute and
// slash-separated. Package sourcetest checks a store against these rules.
//
// What only some stores can do is an optional interface of the FS (Tracker,
// Linker, Fenced, Guard, Sharer) or of its Files (Prefetcher, Guesser, Growing, Watched).
package source

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strings"
	"time"
)

// ErrStale says that a file has changed since it was opened.
var ErrStale = errors.New("changed while it was being read")

// ErrHidden is the fs.ErrNotExist of a path that leads into an hcfs mount inside a source.
var ErrHidden = fmt.Errorf("%w: hcfs does not look into its own mounts", fs.ErrNotExist)

// ErrNotRegular refuses a FIFO, device or directory where a file's bytes are wanted.
var ErrNotRegular = errors.New("not a regular file")

// TempPrefix starts the name of a file that Put has not finished.
const TempPrefix = ".hcfs-tmp-"

// Unknown is the size of a File whose end is found only by reading.
const Unknown = math.MaxInt64

// A File is one version of a file's bytes. It is safe for concurrent use.
type File interface {
	// ReadAt fills p, or returns the good bytes that it has with an error:
	// io.EOF only at the true end, ErrStale rather than bytes of another version.
	ReadAt(ctx context.Context, p []byte, off int64) (int, error)

	// Size may be Unknown, except for formats that need their footer. The
	// others use it as an upper bound and find the end by io.EOF.
	Size() int64

	Close() error
}

// Info describes one version of a file or directory.
type Info struct {
	Size int64
	Mode fs.FileMode

	// Young says that the file had changed so lately that it could change again
	// and keep these times. An equal Info then does not prove equal bytes.
	Young bool

	// Writing says that a writer is known to have the file open. A local
	// file's Stat cannot tell; see Watched.
	Writing bool

	Links uint16 // the count of hard links, modulo 2^16; 0 where the store has none

	ModTime  time.Time
	Changed  time.Time // ctime, where the store has one
	UID, GID uint32

	// ID tells this file from others of its size and time, and survives a rename
	// where the store allows: an inode number, an HDFS file id, an ETag.
	ID     string
	Device uint64 // 0 unless ID is an inode number; not kept across boots
}

// SameBytes reports whether both describe one version of one file, as far as times can tell.
func (a Info) SameBytes(b Info) bool {
	return a.SameFile(b) && a.Size == b.Size && a.ModTime.Equal(b.ModTime) && a.Changed.Equal(b.Changed)
}

// AppendVersion appends bytes that differ between any two versions that an Info can tell apart.
func (a Info) AppendVersion(dst []byte) []byte {
	for _, n := range []int64{a.Size, a.ModTime.UnixNano(), a.Changed.UnixNano(), int64(a.Mode), int64(a.UID), int64(a.GID)} {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(n))
	}
	if a.Writing {
		dst = append(dst, 1)
	}
	return append(append(dst, a.ID...), 0)
}

// SameFile reports whether both describe one file.
func (a Info) SameFile(b Info) bool { return a.ID == b.ID && a.Device == b.Device }

// An Entry is a name in a directory.
type Entry struct {
	Name string
	Type fs.FileMode // the type bits alone; links are not followed
	Info *Info       // nil unless the listing brought it along

	Inode uint64 // 0 unless the store has inode numbers
}

// An FS is a store of files. A missing path is fs.ErrNotExist and a forbidden
// one fs.ErrPermission, under any wrapping.
type FS interface {
	// Stat follows links.
	Stat(ctx context.Context, path string) (Info, error)

	// List returns a directory's entries in byte order of their names.
	List(ctx context.Context, path string) ([]Entry, error)

	// Open opens the version that info describes. If that is gone, Open or the
	// first read fails with ErrStale.
	Open(ctx context.Context, path string, info Info) (File, error)

	// Put stores size bytes under path, whole or not at all, and makes missing
	// directories. Only indexes are ever written.
	Put(ctx context.Context, path string, body io.ReaderAt, size int64) error
}

// A Place is a store as a user names it.
type Place struct {
	FS      FS
	Prefix  string // goes before a path in messages, as in s3://bucket
	Remote  bool   // each call is a request, so none is made on the chance that it helps
	Appends bool   // it is Remote, and yet its files can grow

	// Freshness is how long names and attributes are believed. A change shows within twice that.
	Freshness time.Duration
}

// A Linker is a store with symbolic links.
type Linker interface {
	// Link describes the link at path.
	Link(path string) (Link, error)

	// Resolve returns path without links.
	Resolve(path string) (string, error)
}

// A Fenced store refuses the paths that lie outside a mount's source.
type Fenced interface {
	// Unfenced is for asking what the source itself lies in.
	Unfenced() FS
}

// A Link is a symbolic link as a mount shows it.
type Link struct {
	Info // of File if there is one, and else of the link itself

	// File is the regular file that it leads to, if any. Otherwise it stays a link to
	// Target, which is relative if it lies in the source, so that it stays inside the mount.
	File, Target string
}

// A Sharer is a store in which Put makes private files.
type Sharer interface {
	// Share gives a file the mode of another, and its owner too where that is allowed.
	Share(path string, like Info) error
}

// Within reports whether path is dir or lies below it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return ok && dir != "" && (rest == "" || rest[0] == '/')
}

// A Range is a run of a file's bytes.
type Range struct{ Off, Len int64 }

// A Prefetcher is a File for which each request is slow.
type Prefetcher interface {
	// Prefetch starts to fetch the ranges, merged where they lie close, and returns at once.
	Prefetch(ctx context.Context, ranges []Range)
}

// Prefetch tells f which bytes will be read next, if f gains from knowing.
func Prefetch(ctx context.Context, f File, ranges ...Range) {
	if p, ok := f.(Prefetcher); ok {
		p.Prefetch(ctx, ranges)
	}
}

// A Guesser is a File that fetches more than is read, taking its reader for a stream's.
type Guesser interface {
	// GuessLess says that the reader picks ranges from a footer, and announces them
	// with Prefetch. A selective one wants only some of the file, so nothing is fetched ahead.
	GuessLess(selective bool)
}

// ReaderAt binds f to ctx, for the standard library.
func ReaderAt(ctx context.Context, f File) io.ReaderAt { return boundFile{ctx, f} }

type boundFile struct {
	ctx  context.Context
	file File
}

func (b boundFile) ReadAt(p []byte, off int64) (int, error) { return b.file.ReadAt(b.ctx, p, off) }

// Head returns the first size bytes of f as a File, which takes f over.
func Head(f File, size int64) File { return head{f, size} }

type head struct {
	File
	size int64
}

func (h head) Size() int64 { return h.size }

func (h head) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	inside := min(int64(len(p)), max(h.size-off, 0))
	n, err := h.File.ReadAt(ctx, p[:inside], off)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// Bytes is a File in memory.
type Bytes []byte

func (b Bytes) ReadAt(_ context.Context, p []byte, off int64) (int, error) {
	if off < 0 {
		return 0, fs.ErrInvalid
	}
	n := copy(p, b[min(off, b.Size()):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (b Bytes) Size() int64  { return int64(len(b)) }
func (b Bytes) Close() error { return nil }
