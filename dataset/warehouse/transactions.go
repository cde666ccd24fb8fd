package warehouse

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"hcfs/dataset"
	"hcfs/dataset/acid"
	"hcfs/dataset/hive"
	"hcfs/source"
	"hcfs/source/metastore"
	"hcfs/table"
)

func isTransactional(t *metastore.Table) bool {
	return strings.EqualFold(t.Properties["transactional"], "true") || strings.EqualFold(t.Properties["TRANSACTIONAL"], "true")
}

func (w *Warehouse) commits(ctx context.Context, t *metastore.Table) (*hive.Commits, error) {
	c, err := w.Commits(ctx, t)
	return &hive.Commits{Commits: acid.Commits{Transactions: acid.IDs(c.Transactions), Writes: acid.IDs(c.Writes), Hive2: c.Hive2}}, err
}

// withCommits calls list with the writes that count now. Hive's own readers hold a lock that keeps
// its cleaner away. We write nothing, so we look again if the cleaner could have been at work.
func (w *Warehouse) withCommits(ctx context.Context, t *metastore.Table, list func(*hive.Commits) error) error {
	const tries = 5
	commits, err := w.commits(ctx, t)
	for try := 0; try < tries && err == nil; try++ {
		if err := list(commits); err != nil || len(commits.Withheld) == 0 {
			return err
		}
		withheld := commits.Withheld
		if commits, err = w.commits(ctx, t); err == nil && !commits.Overtaken(withheld) {
			return nil
		}
	}
	if err == nil {
		err = errors.New("it was compacted or overwritten each time that it was listed")
	}
	return err
}

// ListByPath is hive.List for a directory that has been refused for an unknown commit. It looks the
// table up in the metastore that hive-site.xml names. If there is no such table, the refusal stands.
func (w *Warehouse) ListByPath(ctx context.Context, dir dataset.Dir, fsys source.FS, q table.Query, refusal *hive.UnknownCommit) (s *dataset.Snapshot, err error) {
	if configured, err := metastore.Configured(); err != nil || !configured {
		return nil, cmp.Or(err, error(refusal))
	}
	t, root, err := w.tableAt(ctx, dataset.Dir{Place: dir.Place, Path: refusal.Dir})
	if err != nil {
		return nil, err
	}
	// One table's commits say nothing of another table beside it.
	if t == nil || !source.Within(dir.Path, root) {
		return nil, refusal
	}
	err = w.withCommits(ctx, t, func(commits *hive.Commits) error {
		s, err = hive.ListCommitted(ctx, dir.Place, fsys, dir.Path, q, commits)
		return err
	})
	return s, err
}

// softDeleted matches what Hive 4 can put after a table's name in its directory's.
var softDeleted = regexp.MustCompile(`[._]v\d{7,}$`)

// tableAt finds the transactional table that a directory is, or is a partition of, and returns its path.
// The metastore cannot search by location, so the table has to have its directory's name.
func (w *Warehouse) tableAt(ctx context.Context, dir dataset.Dir) (*metastore.Table, string, error) {
	for strings.Contains(path.Base(dir.Path), "=") {
		dir.Path = path.Dir(dir.Path)
	}
	name := softDeleted.ReplaceAllString(strings.ToLower(path.Base(dir.Path)), "")
	databases, err := w.DatabasesWith(ctx, name)
	if err != nil {
		return nil, "", err
	}
	for _, database := range databases {
		t, err := w.Table(ctx, database, name)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			continue
		}
		if err != nil {
			return nil, "", err
		}
		if at, err := w.locate(ctx, t.Location); err == nil && isTransactional(t) && isSame(ctx, at, dir) {
			return t, dir.Path, nil
		}
	}
	return nil, "", nil
}

// isSame allows for the several names that one HDFS or one bucket has.
func isSame(ctx context.Context, a, b dataset.Dir) bool {
	if a.Place.Remote != b.Place.Remote || a.Place.Remote && a.Path != b.Path {
		return false
	}
	infoA, errA := a.Place.FS.Stat(ctx, a.Path)
	infoB, errB := b.Place.FS.Stat(ctx, b.Path)
	if errA != nil || errB != nil || !infoA.SameFile(infoB) {
		return false
	}
	_, bucketA, _ := strings.Cut(a.Place.Prefix, "://")
	_, bucketB, _ := strings.Cut(b.Place.Prefix, "://")
	return infoA.ID != "" || bucketA == bucketB
}
