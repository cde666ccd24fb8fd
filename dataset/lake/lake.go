// Package lake is what the formats have in common whose log says which files make
// a table: Delta, Iceberg, Hudi and Spark's streaming sink.
//
// A format reads its log through a Log, which does so with the caller's rights,
// and describes each live file as a DataFile. Log.Snapshot then finds those files
// in the store, and makes parts that show them under the table's schema.
package lake

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"hcfs/dataset"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/format/container"
	"hcfs/source"
	"hcfs/table"
)

// MetadataSize bounds a log file that is read whole, such as a commit or a table's metadata.
var MetadataSize = format.Limit{Name: "size of a metadata file", Max: 1 << 30}

const callsAtOnce = 32 // hides a remote store's delay

// A Log is one reading of a table's metadata. It is safe for concurrent use.
type Log struct {
	Opener *detect.Opener
	Place  *source.Place
	FS     source.Guest // Place's store, as the caller sees it
	Root   string       // the table's directory
	Query  table.Query

	// WantHistory says that the Snapshot is for inspect, and should list its versions.
	WantHistory bool

	mu   sync.Mutex
	read []string // the version of each file that has been opened
}

// Path returns the path of a name in the table's directory.
func (l *Log) Path(names ...string) string { return path.Join(l.Root, path.Join(names...)) }

// Damagef reports damage in a table's metadata.
func Damagef(cause string, args ...any) error {
	return format.Corruptf(format.NoOffset, cause, args...)
}

// Unsupportedf refuses a feature by name.
func Unsupportedf(cause string, args ...any) error {
	return format.Unsupportedf(format.NoOffset, cause, args...)
}

// QueryErrorf reports a version or a time that the table does not have.
func QueryErrorf(cause string, args ...any) error {
	return fmt.Errorf("%w: %s", table.ErrQuery, fmt.Sprintf(cause, args...))
}

// Locate returns the path in the table's store of an absolute path or URI from its metadata.
// It refuses any other store: no credentials may go to a host that only a table's author has named.
func (l *Log) Locate(uri string) (string, error) {
	scheme, rest, hasScheme := strings.Cut(uri, ":")
	if !hasScheme || strings.Contains(scheme, "/") {
		return path.Clean("/" + uri), nil
	}
	authority := ""
	if after, ok := strings.CutPrefix(rest, "//"); ok {
		authority, rest, _ = strings.Cut(after, "/")
	}
	alike := strings.NewReplacer("s3a://", "s3://", "s3n://", "s3://", "file://localhost", "", "file://", "").Replace
	store, ours := alike(strings.ToLower(scheme)+"://"+authority), alike(l.Place.Prefix)
	if store != ours && (store != "hdfs://" || !strings.HasPrefix(ours, store)) {
		return "", Unsupportedf("the table names %q, which lies in another store", scheme+"://"+authority[strings.LastIndex(authority, "@")+1:])
	}
	return path.Clean("/" + rest), nil
}

// List returns a directory of the table, which has to be there.
func (l *Log) List(ctx context.Context, dir string) ([]source.Entry, error) {
	entries, err := l.FS.List(ctx, dir)
	return entries, l.unlessMissing(dir, err)
}

// unlessMissing turns a file that is not there into damage, which nobody can take for an empty table.
func (l *Log) unlessMissing(at string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return Damagef("%s%s is missing, and the table needs it", l.Place.Prefix, at)
	}
	return err
}

// File finds a file that the table needs.
func (l *Log) File(ctx context.Context, at string) (*dataset.File, error) {
	info, err := l.FS.Stat(ctx, at)
	if err != nil {
		return nil, l.unlessMissing(at, err)
	}
	if !info.Mode.IsRegular() || info.Size == 0 {
		return nil, Damagef("%s%s is empty, or is no file", l.Place.Prefix, at)
	}
	// A .crc file lies only on a disk, and asking a remote store for one takes a request.
	from := detect.Origin{Place: l.Place, Path: at, Info: info, Name: path.Base(at), Policy: detect.IfAble, NoCRC: l.Place.Remote}
	return &dataset.File{Origin: from}, nil
}

// with opens a file of the log.
func (l *Log) with(ctx context.Context, at string, use func(*detect.File) error) (err error) {
	defer format.Contain(&err)
	file, err := l.File(ctx, at)
	if err == nil {
		err = l.FS.Permit(ctx, at, file.Info, source.Read)
	}
	if err != nil {
		return err
	}
	l.mu.Lock()
	l.read = append(l.read, versionOf(file))
	l.mu.Unlock()
	f, err := (&dataset.Opener{Opener: l.Opener}).OpenFile(ctx, file)
	if err == nil {
		defer f.Close()
		err = use(f)
	}
	if err != nil {
		return fmt.Errorf("%v: %w", file, err)
	}
	return nil
}

// versionOf is unique for a file that is too young to be told from its next version.
func versionOf(f *dataset.File) string {
	if f.Info.Young {
		return rand.Text()
	}
	return string(f.Info.AppendVersion([]byte(f.Name)))
}

// Read calls parse with the text of a file, which may be compressed.
func (l *Log) Read(ctx context.Context, at string, parse func([]byte) error) error {
	return l.with(ctx, at, func(f *detect.File) error {
		dec, err := f.Source(ctx, detect.Txt, nil).Decoder()
		if err != nil {
			return err
		}
		var text []byte
		err = format.Each(ctx, dec, func(piece []byte) error {
			text = append(text, piece...)
			return MetadataSize.Check(format.NoOffset, int64(len(text)))
		})
		if err != nil {
			return err
		}
		return parse(text)
	})
}

// WithStored calls use with a file's own bytes.
func (l *Log) WithStored(ctx context.Context, at string, use func(source.File) error) error {
	return l.with(ctx, at, func(f *detect.File) error {
		stored, err := f.Stored(ctx)
		if err != nil {
			return err
		}
		return use(stored)
	})
}

// ReadStored calls parse with all of a file's own bytes.
func (l *Log) ReadStored(ctx context.Context, at string, parse func([]byte) error) error {
	return l.WithStored(ctx, at, func(stored source.File) error {
		if err := MetadataSize.Check(format.NoOffset, stored.Size()); err != nil {
			return err
		}
		data := make([]byte, stored.Size())
		if err := container.ReadFull(ctx, stored, data, 0); err != nil {
			return err
		}
		return parse(data)
	})
}

// Rows calls use with each row of a Parquet or Avro file. It decodes only the named columns.
func (l *Log) Rows(ctx context.Context, at string, columns []string, use func(row table.Value) error) error {
	return l.with(ctx, at, func(f *detect.File) error {
		t, err := tableOf(ctx, f)
		if err != nil {
			return err
		}
		want := func(f table.Field) bool { return slices.Contains(columns, f.Name) }
		return table.EachRow(ctx, t, want, func(row table.Value, _ int64) error { return use(row) })
	})
}

// tableOf takes a file that is no table for a damaged one, since the log says that it is one.
func tableOf(ctx context.Context, f *detect.File) (table.Table, error) {
	if is, err := f.IsTable(ctx); err == nil && !is {
		return nil, Damagef("it is no Parquet, ORC or Avro file")
	}
	return f.Table(ctx)
}

// commit stands for all of the log that has been read.
func (l *Log) commit() string {
	slices.Sort(l.read)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(l.read, "\n"))))
}

// Each calls do for each i below n, several at a time.
func Each(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(callsAtOnce)
	for i := 0; i < n && groupCtx.Err() == nil; i++ {
		group.Go(func() (err error) {
			defer format.Contain(&err)
			return do(groupCtx, i)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Commit returns a line of a table's history.
func Commit(version string, at time.Time, operation string) format.Commit {
	return format.Commit{Version: version, Time: at.UTC().Format("2006-01-02 15:04:05.999Z"), Operation: operation}
}
