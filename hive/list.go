package hive

import (
	"context"
	"path"
	"slices"
	"strings"

	"hcfs/source"
	"hcfs/table"
)

// List finds the parts of the table in dir, an absolute path. A partition
// directory is not listed if admit refuses its values so far. Admit may be nil,
// and is called concurrently.
func List(ctx context.Context, fsys source.FS, dir string, admit func([]table.Constant) bool) (*Layout, error) {
	dir = path.Clean(dir)
	w := newWalker(ctx, fsys)
	defer w.cancel(nil)
	w.admit = admit
	w.checkAncestors(dir)
	root := &directory{path: dir}
	if err := w.walk(root); err != nil {
		return nil, err
	}
	files, pruned := root.tally()
	l := &Layout{Parts: root.appendAll(make([]Part, 0, files), dir)}
	slices.SortFunc(l.Parts, compareParts)
	shown := l.Parts
	if len(shown) == 0 && pruned {
		w.admit, w.shallow = nil, true
		var err error
		if shown, err = w.firstPart(&directory{path: dir}, dir); err != nil {
			return nil, err
		} else if len(shown) > 0 {
			l.Sample = &shown[0]
		}
	}
	var previous []table.Constant
	for _, part := range shown {
		if !slices.EqualFunc(part.Partition, previous, func(a, b table.Constant) bool { return a.Name == b.Name }) {
			previous = part.Partition
			l.Keys = table.JoinNames(l.Keys, table.ConstantNames(previous))
		}
	}
	return l, nil
}

func compareParts(a, b Part) int { return strings.Compare(a.sortKey(), b.sortKey()) }

func (p *Part) sortKey() string {
	if p.ACID && p.Path != "" {
		return p.Path + "/"
	}
	return p.Path
}

// firstPart returns the first part at or below d, or none, listing no more than it must.
func (w *walker) firstPart(d *directory, root string) ([]Part, error) {
	if err := w.walk(d); err != nil {
		return nil, err
	}
	parts := d.appendOwn(nil, root)
	for _, child := range d.children {
		if child.merged {
			continue
		}
		below, err := w.firstPart(child, root)
		if err != nil {
			return nil, err
		}
		parts = append(parts, below...)
		if len(below) > 0 {
			break
		}
	}
	if len(parts) == 0 {
		return nil, nil
	}
	return []Part{slices.MinFunc(parts, compareParts)}, nil
}

func (d *directory) tally() (files int, pruned bool) {
	files, pruned = len(d.files), d.pruned
	for _, child := range d.children {
		n, p := child.tally()
		files, pruned = files+n, pruned || p
	}
	return files, pruned
}

func (d *directory) appendAll(parts []Part, root string) []Part {
	parts = d.appendOwn(parts, root)
	for _, child := range d.children {
		if !child.merged {
			parts = child.appendAll(parts, root)
		}
	}
	return parts
}

// appendOwn appends the parts made of d's files and those of its merged children.
func (d *directory) appendOwn(parts []Part, root string) []Part {
	relative := func(name string) string { return strings.TrimPrefix(name[len(root):], "/") }
	files := d.ownFiles()
	if d.isACID && slices.ContainsFunc(files, File.holdsEvents) {
		slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
		return append(parts, Part{Path: relative(d.path), Partition: d.partition, Files: lastAttempts(files), ACID: true})
	}
	for i := range files {
		parts = append(parts, Part{Path: relative(files[i].Path), Partition: d.partition, Files: files[i : i+1 : i+1]})
	}
	return parts
}

func (d *directory) ownFiles() []File {
	files := slices.DeleteFunc(d.files, func(f File) bool { return f.Info.Size == 0 })
	for _, child := range d.children {
		if child.merged {
			files = append(files, child.ownFiles()...)
		}
	}
	return files
}

// holdsEvents tells a full ACID table from an insert-only one, whose
// directories hold ordinary files of any format.
func (f File) holdsEvents() bool {
	_, _, isBucket := parseBucketFile(path.Base(f.Path))
	return f.write != nil && (isBucket || f.write.kind == deleteDelta)
}

// lastAttempts drops the bucket files of tasks that were run again.
func lastAttempts(files []File) []File {
	type task struct {
		dir    string
		bucket int64
	}
	parse := func(f File) (task, int64) {
		dir, name := path.Split(f.Path)
		if bucket, attempt, ok := parseBucketFile(name); ok {
			return task{dir, bucket}, attempt
		}
		return task{}, -1
	}
	last := map[task]int64{}
	for _, f := range files {
		t, attempt := parse(f)
		last[t] = max(last[t], attempt)
	}
	return slices.DeleteFunc(files, func(f File) bool {
		t, attempt := parse(f)
		return attempt >= 0 && attempt < last[t]
	})
}
