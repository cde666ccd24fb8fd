package catalog

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"hcfs/dataset/hive"
	"hcfs/detect"
	"hcfs/names"
	"hcfs/source"
)

const directoriesAtOnce = 16 // hides a remote store's delay

// withTables returns dir's listing with each table's directory replaced by its long name.
// Lookups need none of this, since both names resolve whether they are listed or not.
// Each user has their own, which tells nothing of a directory that they cannot read.
func (t *Tree) withTables(ctx context.Context, g guest, dir string) ([]names.Listed, error) {
	name := fmt.Appendf(nil, "tables\x00%s%s\x00%v", t.Prefix, dir, g.who)
	current := func(l *listing) bool { return time.Since(l.at) < t.Freshness }
	l, err := t.listings.get(ctx, name, current, func() (*listing, error) { return t.listTables(ctx, g, dir) })
	if err != nil {
		return nil, err
	}
	return l.names, l.incomplete
}

func (t *Tree) listTables(ctx context.Context, g guest, dir string) (*listing, error) {
	usual, err := t.listing(ctx, g, dir)
	if source.UnlessIncomplete(err) != nil {
		return nil, err
	}
	l := &listing{names: slices.Clone(usual), incomplete: err}
	var group errgroup.Group
	group.SetLimit(directoriesAtOnce)
	for i, n := range usual {
		l.size += int(unsafe.Sizeof(n)) + 2*len(n.Name)
		if !n.Source.Type.IsDir() {
			continue
		}
		group.Go(func() error {
			form := t.wholeForm(ctx, g, path.Join(dir, n.Name))
			if form == detect.Default {
				return ctx.Err()
			}
			long := n.Name + "." + form.String()
			if _, taken := names.Find(usual, long); !taken && len(long) <= names.MaxLength {
				l.names[i] = names.Listed{Name: long, Source: source.Entry{Name: n.Name}, Whole: form}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.SortFunc(l.names, func(a, b names.Listed) int { return strings.Compare(a.Name, b.Name) })
	l.at = time.Now()
	return l, nil
}

// wholeForm returns the form that a directory is listed in, or Default if it stays a directory.
func (t *Tree) wholeForm(ctx context.Context, g guest, dir string) detect.Form {
	part, ok := hive.Recognize(ctx, g.fs, dir)
	if !ok {
		return detect.Default
	}
	if part != "" && names.Promises(path.Base(part)) != detect.CSV {
		isTable, err := t.holdsTable(ctx, g, part)
		if err != nil {
			return detect.Default
		}
		if !isTable {
			return detect.Txt
		}
	}
	return cmp.Or(t.TableForm, detect.CSV)
}

// holdsTable reads the head of a part whose name does not say, such as Hive's 000000_0.
func (t *Tree) holdsTable(ctx context.Context, g guest, part string) (bool, error) {
	info, err := g.fs.Stat(ctx, part)
	if err != nil {
		return false, err
	}
	if !info.Mode.IsRegular() || info.Size == 0 {
		return false, detect.NoView("it has no content to go by")
	}
	if err := g.permit(ctx, part, info, source.Read); err != nil {
		return false, err
	}
	from := detect.Origin{Place: t.Place, Path: part, Info: info, Name: path.Base(part), Policy: detect.IfAble, NoCRC: true}
	f, err := t.opener.Open(ctx, from, source.VersionOf(t.FS, part, info))
	if err != nil {
		return false, err
	}
	defer f.Close()
	return f.IsTable(ctx)
}
