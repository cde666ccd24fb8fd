package detect

import (
	"context"
	"time"

	"hcfs/index"
	"hcfs/share"
	"hcfs/source"
)

// longestMagic is how many bytes it takes to know any format by its start.
const longestMagic = 10

// FindWriter brings Info up to date on whether a writer has the source open, and
// returns it. It has to come before f is shared.
func (f *File) FindWriter() source.Info {
	if watched, ok := f.stored.(source.Watched); ok {
		f.Info = watched.FindWriter()
	}
	return f.Info
}

// KeepKey has f's source key kept in key, which all Files of one version may
// share. A key that was made before an append spares reading the old version after it.
func (f *File) KeepKey(key *share.Once[index.Key]) { f.key = key }

// Next opens the source as it is now, if it has grown, and otherwise returns nil.
// It fails with source.ErrStale if the source no longer starts with f's bytes.
func (f *File) Next(ctx context.Context) (*File, source.Version, error) {
	if f.Place.Remote && !f.Place.Appends {
		return nil, nil, nil
	}
	version, stored, info, err := source.Next(ctx, f.Place.FS, f.Path, f.stored, f.Info)
	if err != nil || stored == nil {
		return nil, nil, err
	}
	from := f.Origin
	from.Info = info
	next := f.opener.Adopt(from, version, stored)
	next.FindWriter()
	if err := next.continues(ctx, f); err != nil {
		next.Close()
		return nil, nil, err
	}
	return next, version, nil
}

// continues fails unless f has the bytes that were at both ends of old, in a format that can be appended to.
func (f *File) continues(ctx context.Context, old *File) error {
	was, err := old.SourceKey(ctx)
	if err != nil {
		return err
	}
	now, err := f.keyAt(ctx, old.Info.Size, old.Info.ModTime)
	if err == nil && !now.Equal(was) {
		return source.ErrStale
	}
	return err
}

// keyAt returns the source key of a version that had only f's first bytes.
func (f *File) keyAt(ctx context.Context, size int64, modTime time.Time) (index.Key, error) {
	info := f.Info
	info.Size, info.ModTime = size, modTime
	return index.KeyOf(ctx, f.stored, info, nil)
}

// appendableKey is Key for a view whose index can be extended when the source
// grows. holds, if not nil, says whether that is so for what is inside the wrapping.
func (f *File) appendableKey(ctx context.Context, label string, holds func(context.Context) bool) (index.Key, error) {
	key, err := f.Key(ctx, label)
	if err != nil || f.IsPipe() || f.Info.Size < source.Small {
		return key, err
	}
	if outer, _ := f.outermost(ctx); outer != nil && outer.footer {
		return key, nil
	}
	return key.Appendable(func(ctx context.Context, size int64, modTime time.Time) (index.Key, error) {
		if holds != nil && !holds(ctx) {
			return index.Key{}, nil
		}
		old, err := f.keyAt(ctx, size, modTime)
		return old.With(label), err
	}), nil
}

// ReadsFromStart reports whether the source has no footer, so that an append can only add to its text.
func (f *File) ReadsFromStart(ctx context.Context) bool {
	c, err := f.unwrap(ctx)
	return err != nil || c.inner == nil || !c.inner.footer
}
