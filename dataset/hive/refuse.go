package hive

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"hcfs/format"
	"hcfs/source"
)

// logs names the entries that mark a table whose log decides which files are live.
var logs = [...]struct{ entry, table string }{
	{"_delta_log", "Delta"},
	{".hoodie", "Hudi"},
	{"_spark_metadata", "Spark streaming"},
}

const icebergDir = "metadata"

// A LoggedError says that a directory is, holds or lies in a table with a log, which only its own format can list.
type LoggedError struct{ Format, Root string }

func (e *LoggedError) Error() string { return e.Unwrap().Error() }

func (e *LoggedError) Unwrap() error {
	return format.Unsupportedf(format.NoOffset,
		"%s is a table in %s format, whose log decides which files are live; name that directory, and choose rows with where", e.Root, e.Format)
}

func refuse(kind, root string) error { return &LoggedError{kind, root} }

// checkEntries refuses a directory whose listing shows a log.
func checkEntries(dir string, entries []source.Entry) error {
	mayBeIceberg := path.Base(dir) == icebergDir
	for _, e := range entries {
		for _, log := range logs {
			if e.Name == log.entry {
				return refuse(log.table, dir)
			}
		}
		if mayBeIceberg && strings.HasSuffix(strings.TrimSuffix(e.Name, ".gz"), ".metadata.json") {
			return refuse("Iceberg", path.Dir(dir))
		}
	}
	return nil
}

// checkAncestors refuses a directory that lies in a logged table. It asks for
// the marks by name, since an ancestor can be huge or closed to listing.
func (w *walker) checkAncestors(dir string) {
	fsys := w.fsys
	if linker, ok := fsys.(source.Linker); ok {
		// What counts is where it really lies. If that cannot be told, listing it says why.
		if resolved, err := linker.Resolve(dir); err == nil {
			dir = resolved
		}
	}
	if fenced, ok := fsys.(source.Fenced); ok {
		fsys = fenced.Unfenced()
	}
	for parent := path.Dir(dir); parent != dir; dir, parent = parent, path.Dir(parent) {
		if _, done := w.ancestors.LoadOrStore(parent, true); done {
			return
		}
		for _, log := range logs {
			w.spawn(func(ctx context.Context) error {
				if _, err := fsys.Stat(ctx, path.Join(parent, log.entry)); err != nil {
					return unlessHidden(err)
				}
				return refuse(log.table, parent)
			})
		}
		w.checkIceberg(fsys, path.Join(parent, icebergDir))
	}
}

// checkIceberg refuses the parent of a directory that holds Iceberg's metadata.
func (w *walker) checkIceberg(fsys source.FS, metadata string) {
	w.spawn(func(ctx context.Context) error {
		if info, err := fsys.Stat(ctx, metadata); err != nil || !info.Mode.IsDir() {
			return unlessHidden(err)
		}
		entries, err := fsys.List(ctx, metadata)
		if err != nil {
			return unlessHidden(err)
		}
		return checkEntries(metadata, entries)
	})
}

// unlessHidden drops the error of a path that is not there, or not for us to see.
func unlessHidden(err error) error {
	if leadsNowhere(err) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}
