package members

import (
	"context"
	"io"
	"io/fs"
	"sort"

	"hcfs/format"
	"hcfs/source"
)

// An Extent is a run of a member's bytes that lies in one piece in some file.
type Extent struct {
	Off, Len int64 // in the member
	File     source.File
	FileOff  int64
}

// Assemble returns a File of size bytes. The extents are in order, and zeros lie
// between them. Closing it leaves their files open.
func Assemble(size int64, extents ...Extent) source.File { return assembled{size, extents} }

// Section returns size bytes of f, from off on.
func Section(f source.File, off, size int64) source.File {
	return Assemble(size, Extent{Len: size, File: f, FileOff: off})
}

type assembled struct {
	size    int64
	extents []Extent
}

func (a assembled) Size() int64  { return a.size }
func (a assembled) Close() error { return nil }

func (a assembled) ReadAt(ctx context.Context, p []byte, off int64) (n int, err error) {
	if off < 0 {
		return 0, fs.ErrInvalid
	}
	want := int(min(int64(len(p)), max(a.size-off, 0)))
	for n < want {
		got, err := a.readSome(ctx, p[n:want], off+int64(n))
		n += got
		if err != nil {
			return n, err
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// readSome reads from one extent, or from one hole.
func (a assembled) readSome(ctx context.Context, p []byte, off int64) (int, error) {
	i := sort.Search(len(a.extents), func(i int) bool { return a.extents[i].Off+a.extents[i].Len > off })
	if i == len(a.extents) {
		clear(p)
		return len(p), nil
	}
	e := a.extents[i]
	if off < e.Off {
		p = p[:min(int64(len(p)), e.Off-off)]
		clear(p)
		return len(p), nil
	}
	p = p[:min(int64(len(p)), e.Off+e.Len-off)]
	at := e.FileOff + off - e.Off
	n, err := e.File.ReadAt(ctx, p, at)
	if format.IsEnd(err) {
		err = format.Corruptf(at+int64(n), "the archive ends inside this member")
	}
	return n, err
}

// Prefetch passes a reader's plans on to the files behind it.
func (a assembled) Prefetch(ctx context.Context, ranges []source.Range) {
	if len(a.extents) != 1 {
		return
	}
	e := a.extents[0]
	var moved []source.Range
	for _, r := range ranges {
		from, to := max(r.Off, e.Off), min(r.Off+r.Len, e.Off+e.Len)
		if from < to {
			moved = append(moved, source.Range{Off: e.FileOff + from - e.Off, Len: to - from})
		}
	}
	source.Prefetch(ctx, e.File, moved...)
}

// Refused returns a File of which every read fails with why.
func Refused(size int64, why error) source.File { return refused{size, why} }

type refused struct {
	size int64
	why  error
}

func (r refused) Size() int64                                        { return r.size }
func (r refused) Close() error                                       { return nil }
func (r refused) ReadAt(context.Context, []byte, int64) (int, error) { return 0, r.why }
