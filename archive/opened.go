package archive

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path"
	"slices"
	"sync/atomic"

	"hcfs/archive/members"
	"hcfs/archive/tarfile"
	"hcfs/archive/zipfile"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/index"
	"hcfs/share"
	"hcfs/source"
	"hcfs/view"
)

// opened is one version of an archive. It is safe for concurrent use.
type opened struct {
	fs      *FS
	info    source.Info
	id      string
	version source.Version
	settled share.Once[bool] // whether a version that was young has turned out to be the file's last

	stored  source.File
	file    *detect.File
	text    *view.View  // nil unless the archive is compressed as a whole
	bytes   source.File // the archive itself, under any compression
	closers []func()

	lastDir atomic.Pointer[knownDir]

	list *members.List
	open func(context.Context, members.Member) (source.File, error)
}

func (a *opened) close() {
	for _, do := range slices.Backward(a.closers) {
		do()
	}
}

// holds reports whether a is still the archive that now describes.
func (a *opened) holds(ctx context.Context, now source.Info) (bool, error) {
	switch {
	case !now.SameBytes(a.info) || now.Mode != a.info.Mode || now.UID != a.info.UID || now.GID != a.info.GID:
		return false, nil
	case now.Young || !a.info.Young:
		return true, nil
	}
	return a.settled.Get(ctx, func() (bool, error) {
		match, err := a.version.Check(ctx, a.version.Fingerprint())
		if errors.Is(err, source.ErrStale) {
			return false, nil
		}
		return match != source.Differs, err
	})
}

// openArchive fails only if the archive cannot be read, or is none. Damage is kept for its listings to report.
func (f *FS) openArchive(ctx context.Context, info source.Info) (_ *opened, err error) {
	a := &opened{fs: f, info: info, version: source.VersionOf(f.outer.FS, f.file, info)}
	defer func() {
		if err != nil {
			a.close()
		}
	}()
	defer format.Contain(&err)
	version := info.AppendVersion(nil)
	if info.Young {
		version = []byte(rand.Text())
	}
	sum := sha256.Sum256(version)
	a.id = hex.EncodeToString(sum[:16])

	err = a.load(ctx)
	if format.IsDamage(err) {
		var nothing members.Builder
		nothing.Damaged(err)
		a.list, err = nothing.Finish(index.Key{}, new(index.Spool), f.opener.files.Cache), nil
	}
	return a, err
}

func (a *opened) load(ctx context.Context) error {
	o := a.fs.opener
	if err := Depth.Check(format.NoOffset, int64(a.fs.depth)); err != nil {
		return err
	}
	if err := a.openBytes(ctx); err != nil {
		return err
	}
	key, err := a.file.SourceKey(ctx)
	if err != nil {
		return err
	}
	// A stored list also says that a stream holds a tar, which spares decoding its start.
	if a.text != nil && a.loadList(ctx, key, a.asTar()) {
		return nil
	}
	k, err := a.identify(ctx, key)
	if err != nil || a.loadList(ctx, key, k) {
		return err
	}
	var b members.Builder
	if err := k.list(ctx, &b); err != nil {
		return err
	}
	a.open, a.list = k.open, b.Finish(key.With(k.label), o.spools.NewSpool(), o.files.Cache)
	if err := a.list.Save(ctx, o.store); err != nil {
		o.log.Warn("the list of an archive's members cannot be stored, so it will be made again", "archive", a.file.String(), "error", err)
	}
	return nil
}

func (a *opened) loadList(ctx context.Context, key index.Key, k kind) (found bool) {
	o := a.fs.opener
	a.open, a.list = k.open, members.Load(ctx, o.store, key.With(k.label), o.files.Cache)
	return a.list != nil
}

// openBytes opens the archive's file, and the view of it if it is compressed.
// That view has the same stored index as the one under the archive's listed name.
func (a *opened) openBytes(ctx context.Context) (err error) {
	f, files := a.fs, a.fs.opener.files
	a.stored, err = a.version.Open(ctx)
	if err != nil {
		return err
	}
	from := detect.Origin{Place: &f.outer, Path: f.file, Info: a.info, Name: path.Base(f.file), Policy: detect.IfAble}
	head, err := readHead(ctx, a.stored)
	if f.isHar || tarfile.Match(head) || zipfile.Match(head) {
		from.Policy = detect.Never // a tar starts with a name, which may look like any magic number
	}
	a.file = files.Adopt(from, a.version, a.stored)
	a.closers = append(a.closers, a.file.Close)
	if err != nil {
		return err
	}
	plain, err := a.file.Plain(ctx, detect.Default)
	if err != nil {
		return err
	}
	if plain != nil {
		_, a.bytes = plain.Now()
		return nil
	}
	a.text = files.Engine.New(view.OnePart(from.String(), a.info.Size, func(ctx context.Context) (view.Source, error) {
		return a.file.Source(ctx, detect.Default, func() {}), nil
	}), nil)
	shared := members.OfView(a.text, source.Unknown)
	a.bytes, a.closers = shared, append(a.closers, func() { shared.Close() })
	return nil
}

func readHead(ctx context.Context, f source.File) ([]byte, error) {
	head := make([]byte, 512)
	n, err := f.ReadAt(ctx, head, 0)
	if format.IsEnd(err) {
		err = nil
	}
	return head[:n], err
}

// openMember returns the bytes of a file, or of a link that keeps its target there.
func (a *opened) openMember(ctx context.Context, m members.Member) (source.File, error) {
	if m.Refusal != "" {
		return members.Refused(m.Size, format.Unsupportedf(format.NoOffset, "%s", m.Refusal)), nil
	}
	return a.open(ctx, m)
}

// closing is a File with something more to close after it.
type closing struct {
	source.File
	then func()
}

func (c closing) Prefetch(ctx context.Context, ranges []source.Range) {
	source.Prefetch(ctx, c.File, ranges...)
}

func (c closing) Close() error {
	defer c.then()
	return c.File.Close()
}
