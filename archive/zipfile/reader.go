package zipfile

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"hcfs/archive/members"
	"hcfs/cache"
	"hcfs/codec/bzip2"
	"hcfs/codec/deflate"
	"hcfs/codec/xz"
	"hcfs/codec/zstd"
	"hcfs/format"
	"hcfs/index"
	"hcfs/share"
	"hcfs/source"
	"hcfs/view"
)

// A member up to this size is decoded and checked whole. A larger one gets seek points.
const smallMember = 1 << 20

// A method makes a decoder of a member's stored bytes.
type method func(context.Context, source.File, entry, *cache.Cache) (format.Decoder[[]byte], error)

const methodStored = 0

var methods = map[uint16]method{
	methodStored: func(_ context.Context, f source.File, _ entry, _ *cache.Cache) (format.Decoder[[]byte], error) {
		return view.Verbatim{File: f}, nil
	},
	8: openDeflated,
	12: func(ctx context.Context, f source.File, _ entry, _ *cache.Cache) (format.Decoder[[]byte], error) {
		return bzip2.Open(ctx, f)
	},
	93: func(ctx context.Context, f source.File, _ entry, c *cache.Cache) (format.Decoder[[]byte], error) {
		return zstd.Open(ctx, f, c)
	},
	95: func(ctx context.Context, f source.File, _ entry, c *cache.Cache) (format.Decoder[[]byte], error) {
		return xz.Open(ctx, f, c)
	},
}

// openDeflated dresses a member as a gzip file, whose trailer has the same checksum and size.
func openDeflated(ctx context.Context, f source.File, e entry, _ *cache.Cache) (format.Decoder[[]byte], error) {
	header := source.Bytes("\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff")
	trailer := source.Bytes(le.AppendUint32(le.AppendUint32(nil, e.crc), uint32(e.Size)))
	end := header.Size() + f.Size()
	return deflate.OpenGzip(ctx, members.Assemble(end+trailer.Size(),
		members.Extent{Len: header.Size(), File: header},
		members.Extent{Off: header.Size(), Len: f.Size(), File: f},
		members.Extent{Off: end, Len: trailer.Size(), File: trailer}))
}

// An entry is a member with its Detail taken apart.
type entry struct {
	members.Member
	method uint16
	stored int64
	crc    uint32
}

// A Reader opens the members of one archive.
type Reader struct {
	File   source.File
	Key    index.Key // the archive's, from which those of its members' seek points come
	Engine *view.Engine
	Cache  *cache.Cache
	Owner  cache.Owner

	mu    sync.Mutex
	large map[int64]*largeMember // by offset
}

// A largeMember is what outlasts one opening of it.
type largeMember struct {
	view *view.View // nil if it is stored
	sum  runningSum
}

// Open returns the bytes of a member. It decodes nothing yet.
func (r *Reader) Open(ctx context.Context, m members.Member) (source.File, error) {
	d := members.Decoder{Rest: m.Detail}
	e := entry{m, uint16(d.Number()), d.Number(), uint32(d.Number())}
	if d.Malformed || methods[e.method] == nil || e.stored < 0 {
		return nil, index.ErrLost
	}
	if m.Size <= smallMember {
		return &smallFile{reader: r, entry: e}, nil
	}
	large := r.largeMember(e)
	if large.view != nil {
		return &checkedFile{members.OfView(large.view, m.Size), e, &large.sum}, nil
	}
	data, err := r.data(ctx, e)
	if err == nil && e.stored != m.Size {
		err = e.wrongSize()
	}
	if format.IsDamage(err) {
		return members.Refused(m.Size, err), nil
	}
	return &checkedFile{data, e, &large.sum}, err
}

func (r *Reader) largeMember(e entry) *largeMember {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.large == nil {
		r.large = map[int64]*largeMember{}
	}
	if known := r.large[e.Offset]; known != nil {
		return known
	}
	large := new(largeMember)
	r.large[e.Offset] = large
	if e.method != methodStored {
		large.view = r.Engine.New(view.OnePart(e.Name, e.stored, func(ctx context.Context) (view.Source, error) {
			dec, err := r.decoder(ctx, e)
			src := view.SourceOf(dec)
			src.KeyFunc = func() (index.Key, error) { return r.Key.With(fmt.Sprint("zip member ", e.Offset)), nil }
			return src, err
		}), nil)
	}
	return large
}

// data returns a member's stored bytes, which follow its local header.
func (r *Reader) data(ctx context.Context, e entry) (source.File, error) {
	const usualHeader = 512
	source.Prefetch(ctx, r.File, source.Range{Off: e.Offset, Len: min(usualHeader+min(e.stored, smallMember), r.File.Size()-e.Offset)})
	header := make([]byte, localSize)
	if _, err := members.Section(r.File, e.Offset, localSize).ReadAt(ctx, header, 0); err != nil {
		return nil, err
	}
	if !starts(header, localMagic) {
		return nil, format.Corruptf(e.Offset, "no zip member starts where the directory says")
	}
	start := e.Offset + localSize + int64(le.Uint16(header[26:])) + int64(le.Uint16(header[28:]))
	return members.Section(r.File, start, e.stored), nil
}

func (r *Reader) decoder(ctx context.Context, e entry) (format.Decoder[[]byte], error) {
	data, err := r.data(ctx, e)
	if err != nil {
		return nil, err
	}
	return methods[e.method](ctx, readAhead{data}, e, r.Cache)
}

func (e entry) wrongSize() error {
	return format.Corruptf(e.Offset, "the zip member does not have the %d bytes that are stated for it", e.Size)
}

func (e entry) wrongSum() error {
	err := format.Corruptf(e.Offset, "the zip member fails its CRC-32 checksum")
	err.Taints = e.Size
	return format.TaintAll(err)
}

// A smallFile is decoded at its first read.
type smallFile struct {
	reader *Reader
	entry  entry
	text   share.Once[*cache.Buffer]
}

func (f *smallFile) Size() int64 { return f.entry.Size }

func (f *smallFile) Close() error {
	if text, made := f.text.Peek(); made {
		text.Release()
	}
	return nil
}

func (f *smallFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	text, err := f.text.Get(ctx, func() (*cache.Buffer, error) {
		key := cache.Key{Owner: f.reader.Owner, A: f.entry.Offset, B: f.entry.Size<<32 | int64(f.entry.crc)}
		return f.reader.Cache.Chunk(ctx, key, func() (*cache.Buffer, error) { return f.reader.decodeWhole(ctx, f.entry) })
	})
	if err != nil {
		return 0, err
	}
	return source.Bytes(text.B).ReadAt(ctx, p, off)
}

func (r *Reader) decodeWhole(ctx context.Context, e entry) (_ *cache.Buffer, err error) {
	defer format.Contain(&err)
	text := cache.NewBuffer(int(e.Size))
	if e.Size == 0 && e.stored == 0 {
		return text, nil // some writers call this deflated
	}
	dec, err := r.decoder(ctx, e)
	if err != nil {
		return nil, err
	}
	err = format.Each(ctx, dec, func(piece []byte) error {
		text.B = append(text.B, piece...)
		if int64(len(text.B)) > e.Size {
			return io.EOF
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, format.At(e.Offset, err)
	case int64(len(text.B)) != e.Size:
		return nil, e.wrongSize()
	case crc32.ChecksumIEEE(text.B) != e.crc:
		return nil, e.wrongSum()
	}
	return text, nil
}
