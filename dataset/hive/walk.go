package hive

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"hcfs/dataset"
	"hcfs/dataset/acid"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/source"
	"hcfs/table"
)

const (
	parallelCalls = 32
	statsPerTask  = 64

	// maxVisits stops directories that all link to one another, which make no
	// endless path but a factorial number of finite ones.
	maxVisits = 256
)

// A directory is one node of a walk. Only its own tasks write to it.
type directory struct {
	path      string
	partition []table.Constant
	isLink    bool
	linked    bool        // reached through a link
	dangling  bool        // a link that leads nowhere, which is an error unless it is pruned or obsolete
	write     *acid.Write // the base or delta that it is, or lies in
	merged    bool        // its files belong to the ACID directory above it
	included  bool        // an element of its path matches one of the query's include globs

	hasCRC map[string]bool // the names of the files that Hadoop has a .crc file for

	files    []acid.File // the zero ones have turned out not to count
	children []*directory
	ruledOut []*directory // of the children that the query has refused, one for each key
	isACID   bool

	namedAsTable bool // one of its files is named as a table's part is
}

// A walker lists a tree in parallel. No task waits for another.
type walker struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc // keeps the first failure
	workers chan struct{}
	running sync.WaitGroup
	place   *source.Place
	fsys    source.FS
	query   table.Query
	commits *Commits // nil unless a metastore has given them
	shallow bool     // leave unlisted the children that are parts of their own

	keepNotes bool // README files and the like are parts
	sawNotes  atomic.Bool

	ancestors sync.Map // the paths that have been checked for a log

	mu       sync.Mutex
	visits   map[source.Info]int // of linked directories, by ID and Device
	ruledOut map[string]bool     // the keys of partitions that the query has refused
}

func newWalker(ctx context.Context, place *source.Place, fsys source.FS) *walker {
	w := &walker{place: place, fsys: fsys, workers: make(chan struct{}, parallelCalls), visits: map[source.Info]int{}, ruledOut: map[string]bool{}}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	return w
}

// walk fills in d and what lies below it, and waits for all tasks.
func (w *walker) walk(d *directory) error {
	w.run(func(ctx context.Context) error { return w.visit(ctx, d) })
	w.running.Wait()
	return context.Cause(w.ctx)
}

// spawn runs a task on a free worker, or else here.
func (w *walker) spawn(task func(context.Context) error) {
	select {
	case w.workers <- struct{}{}:
		w.running.Go(func() {
			w.run(task)
			<-w.workers
		})
	default:
		w.run(task)
	}
}

func (w *walker) run(task func(context.Context) error) {
	if w.ctx.Err() != nil {
		return
	}
	if err := task(w.ctx); err != nil {
		w.cancel(err)
	}
}

func leadsNowhere(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.ENOTDIR)
}

func childPath(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

func (w *walker) visit(ctx context.Context, d *directory) error {
	if d.dangling {
		return format.Corruptf(format.NoOffset, "the link %s leads nowhere, so rows may be missing", d.path)
	}
	if d.isLink {
		w.checkAncestors(d.path)
	}
	if d.linked {
		if loops, err := w.loops(ctx, d.path); loops || err != nil {
			return err
		}
	}
	entries, err := w.fsys.List(ctx, d.path)
	if err != nil {
		return err
	}
	if err := checkEntries(d.path, entries); err != nil {
		return err
	}
	files, err := w.sortOut(ctx, d, entries)
	if err != nil {
		return err
	}
	if files, err = w.dropMapFileIndex(ctx, d, entries, files); err != nil {
		return err
	}
	if !d.merged {
		if files, err = w.dropObsolete(ctx, d, entries, files); err != nil {
			return err
		}
	}
	files = w.chooseFiles(d, entries, files)
	d.children = slices.DeleteFunc(d.children, func(child *directory) bool { return !w.enter(d, child) })
	d.files, d.hasCRC = make([]acid.File, len(files)), crcOwners(entries)
	for first := 0; first < len(files); first += statsPerTask {
		w.spawn(func(ctx context.Context) (err error) {
			for i := first; i < min(first+statsPerTask, len(files)) && err == nil; i++ {
				d.files[i], err = w.file(ctx, d, entries, entries[files[i]])
			}
			return err
		})
	}
	return nil
}

// sortOut makes d's children, and returns the indexes of its regular files.
func (w *walker) sortOut(ctx context.Context, d *directory, entries []source.Entry) (files []int32, err error) {
	files = make([]int32, 0, len(entries))
	for i, e := range entries {
		isLink := e.Type&fs.ModeSymlink != 0
		if isLitter(e.Name, isLink || e.Type.IsDir()) || d.write != nil && strings.HasSuffix(e.Name, sideSuffix) {
			continue
		}
		dangling := false
		if isLink {
			info, err := w.fsys.Stat(ctx, childPath(d.path, e.Name))
			if errors.Is(err, source.ErrHidden) {
				continue
			}
			dangling = leadsNowhere(err)
			if err != nil && !dangling {
				return nil, err
			}
			e.Type, entries[i].Info = info.Mode.Type(), &info
		}
		if dangling || e.Type.IsDir() {
			d.children = append(d.children, &directory{
				path: childPath(d.path, e.Name), partition: d.partition, isLink: isLink, linked: d.linked || isLink, dangling: dangling, write: d.write,
			})
		} else if isNote(e.Name) && !w.keepNotes {
			w.sawNotes.Store(true)
		} else if e.Type.IsRegular() && !isLitter(e.Name, false) {
			files = append(files, int32(i))
			d.namedAsTable = d.namedAsTable || isPartName(e.Name)
		}
	}
	// As whole paths sort: "north east/" comes before "north/".
	slices.SortFunc(d.children, func(a, b *directory) int { return strings.Compare(a.path+"/", b.path+"/") })
	return files, nil
}

// enter reports whether child is admitted, and if so starts to list it.
func (w *walker) enter(d, child *directory) bool {
	value, isPartition := parsePartition(path.Base(child.path))
	child.merged = d.merged || d.isACID && !isPartition
	if !child.merged && w.query.Exclude.Match(path.Base(child.path)) {
		if path.Base(child.path) == icebergDir {
			w.checkIceberg(w.fsys, child.path) // leaving out the log must not make dead files live
		}
		return false
	}
	child.included = d.included || w.query.Include.Match(path.Base(child.path))
	if isPartition && !child.merged {
		child.partition = append(slices.Clip(d.partition), value)
		if !w.query.Admits(child.partition) {
			if last := len(d.ruledOut) - 1; last < 0 || d.ruledOut[last].key() != value.Name {
				d.ruledOut = append(d.ruledOut, child)
			}
			w.mu.Lock()
			defer w.mu.Unlock()
			w.ruledOut[value.Name] = true
			return false
		}
	}
	if child.merged || !w.shallow {
		w.spawn(func(ctx context.Context) error { return w.visit(ctx, child) })
	}
	return true
}

// loops reports whether a directory is one of its own ancestors.
func (w *walker) loops(ctx context.Context, dir string) (bool, error) {
	info, err := w.fsys.Stat(ctx, dir)
	if err != nil {
		return false, err
	}
	for child, parent := dir, path.Dir(dir); parent != child; child, parent = parent, path.Dir(parent) {
		if above, err := w.fsys.Stat(ctx, parent); unlessHidden(err) != nil {
			return false, err
		} else if err == nil && above.SameFile(info) {
			return true, nil
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	id := source.Info{ID: info.ID, Device: info.Device}
	w.visits[id]++
	if w.visits[id] > maxVisits {
		return false, format.Unsupportedf(format.NoOffset, "links lead to %s in more than %d ways", dir, maxVisits)
	}
	return false, nil
}

func crcOwners(entries []source.Entry) map[string]bool {
	owners := map[string]bool{}
	for _, e := range entries {
		if name, hidden := strings.CutPrefix(e.Name, "."); hidden && strings.HasSuffix(name, ".crc") {
			owners[strings.TrimSuffix(name, ".crc")] = true
		}
	}
	return owners
}

func lists(entries []source.Entry, name string) bool {
	_, ok := slices.BinarySearchFunc(entries, name, func(e source.Entry, name string) int { return strings.Compare(e.Name, name) })
	return ok
}

// file returns the zero File for an entry that does not count after all.
func (w *walker) file(ctx context.Context, d *directory, entries []source.Entry, e source.Entry) (_ acid.File, err error) {
	f := &dataset.File{Origin: detect.Origin{
		Place: w.place, Path: childPath(d.path, e.Name), Name: e.Name, Policy: detect.IfAble, NoCRC: !d.hasCRC[e.Name],
	}}
	// The side file is read first, so that the size is not older than the length.
	if d.write != nil && lists(entries, e.Name+sideSuffix) {
		e.Info = nil
		f.Length, err = w.flushedLength(ctx, f.Path+sideSuffix)
		closed := errors.Is(err, fs.ErrNotExist) // just now, by its writer
		if !closed && (err != nil || f.Length <= 0) {
			return acid.File{}, err
		}
	}
	f.Info, err = w.infoOf(ctx, f.Path, e)
	if leadsNowhere(err) && !d.merged {
		return acid.File{}, nil
	}
	if err != nil || !f.Info.Mode.IsRegular() || f.Info.Size == 0 {
		return acid.File{}, err
	}
	return acid.File{File: f, Write: d.write}, nil
}

// flushedLength returns the last whole entry of a side file, to which a
// streaming writer appends its file's length at each commit.
func (w *walker) flushedLength(ctx context.Context, name string) (int64, error) {
	const entrySize = 8
	entry, err := w.readPart(ctx, name, func(size int64) source.Range {
		whole := size - size%entrySize
		return source.Range{Off: whole - entrySize, Len: min(whole, entrySize)}
	})
	if len(entry) == 0 {
		return 0, err
	}
	return int64(binary.BigEndian.Uint64(entry)), nil
}

func (w *walker) infoOf(ctx context.Context, at string, e source.Entry) (source.Info, error) {
	if e.Info != nil {
		return *e.Info, nil
	}
	return w.fsys.Stat(ctx, at)
}

// readPart reads the bytes of a file that choose picks, given the file's size.
func (w *walker) readPart(ctx context.Context, name string, choose func(size int64) source.Range) ([]byte, error) {
	file, info, err := source.OpenLatest(ctx, w.fsys, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r := choose(info.Size)
	if r.Len == 0 {
		return nil, nil
	}
	data := make([]byte, r.Len)
	if _, err := file.ReadAt(ctx, data, r.Off); err != nil {
		return nil, err
	}
	return data, nil
}
