package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"hcfs/archive/har"
	"hcfs/archive/members"
	"hcfs/archive/tarfile"
	"hcfs/archive/zipfile"
	"hcfs/cache"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/index"
	"hcfs/source"
)

// A tar member up to this size is read as part of the archive, so that a walk
// of small ones earns read-ahead. A larger one has a reader of its own.
const smallMember = 1 << 20

// A kind is one format, applied to one archive.
type kind struct {
	label string // names the stored list among the archive's indexes
	list  func(context.Context, *members.Builder) error
	open  func(context.Context, members.Member) (source.File, error)
}

// identify goes by content, and by the name only if that says nothing.
func (a *opened) identify(ctx context.Context, key index.Key) (kind, error) {
	if a.fs.isHar {
		return kind{"har members", a.listHar, a.openInHar}, nil
	}
	head, err := readHead(ctx, a.bytes)
	if format.UnlessDamage(err) != nil {
		return kind{}, err
	}
	name := path.Base(a.fs.file)
	if tarfile.Match(head) || namedAs(tarSuffixes, name) && !zipfile.Match(head) {
		return a.asTar(), nil
	}
	isZip := zipfile.Match(head) || namedAs(zipSuffixes, name)
	if !isZip && a.text == nil {
		isZip, err = zipfile.MatchTail(ctx, a.bytes)
	}
	if !isZip {
		return kind{}, cmp.Or(format.UnlessDamage(err), errNoArchive)
	}
	return a.asZip(ctx, key)
}

func (a *opened) asTar() kind {
	list := func(ctx context.Context, b *members.Builder) error { return tarfile.List(ctx, a.bytes, b) }
	return kind{"tar members", list, a.openInTar}
}

func (a *opened) asZip(ctx context.Context, key index.Key) (kind, error) {
	if g, ok := a.stored.(source.Guesser); ok && a.text == nil {
		g.GuessLess(true)
	}
	whole := a.bytes
	if a.text != nil {
		size, err := a.text.Size(ctx)
		if format.UnlessDamage(err) != nil {
			return kind{}, err
		}
		whole = members.Section(a.bytes, 0, size)
	}
	files := a.fs.opener.files
	r := &zipfile.Reader{File: whole, Key: key, Engine: files.Engine, Cache: files.Cache, Owner: cache.NewOwner()}
	list := func(ctx context.Context, b *members.Builder) error { return zipfile.List(ctx, whole, b) }
	return kind{"zip members", list, r.Open}, nil
}

func (a *opened) openInTar(_ context.Context, m members.Member) (source.File, error) {
	if a.text == nil || m.Size <= smallMember {
		return tarfile.Open(a.bytes, m), nil
	}
	own := members.OfView(a.text, source.Unknown)
	return closing{tarfile.Open(own, m), func() { own.Close() }}, nil
}

func (a *opened) listHar(ctx context.Context, b *members.Builder) error {
	master, _, err := source.OpenLatest(ctx, a.fs.outer.FS, path.Join(path.Dir(a.fs.file), har.MasterIndex))
	if errors.Is(err, fs.ErrNotExist) {
		return format.Corruptf(format.NoOffset, "the Hadoop archive has no %s", har.MasterIndex)
	}
	if err != nil {
		return err
	}
	defer master.Close()
	return har.List(ctx, master, a.bytes, b)
}

// partOf returns the file that holds the bytes of a member of a Hadoop archive.
// Its Info is zero if it is missing, which is for a read to report.
func (a *opened) partOf(ctx context.Context, m members.Member) (part detect.Origin, err error) {
	name, ok := har.Part(m)
	if !ok {
		return part, index.ErrLost
	}
	part = detect.Origin{Place: &a.fs.outer, Path: path.Join(path.Dir(a.fs.file), name), Name: name}
	part.Info, err = part.Place.FS.Stat(ctx, part.Path)
	if errors.Is(err, fs.ErrNotExist) {
		part.Info, err = source.Info{}, nil
	}
	return part, err
}

// openInHar reads the part as any plain file, so that its .crc file is checked.
func (a *opened) openInHar(ctx context.Context, m members.Member) (source.File, error) {
	part, err := a.partOf(ctx, m)
	if err != nil {
		return nil, err
	}
	if part.Info == (source.Info{}) {
		return members.Refused(m.Size, format.Corruptf(format.NoOffset, "%v is missing", part)), nil
	}
	file, err := a.fs.opener.files.Open(ctx, part, source.VersionOf(part.Place.FS, part.Path, part.Info))
	if err != nil {
		return nil, err
	}
	plain, err := file.Plain(ctx, detect.Raw)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%v: %w", part, err)
	}
	_, bytes := plain.Now()
	return closing{members.Section(bytes, m.Offset, m.Size), file.Close}, nil
}
