// Package metastore is a client of the Hive metastore, in releases 2, 3 and 4.
//
// It is also a source.FS, in which /DB is a directory and /DB/TABLE a file with
// no bytes of its own. Package dataset/warehouse gives those files their rows.
// Time-outs and retries are those of any remote store.
package metastore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"hcfs/source"
	"hcfs/source/hdfs"
	"hcfs/source/remote"
)

const idleSessions = 4

// A Client is safe for concurrent use.
type Client struct {
	*remote.FS
	authority string
	login     hdfs.Options
	idle      chan *session
	turn      atomic.Uint32 // picks the address
}

// New takes addresses with commas between them, or "" for those in hive-site.xml.
// It reads no configuration and makes no request: the first call does.
func New(authority string, login hdfs.Options, opts remote.Options) *Client {
	c := &Client{authority: authority, login: login, idle: make(chan *session, idleSessions)}
	c.FS = remote.New(store{c}, opts)
	return c
}

// Configured reports whether hive-site.xml names a metastore.
func Configured() (bool, error) {
	settings, err := loadConf()
	return settings.uris() != "", err
}

// Stat ignores letter case, as Hive does.
func (c *Client) Stat(ctx context.Context, path string) (source.Info, error) {
	return c.FS.Stat(ctx, strings.ToLower(path))
}

// Split returns the names in a path, which are empty where it ends early.
func Split(path string) (database, table string) {
	database, table, _ = strings.Cut(strings.ToLower(strings.TrimPrefix(path, "/")), "/")
	return database, table
}

// do makes a call, and retries it.
func (c *Client) do(ctx context.Context, m call) error {
	return c.Retry(ctx, func(ctx context.Context) error { return c.attempt(ctx, m) })
}

// store is the Client as a remote.Store.
type store struct{ *Client }

// infoOf lets everyone see the names. A table's rows are guarded by the stores that hold them.
func infoOf(isDir bool) source.Info {
	info := source.Info{Mode: 0o444, ModTime: time.Unix(0, 0), UID: uint32(os.Getuid()), GID: uint32(os.Getgid())}
	if isDir {
		info.Mode = fs.ModeDir | 0o555
	}
	return info
}

// isPlain is false for a name that the metastore would take for a pattern, or for a catalogue's.
func isPlain(name string) bool { return !strings.ContainsAny(name, "/*|@") }

func (s store) Stat(ctx context.Context, path string) (_ source.Info, err error) {
	database, table := Split(path)
	switch {
	case !isPlain(database) || !isPlain(table):
		err = remote.Final(fs.ErrNotExist)
	case database == "":
		_, _, err = s.List(ctx, path, "")
	case table == "":
		err = s.attempt(ctx, call{name: "get_database", args: record{1: text(&database)}, result: record{}.value(), missing: 1})
	default:
		_, err = getTable(ctx, s.attempt, database, table)
	}
	return infoOf(table == ""), err
}

func (s store) List(ctx context.Context, path, _ string) (entries []source.Entry, _ string, err error) {
	var names []string
	database, table := Split(path)
	m := call{name: "get_all_databases", result: list(&names, text)}
	if table != "" {
		return nil, "", remote.Final(fs.ErrNotExist)
	}
	if database != "" {
		m.name, m.args = "get_all_tables", record{1: text(&database)}
		_, err = s.Stat(ctx, path) // a missing database would list as empty
	}
	if err == nil {
		err = s.attempt(ctx, m)
	}
	info := infoOf(database == "")
	for _, name := range names {
		if isPlain(name) {
			entries = append(entries, source.Entry{Name: name, Type: info.Mode.Type(), Info: &info})
		}
	}
	return entries, "", err
}

var errNoFiles = remote.Final(fmt.Errorf("a metastore holds no files: %w", errors.ErrUnsupported))

func (store) Read(context.Context, string, source.Info, []byte, int64, func(int)) error {
	return errNoFiles
}

func (store) Put(context.Context, string, io.ReaderAt, int64) error { return errNoFiles }
