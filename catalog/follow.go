package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"hcfs/detect"
	"hcfs/format"
	"hcfs/source"
	"hcfs/view"
)

const (
	// After an append has been taken in, the next one waits this many times as long as that took.
	// So following keeps no core busy, and a reader that stops at the end does get there.
	growthRest = 4

	// The format inside a stream is known by this much of its text.
	settledText = 512
)

// A Follower is the decoded view of one source, which can take in what is
// appended to that. Each version of the source is a view of its own, whose index
// extends that of the one before. The Follower stands for the latest.
type Follower struct {
	mu     sync.Mutex
	latest *followed

	growing    sync.Mutex // held by Grow, and taken before mu
	nextGrowth time.Time
}

// followed is one version. It is closed when its last user lets go.
type followed struct {
	*decodedFile
	users atomic.Int32
}

func newFollowed(f *decodedFile) *followed {
	v := &followed{decodedFile: f}
	v.users.Store(1)
	return v
}

func (v *followed) release() {
	if v.users.Add(-1) == 0 {
		v.Close()
	}
}

// Follow returns f as a *Follower, which takes it over. It returns f itself if
// that is plain, or is a table, a query, a description, a pipe or in an archive.
func Follow(f File) File {
	decoded, ok := f.(*decodedFile)
	if !ok {
		return f
	}
	e := decoded.entry
	if _, ok := decoded.content.(*oneSource); !ok || !e.query.IsZero() || e.form == detect.Meta || e.origin.IsPipe() || e.InArchive() {
		return f
	}
	return &Follower{latest: newFollowed(decoded)}
}

// now returns the latest version, for calls that do not need it to stay open.
func (f *Follower) now() *followed {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.latest
}

// hold returns the latest version, for the caller to release.
func (f *Follower) hold() *followed {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.latest.users.Add(1)
	return f.latest
}

// Grow takes in what has been appended, and reports whether anything was. It
// does nothing until the size is known, or after damage. It fails with
// source.ErrStale if the source has shrunk, or has other bytes than it had. If it
// fails with damage, that lies in the new bytes, and f is as good as before.
func (f *Follower) Grow(ctx context.Context) (bool, error) {
	f.growing.Lock()
	defer f.growing.Unlock()
	began, old := time.Now(), f.now()
	if _, known, damage := old.Known(); !known || damage != nil || began.Before(f.nextGrowth) {
		return false, nil
	}
	next, err := old.next(ctx)
	if next == nil {
		return false, err
	}
	defer func() { f.nextGrowth = time.Now().Add(growthRest * time.Since(began)) }()
	if ok, err := next.succeeds(ctx, old.decodedFile); !ok {
		next.Close()
		return false, err
	}
	f.mu.Lock()
	f.latest = newFollowed(next)
	f.mu.Unlock()
	old.release()
	return true, nil
}

// next opens the view of f's source as it is now, or returns nil if that has not grown.
func (f *decodedFile) next(ctx context.Context) (*decodedFile, error) {
	held, err := f.content.(*oneSource).lease(ctx)
	if err != nil {
		return nil, err
	}
	defer held.Release()
	src, version, err := held.Value.Next(ctx)
	if err != nil {
		return nil, fmt.Errorf("%v: %w", f.entry, err)
	}
	if src == nil {
		return nil, nil
	}
	if !src.ReadsFromStart(ctx) {
		src.Close()
		return nil, nil
	}
	// The view is not shared: one that is remembered would open its source by name, which a rotation takes away.
	e := f.entry.of(src.Info).unique()
	return f.catalog.shareSource(ctx, e, version, src)
}

// succeeds scans f, and reports whether it may take the place of old, an earlier version.
func (f *decodedFile) succeeds(ctx context.Context, old *decodedFile) (bool, error) {
	oldSize, _, _ := old.Known()
	size, damage, err := f.Size(ctx)
	if err != nil {
		return false, err
	}
	// A live file's last good text is taken, but a file that was whole stays so.
	if damage != nil && (size < oldSize || !old.Info().Writing) {
		return false, damage
	}
	continues := size >= oldSize
	if continues && oldSize < settledText {
		was, oldErr := old.start(ctx, int(oldSize))
		now, newErr := f.start(ctx, int(oldSize))
		if err := errors.Join(oldErr, newErr); err != nil {
			return false, err
		}
		continues = bytes.Equal(was, now)
	}
	if !continues {
		return false, fmt.Errorf("%v: %w", f.entry, source.ErrStale)
	}
	return true, nil
}

// start returns the first n bytes of f.
func (f *decodedFile) start(ctx context.Context, n int) ([]byte, error) {
	r := f.view.NewReader()
	defer r.Close()
	text := make([]byte, n)
	_, err := r.ReadAt(ctx, text, 0)
	return text, err
}

func (f *Follower) Entry() *Entry               { return f.now().Entry() }
func (f *Follower) Info() source.Info           { return f.now().Info() }
func (f *Follower) Plain() bool                 { return false }
func (f *Follower) Known() (int64, bool, error) { return f.now().Known() }
func (f *Follower) Mismatched() bool            { return f.now().Mismatched() }
func (f *Follower) Close()                      { f.now().release() }

func (f *Follower) Size(ctx context.Context) (size int64, damage, err error) {
	v := f.hold()
	defer v.release()
	return v.Size(ctx)
}

func (f *Follower) Indexed(ctx context.Context) bool {
	v := f.hold()
	defer v.release()
	return v.Indexed(ctx)
}

func (f *Follower) Stream(ctx context.Context, write Sink) error {
	v := f.hold()
	defer v.release()
	return v.Stream(ctx, write)
}

func (f *Follower) Verify(ctx context.Context) (int64, error) {
	v := f.hold()
	defer v.release()
	return v.Verify(ctx)
}

func (f *Follower) Index(ctx context.Context) (int64, error) {
	v := f.hold()
	defer v.release()
	return v.Index(ctx)
}

func (f *Follower) Describe(ctx context.Context) (format.Report, error) {
	v := f.hold()
	defer v.release()
	return v.Describe(ctx)
}

func (f *Follower) NewReader() Reader {
	v := f.hold()
	return &followReader{follower: f, version: v, reader: v.NewReader()}
}

// A followReader moves on to the latest version at its next read.
type followReader struct {
	follower *Follower

	mu      sync.RWMutex // reads share it
	version *followed
	reader  Reader
}

func (r *followReader) Read(ctx context.Context, off int64, n int) (view.Text, error) {
	for {
		text, version, err := r.readOnce(ctx, off, n)
		// A short read would tell the kernel that the file has shrunk again.
		if version == r.follower.now() || err != nil && !errors.Is(err, io.EOF) || text.Len == n {
			return text, err
		}
		text.Release()
		r.moveOn()
	}
}

// readOnce reads nothing from a version that is no longer the latest.
func (r *followReader) readOnce(ctx context.Context, off int64, n int) (text view.Text, _ *followed, err error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.version == r.follower.now() {
		text, err = r.reader.Read(ctx, off, n)
	}
	return text, r.version, err
}

func (r *followReader) moveOn() {
	r.mu.Lock()
	defer r.mu.Unlock()
	old, oldReader := r.version, r.reader
	r.version = r.follower.hold()
	r.reader = r.version.NewReader()
	oldReader.Close()
	old.release()
}

func (r *followReader) Close() {
	r.reader.Close()
	r.version.release()
}
