// Package hive says which files make a Hive table, from its directory alone.
//
//	sales/
//	  _SUCCESS, _temporary/...                  litter
//	  region=north/000000_0                     a part with one partition value
//	  region=south/base_0000005/bucket_00000    with the deltas beside it, one part; see package acid
package hive

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"hcfs/dataset"
	"hcfs/dataset/acid"
	"hcfs/source"
	"hcfs/table"
)

// List finds the parts of the table in dir, an absolute path in place, in byte order of
// their paths. It looks through fsys, which is place's store as the caller sees it, and
// does not list the partitions that q rules out.
func List(ctx context.Context, place *source.Place, fsys source.FS, dir string, q table.Query) (*dataset.Snapshot, error) {
	return ListCommitted(ctx, place, fsys, dir, q, nil)
}

// ListCommitted is List with the metastore's word on the table's transactions.
func ListCommitted(ctx context.Context, place *source.Place, fsys source.FS, dir string, q table.Query, commits *Commits) (*dataset.Snapshot, error) {
	dir = path.Clean(dir)
	w := newWalker(ctx, place, fsys)
	defer w.cancel(nil)
	w.query, w.commits = q, commits
	w.checkAncestors(dir)
	root, err := w.walkTable(dir)
	if err != nil {
		return nil, err
	}
	s := &dataset.Snapshot{URI: place.Prefix + dir, Chosen: true, Parts: w.appendAll(make([]dataset.Part, 0, root.countFiles()), root)}
	slices.SortFunc(s.Parts, compareParts)
	shown, ruledOut := s.Parts, slices.Sorted(maps.Keys(w.ruledOut))
	if len(shown) == 0 && len(ruledOut) > 0 {
		w.query, w.shallow = table.Query{Committed: true, Include: q.Include, Exclude: q.Exclude}, true // it gives no rows
		if shown, err = w.firstPart(&directory{path: dir}); err != nil {
			return nil, err
		}
		if len(shown) > 0 {
			s.Sample = &shown[0]
		}
	}
	if len(shown) == 0 && q.Include != nil {
		return nil, fmt.Errorf("%w: no part is left by include %q, which has to match a whole name in a part's path", table.ErrQuery, q.Include)
	}
	// A key stays a column even if only stray files outside the partitions are left.
	s.Keys = table.JoinNames(keysOf(shown), ruledOut)
	if len(ruledOut) > 0 {
		all := q
		all.Where, all.Committed = nil, true // it gives no rows
		s.Whole = func(ctx context.Context) (*dataset.Snapshot, error) { return List(ctx, place, fsys, dir, all) }
	}
	return s, nil
}

// walkTable lists all that the query admits below dir.
func (w *walker) walkTable(dir string) (*directory, error) {
	root := &directory{path: dir}
	err := w.walk(root)
	if err == nil && w.sawNotes.Load() && !root.looksLikeTable() {
		// In a folder of ordinary text, a README is text like the rest.
		root, w.keepNotes = &directory{path: dir}, true
		clear(w.visits)
		err = w.walk(root)
	}
	if err == nil {
		_, err = root.checkKeys()
	}
	return root, err
}

func keysOf(parts []dataset.Part) (keys []string) {
	var previous []table.Constant
	for _, part := range parts {
		if !slices.EqualFunc(part.Partition, previous, func(a, b table.Constant) bool { return a.Name == b.Name }) {
			previous = part.Partition
			keys = table.JoinNames(keys, table.ConstantNames(previous))
		}
	}
	return keys
}

func compareParts(a, b dataset.Part) int { return strings.Compare(sortKey(a), sortKey(b)) }

// sortKey puts an ACID directory where its files would be.
func sortKey(p dataset.Part) string {
	if p.Open != nil {
		return p.URI + "/"
	}
	return p.URI
}

// firstPart returns the first part at or below d, or none, listing no more than it must.
func (w *walker) firstPart(d *directory) ([]dataset.Part, error) {
	if err := w.walk(d); err != nil {
		return nil, err
	}
	parts := w.appendOwn(nil, d)
	for _, child := range d.children {
		if child.merged {
			continue
		}
		below, err := w.firstPart(child)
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
	return []dataset.Part{slices.MinFunc(parts, compareParts)}, nil
}

func (d *directory) countFiles() int {
	n := len(d.files)
	for _, child := range d.children {
		n += child.countFiles()
	}
	return n
}

func (w *walker) appendAll(parts []dataset.Part, d *directory) []dataset.Part {
	parts = w.appendOwn(parts, d)
	for _, child := range d.children {
		if !child.merged {
			parts = w.appendAll(parts, child)
		}
	}
	return parts
}

// appendOwn appends the parts made of d's files and those of its merged children.
func (w *walker) appendOwn(parts []dataset.Part, d *directory) []dataset.Part {
	files := d.ownFiles()
	if merged, ok := acid.Part(files); ok {
		merged.URI, merged.Partition = w.place.Prefix+d.path, d.partition
		return append(parts, merged)
	}
	each := make([]*dataset.File, len(files))
	for i, f := range files {
		each[i] = f.File
		parts = append(parts, dataset.Part{URI: f.String(), Partition: d.partition, Files: each[i : i+1 : i+1]})
	}
	return parts
}

func (d *directory) ownFiles() []acid.File {
	files := slices.DeleteFunc(d.files, func(f acid.File) bool { return f.File == nil })
	for _, child := range d.children {
		if child.merged {
			files = append(files, child.ownFiles()...)
		}
	}
	return files
}
