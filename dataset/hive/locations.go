package hive

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"hcfs/dataset"
	"hcfs/dataset/acid"
	"hcfs/source"
	"hcfs/table"
)

// Commits is the metastore's word on a transactional table, and what came of listing by it.
type Commits struct {
	acid.Commits

	// Withheld has the uncommitted writes that would replace others. See acid.Commits.Overtaken.
	Withheld []*acid.Write
}

// ListLocations returns the parts in each of some directories that a metastore has named. As in
// Hive, one that is missing has none. commits is nil unless the table is transactional.
func ListLocations(ctx context.Context, place *source.Place, fsys source.FS, dirs []string, commits *Commits, q table.Query) ([][]dataset.Part, error) {
	w := newWalker(ctx, place, fsys)
	defer w.cancel(nil)
	w.commits, w.query = commits, table.Query{Committed: q.Committed}
	roots := make([]directory, len(dirs))
	for i, dir := range dirs {
		roots[i].path = dir
		w.spawn(func(ctx context.Context) error {
			info, err := fsys.Stat(ctx, dir)
			switch {
			case errors.Is(err, fs.ErrNotExist):
				return nil
			case err != nil:
				return err
			case !info.Mode.IsDir():
				return w.visitFile(ctx, &roots[i], info)
			}
			w.checkAncestors(dir)
			return w.visit(ctx, &roots[i])
		})
	}
	w.running.Wait()
	if err := context.Cause(w.ctx); err != nil {
		return nil, err
	}
	parts := make([][]dataset.Part, len(dirs))
	for i := range roots {
		parts[i] = w.appendAll(nil, &roots[i])
		slices.SortFunc(parts[i], compareParts)
	}
	return parts, nil
}

// visitFile takes a location that is one file, as Spark allows.
func (w *walker) visitFile(ctx context.Context, d *directory, info source.Info) error {
	dir, name := path.Split(d.path)
	f, err := w.file(ctx, &directory{path: dir}, nil, source.Entry{Name: name, Info: &info})
	d.files = []acid.File{f}
	return err
}

// PartitionValues returns the values in a partition's name, such as dt=1/city=A%2FB.
func PartitionValues(name string) (values []table.Constant) {
	for piece := range strings.SplitSeq(name, "/") {
		value, _ := parsePartition(piece)
		values = append(values, value)
	}
	return values
}
