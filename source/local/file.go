package local

import (
	"context"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"hcfs/cache"
	"hcfs/source"
)

// A file is an open version.
type file struct {
	*version
	use sync.RWMutex // keeps Close from handing fd's number to another file in mid-read; taken before version.mu
	fd  int
}

func (f *file) Size() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.info.Size
}

func (f *file) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if off < 0 {
		return 0, fs.ErrInvalid
	}
	f.use.RLock()
	defer f.use.RUnlock()
	n := int(min(int64(len(p)), max(f.Size()-off, 0)))
	if n > 0 {
		done, err := f.readQuiet(p[:n], off)
		if err == nil && !done {
			err = f.readChanging(ctx, p[:n], off)
		}
		if err != nil {
			return 0, err
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// readQuiet is the usual read. It is not done if the file's times leave any doubt.
func (f *file) readQuiet(p []byte, off int64) (done bool, err error) {
	blocks := spanOf(off, off+int64(len(p)))
	f.mu.Lock()
	before, size := f.verified, f.info.Size
	quiet, known := f.isQuiet(f.seen), f.read.blocks.covers(blocks)
	f.mu.Unlock()
	if !quiet {
		return false, nil
	}
	var sums []uint32
	if known {
		err = readFull(f.fd, off, p)
	} else {
		sums, err = readSummed(f.fd, p, off, size)
	}
	if err != nil {
		return false, err
	}
	now, err := statOpen(f.fd)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil || !now.SameBytes(before) || !f.isQuiet(now) || size != f.info.Size {
		return false, err
	}
	f.read.add(blocks.first, sums)
	return true, nil
}

// readChanging checks each block against a sum that is known to be this version's.
func (f *file) readChanging(ctx context.Context, p []byte, off int64) error {
	blocks := spanOf(off, off+int64(len(p)))
	f.mu.Lock()
	defer f.mu.Unlock()
	_, err := f.look(f.fd)
	if err == nil && !f.sums.blocks.covers(blocks) {
		err = f.verify(ctx, f.fd, f.around(blocks))
	}
	if err != nil {
		return err
	}
	sums, err := readSummed(f.fd, p, off, f.info.Size)
	if err == nil && !f.sums.put(blocks.first, sums) {
		f.stale, err = true, source.ErrStale
	}
	return err
}

func (f *file) Grow(ctx context.Context) (source.Info, error) {
	f.use.RLock()
	defer f.use.RUnlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.grow(ctx, f.fd)
	return f.info, err
}

func (f *file) Close() error {
	f.use.Lock()
	defer f.use.Unlock()
	fd := f.fd
	if fd < 0 {
		return fs.ErrClosed
	}
	f.fd = -1
	f.mu.Lock()
	defer f.mu.Unlock()
	f.files--
	if f.files == 0 {
		f.sums = sumTable{}
	}
	return unix.Close(fd)
}

// eachSum reads blocks of a file of this size, and gives use their sums, some consecutive ones at a time.
func eachSum(ctx context.Context, fd int, set blockSet, size int64, use func(first int64, sums []uint32) error) error {
	const perRead = 64
	buf := cache.NewBuffer(perRead * blockSize)
	defer buf.Release()
	for _, blocks := range set {
		for first := blocks.first; first < blocks.end; first += perRead {
			off, end := first*blockSize, min((first+perRead)*blockSize, blocks.end*blockSize, size)
			sums, err := readSummed(fd, buf.B[:end-off], off, size)
			if err == nil {
				err = use(first, sums)
			}
			if err == nil && first > blocks.first {
				err = ctx.Err()
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// readSummed fills p, and returns the sum of each block that it touches in a file of this size.
func readSummed(fd int, p []byte, off, size int64) ([]uint32, error) {
	end := off + int64(len(p))
	blocks := spanOf(off, end)
	edges := cache.NewBuffer(2 * blockSize)
	defer edges.Release()
	start := blocks.first * blockSize
	before := edges.B[:off-start]
	after := edges.B[blockSize : blockSize+min(blocks.end*blockSize, size)-end]
	if err := readFull(fd, start, before, p, after); err != nil {
		return nil, err
	}
	sums, at := make([]uint32, blocks.end-blocks.first), 0
	for _, piece := range [][]byte{before, p, after} {
		for len(piece) > 0 {
			n := min(len(piece), blockSize-at%blockSize)
			sums[at/blockSize] = crc32.Update(sums[at/blockSize], castagnoli(), piece[:n])
			piece, at = piece[n:], at+n
		}
	}
	return sums, nil
}

// readFull fills pieces from off on. A file that ends first has been cut.
func readFull(fd int, off int64, pieces ...[]byte) error {
	for {
		pieces = slices.DeleteFunc(pieces, func(piece []byte) bool { return len(piece) == 0 })
		if len(pieces) == 0 {
			return nil
		}
		var n int
		err := uninterrupted(func() (err error) {
			n, err = unix.Preadv(fd, pieces, off)
			return err
		})
		if err != nil {
			return err
		}
		if n == 0 {
			return source.ErrStale
		}
		off += int64(n)
		for i := range pieces {
			filled := min(n, len(pieces[i]))
			pieces[i], n = pieces[i][filled:], n-filled
		}
	}
}
