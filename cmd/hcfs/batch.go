package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"hcfs/catalog"
	"hcfs/detect"
	"hcfs/source"
	"hcfs/source/local"
	"hcfs/table"
)

// A batch does one job on many files in parallel, for index and verify.
type batch struct {
	*app
	title string
	skip  string // a directory to stay out of
	dry   bool   // report each file with its stored size, and open none
	job   func(context.Context, catalog.File) (int64, error)

	// report is called for one file at a time. listed says that its path came from standard input.
	report func(name string, size int64, listed bool, err error)

	mu          sync.Mutex
	bar         *progressbar.ProgressBar
	failed      bool
	total, done atomic.Int64 // stored bytes
	active      sync.Map     // the stored size of each source in hand, by name
}

type batchItem struct {
	name   string
	size   int64
	listed bool
	open   func() (catalog.File, error)
}

func (b *batch) run(ctx context.Context, args []string) error {
	items := make(chan batchItem, 4096)
	var workers sync.WaitGroup
	for range b.catalog.Cores + 1 {
		workers.Go(func() {
			for item := range items {
				b.do(ctx, item)
			}
		})
	}
	stop := b.showProgress()
	add := func(item batchItem) {
		if b.dry {
			b.finish(item, item.size, nil)
			return
		}
		b.total.Add(item.size)
		items <- item
	}
	err := b.places.each(ctx, args, func(place *source.Place, path string) error {
		if place == standardInput {
			return b.addListed(ctx, add)
		}
		b.add(ctx, place, path, false, add)
		return nil
	})
	close(items)
	workers.Wait()
	stop()
	if err == nil && b.failed {
		return errReported
	}
	return err
}

// addListed takes paths from standard input, one a line and never as globs.
func (b *batch) addListed(ctx context.Context, add func(batchItem)) error {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		if line := lines.Text(); line == "" {
			continue
		} else if place, path, err := b.places.locate(ctx, line); err != nil {
			b.finish(batchItem{name: redacted(line), listed: true}, 0, err)
		} else {
			b.add(ctx, place, path, true, add)
		}
	}
	return lines.Err()
}

func (b *batch) add(ctx context.Context, place *source.Place, path string, listed bool, add func(batchItem)) {
	outer := place
	if inner, at, err := b.catalog.Enter(ctx, place, path); err == nil { // or else Resolve meets the error
		place, path = inner, at
	}
	info, err := place.FS.Stat(ctx, path)
	if err != nil || !info.Mode.IsDir() {
		add(batchItem{place.Prefix + path, info.Size, listed, func() (catalog.File, error) {
			return b.catalog.Resolve(ctx, place, path, detect.Default, table.Query{})
		}})
		return
	}
	if b.skip != "" && !place.Remote && place == outer {
		place.FS = local.FS{Root: path, Hidden: b.skip}
	}
	for e, err := range b.catalog.Walk(ctx, place, path) {
		if err != nil {
			b.finish(batchItem{name: place.Prefix + path, listed: listed}, 0, err)
			continue
		}
		add(batchItem{e.String(), e.Info.Size, listed, func() (catalog.File, error) { return b.catalog.Open(ctx, e) }})
	}
}

func (b *batch) do(ctx context.Context, item batchItem) {
	b.active.Store(item.name, item.size)
	var size int64
	f, err := item.open()
	if err == nil {
		size, err = b.job(ctx, f)
		f.Close()
	}
	b.active.Delete(item.name)
	b.done.Add(item.size)
	b.finish(item, size, err)
}

func (b *batch) finish(item batchItem, size int64, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.failed = b.failed || err != nil
	if b.bar != nil && (err != nil || item.listed) {
		_ = b.bar.Clear()
	}
	b.report(item.name, size, item.listed, err)
}

// showProgress draws a bar if there is a terminal to draw it on.
func (b *batch) showProgress() (stop func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return func() {}
	}
	b.bar = progressbar.NewOptions64(1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(b.title),
		progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), progressbar.OptionFullWidth())
	quit := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-quit:
				_ = b.bar.Clear()
				return
			case <-time.After(100 * time.Millisecond):
				b.draw()
			}
		}
	})
	return func() {
		close(quit)
		drawing.Wait()
	}
}

func (b *batch) draw() {
	done := b.done.Load()
	for name, p := range b.catalog.Scans() {
		if size, ok := b.active.Load(name); ok {
			done += int64(p.Done * float64(size.(int64)))
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	// The total grows as the walk goes on, so the bar must not fill early.
	total := b.total.Load() + 1
	b.bar.ChangeMax64(total)
	_ = b.bar.Set64(min(done, total-1))
}

// resultLine is for scripts: ok, size and path, or error, cause and path, between tabs.
func (b *batch) resultLine(name string, size int64, err error) {
	if err != nil {
		fmt.Fprintf(&b.stdout, "error\t%s\t%s\n", printable(err.Error()), printable(name))
		fmt.Fprint(os.Stderr, stackOf(err))
	} else {
		fmt.Fprintf(&b.stdout, "ok\t%d\t%s\n", size, printable(name))
	}
}
