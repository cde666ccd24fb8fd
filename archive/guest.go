package archive

import (
	"context"

	"hcfs/source"
)

// As lets who in only if they may read the archive, and then goes by its members' mode bits.
func (f *FS) As(who *source.User, inside string) source.Guest {
	return guest{FS: f, who: who, byMode: source.As(struct{ source.FS }{f}, who, inside)}
}

type guest struct {
	*FS
	who    *source.User // nil for this process
	byMode source.Guest
}

// enter asks the outer store afresh, since only it knows of access control lists.
func (g guest) enter(ctx context.Context) error {
	if g.who == nil {
		return nil
	}
	outer := source.As(g.outer.FS, g.who, "")
	info, err := outer.Stat(ctx, g.file)
	if err != nil {
		return err
	}
	return outer.Permit(ctx, g.file, info, source.Read)
}

func (g guest) Stat(ctx context.Context, path string) (source.Info, error) {
	if err := g.enter(ctx); err != nil {
		return source.Info{}, err
	}
	return g.byMode.Stat(ctx, path)
}

func (g guest) List(ctx context.Context, dir string) ([]source.Entry, error) {
	if err := g.enter(ctx); err != nil {
		return nil, err
	}
	return g.byMode.List(ctx, dir)
}

func (g guest) Permit(ctx context.Context, path string, info source.Info, want source.Right) error {
	if g.who == nil {
		return nil
	}
	if err := g.enter(ctx); err != nil {
		return err
	}
	if err := g.byMode.Permit(ctx, path, info, want); err != nil || !info.Mode.IsRegular() || want != source.Read {
		return err
	}
	// The right to read today's archive is none to a member of the one that it has replaced.
	return g.with(ctx, func(a *opened) error {
		m, err := a.same(ctx, path, info)
		if err != nil || !g.isHar {
			return err
		}
		part, err := a.partOf(ctx, m)
		if err != nil || part.Info == (source.Info{}) {
			return err
		}
		return source.As(g.outer.FS, g.who, "").Permit(ctx, part.Path, part.Info, source.Read)
	})
}
