package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"time"

	"hcfs/format"
	"hcfs/source"
)

// ErrNoFollow refuses a view to whose end an append would not simply add.
var ErrNoFollow = errors.New("only one file can be followed, and with no query")

// A Tail prints a file, then what is appended to it, then the file that takes its name, and so on.
type Tail struct {
	Offset int64 // in the text of the current file
	Poll   time.Duration
	Write  Sink
	Notice func(error) // is told what does not end the following

	catalog *Catalog
	entry   *Entry // has the name that is followed
	file    File
	cut     error // of a later version of file, which a writer that is not known may still mend
}

// Follow runs t from f, which it takes over, until ctx ends or something fails.
func (c *Catalog) Follow(ctx context.Context, f File, t *Tail) error {
	t.catalog, t.entry, t.file = c, f.Entry(), Follow(f)
	defer func() { t.file.Close() }()
	if _, grows := t.file.(*Follower); !grows && !f.Plain() || t.entry.origin.IsPipe() {
		return fmt.Errorf("%v: %w", t.entry, ErrNoFollow)
	}
	for rest := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rest):
		}
		cost, err := t.step(ctx)
		if err != nil {
			return err
		}
		// Resting longer than a file does after it has grown makes sure that the next look misses nothing.
		rest = max(t.Poll, (growthRest+1)*cost)
	}
}

// step prints what is new, and returns how long it took to find that.
func (t *Tail) step(ctx context.Context) (cost time.Duration, err error) {
	// The name comes first: once the writer has begun a new file, the old one has all its bytes.
	from := t.entry.origin
	named, err := from.Place.FS.Stat(ctx, from.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	exists := err == nil && named.Mode.IsRegular()
	rotated := exists && named.Size > 0 && !named.SameFile(t.file.Info())

	began := time.Now()
	err = t.grow(ctx, named, exists)
	cost = time.Since(began)
	if err == nil {
		err = t.print(ctx)
	}
	stale := errors.Is(err, source.ErrStale) || err != nil && t.file.Mismatched()
	if err != nil && !stale || !exists || !stale && !rotated {
		if stale {
			err = nil // until the name is back
		}
		return cost, err
	}
	if switched, err := t.reopen(ctx, from.Path, named); !switched {
		return cost, err
	}
	if stale {
		t.Notice(fmt.Errorf("%v was cut or rewritten; following it from its start", t.entry))
	}
	if t.cut != nil {
		t.Notice(t.cut)
	}
	t.Offset, t.cut = 0, nil
	return cost, t.print(ctx)
}

func (t *Tail) print(ctx context.Context) error {
	return StreamRange(ctx, t.file, t.Offset, math.MaxInt64/2, func(text [][]byte) error {
		for _, slice := range text {
			t.Offset += int64(len(slice))
		}
		return t.Write(text)
	})
}

// grow takes in what has been appended to the open file. named is what has the followed name now, if that exists.
func (t *Tail) grow(ctx context.Context, named source.Info, exists bool) error {
	if t.entry.origin.Place.Remote {
		if err := t.findRemote(ctx, named, exists); err != nil {
			return err
		}
	}
	follower, ok := t.file.(*Follower)
	if !ok {
		_, _, err := t.file.Size(ctx)
		return err
	}
	grew, err := follower.Grow(ctx)
	if format.IsCut(err) {
		t.cut = err
		return nil
	}
	if grew {
		t.cut = nil
	}
	return err
}

// findRemote opens the file again where an open one cannot go on: in a remote
// store it is read by its name, and a plain one keeps its size.
func (t *Tail) findRemote(ctx context.Context, named source.Info, exists bool) error {
	was, from := t.file.Info(), t.file.Entry().origin
	if exists && named.SameFile(was) {
		if named.Size < was.Size {
			return source.ErrStale
		}
		if !t.file.Plain() || named.Size == was.Size {
			return nil
		}
		_, err := t.reopen(ctx, t.entry.origin.Path, named)
		return err
	}
	dir := path.Dir(from.Path)
	entries, err := from.Place.FS.List(ctx, dir)
	for _, e := range entries {
		at := path.Join(dir, e.Name)
		if info, err := from.Place.FS.Stat(ctx, at); err == nil && info.SameFile(was) {
			_, err := t.reopen(ctx, at, info)
			return err
		}
	}
	return err
}

// reopen makes another version the open file, unless that has gone already.
func (t *Tail) reopen(ctx context.Context, at string, info source.Info) (bool, error) {
	e := *t.entry
	e.origin.Path = at
	f, err := t.catalog.Open(ctx, e.of(info))
	if errors.Is(err, source.ErrStale) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	t.file.Close()
	t.file = Follow(f)
	return true, nil
}
