package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
)

// pipeMemory is how much a Pipe keeps behind its reader: enough for detection
// to read the head, then a header, and then start again.
const pipeMemory = 4 << 20

// A Pipe is a File of Unknown size over a stream that is read once, forwards.
type Pipe struct {
	mu   sync.Mutex
	r    io.Reader
	kept []byte
	off  int64 // of kept[0]
	err  error
}

// NewPipe returns a File that reads r.
func NewPipe(r io.Reader) *Pipe { return &Pipe{r: r} }

// PipePlace returns a store whose only file is what comes through r. Its size is Unknown.
func PipePlace(r io.Reader) *Place { return &Place{FS: pipeFS{NewPipe(r)}} }

// A pipeFS opens its pipe under any path, and has nothing beside it.
type pipeFS struct{ pipe *Pipe }

func (p pipeFS) Open(context.Context, string, Info) (File, error)    { return p.pipe, nil }
func (pipeFS) Stat(context.Context, string) (Info, error)            { return Info{}, fs.ErrNotExist }
func (pipeFS) List(context.Context, string) ([]Entry, error)         { return nil, fs.ErrNotExist }
func (pipeFS) Put(context.Context, string, io.ReaderAt, int64) error { return errors.ErrUnsupported }

func (p *Pipe) Size() int64  { return Unknown }
func (p *Pipe) Close() error { return nil }

func (p *Pipe) ReadAt(_ context.Context, dst []byte, off int64) (n int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if off < p.off {
		return 0, errors.New("cannot go back in a pipe; save it to a file first")
	}
	for {
		if at := off + int64(n) - p.off; at < int64(len(p.kept)) {
			n += copy(dst[n:], p.kept[at:])
		}
		if n == len(dst) {
			return n, nil
		} else if p.err != nil {
			return n, p.err
		}
		p.fill()
	}
}

func (p *Pipe) fill() {
	if p.kept == nil {
		p.kept = make([]byte, 0, 4*pipeMemory)
	} else if len(p.kept) == cap(p.kept) {
		drop := len(p.kept) - pipeMemory
		p.kept, p.off = append(p.kept[:0], p.kept[drop:]...), p.off+int64(drop)
	}
	n, err := p.r.Read(p.kept[len(p.kept):min(len(p.kept)+longRead, cap(p.kept))])
	p.kept, p.err = p.kept[:len(p.kept)+n], err
}

// Spool copies f to a private temporary file, for a format that needs its footer.
func Spool(ctx context.Context, f File) (File, error) {
	tmp, err := TempFile()
	if err != nil {
		return nil, err
	}
	w := NewWindow(ctx, f, 0)
	defer w.Close()
	size, err := io.Copy(tmp, w)
	if err != nil {
		tmp.Close()
		return nil, err
	}
	return spooled{tmp, size}, nil
}

type spooled struct {
	*os.File
	size int64
}

func (s spooled) Size() int64 { return s.size }

func (s spooled) ReadAt(_ context.Context, p []byte, off int64) (int, error) {
	return s.File.ReadAt(p, off)
}

// TempFile returns a file without a name: nobody else can open it, and no crash leaves it behind.
func TempFile() (*os.File, error) {
	f, err := os.CreateTemp("", TempPrefix)
	if err != nil {
		return nil, err
	}
	return f, os.Remove(f.Name())
}
