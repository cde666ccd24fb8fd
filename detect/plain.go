package detect

import (
	"context"
	"sync"

	"hcfs/format"
	"hcfs/source"
)

// Plain is a source that is shown as it is stored. It can grow while it is open.
type Plain struct {
	file *File
	form Form

	mu    sync.Mutex
	info  source.Info
	bytes source.File
}

// Plain returns nil if the source has to be decoded to give a form, or is damaged.
func (f *File) Plain(ctx context.Context, form Form) (*Plain, error) {
	if f.Policy != Never && f.Info.Size < longestMagic && byName(f.Name) != nil && f.FindWriter().Writing {
		return nil, nil // its writer has yet to flush a header
	}
	outer, err := f.outermost(ctx)
	if err != nil || outer != nil || form == Meta || form.Tabular() && f.Info.Size > 0 {
		return nil, format.UnlessDamage(err)
	}
	bytes, err := f.verified(ctx)
	if err != nil {
		return nil, err
	}
	return &Plain{file: f, form: form, info: f.Info, bytes: bytes}, nil
}

// Now returns the source as it was opened, or has grown since.
func (p *Plain) Now() (source.Info, source.File) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.info, p.bytes
}

// HasCRC reports whether reads are checked against a .crc file.
func (p *Plain) HasCRC() bool {
	_, bytes := p.Now()
	return bytes != p.file.metered
}

// Grow takes in what has been appended.
func (p *Plain) Grow(ctx context.Context) error {
	growing, ok := p.file.stored.(source.Growing)
	if !ok {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	info, err := growing.Grow(ctx)
	if err != nil || info.Size <= p.info.Size {
		return err
	}
	// It may have been too short to show its format, as is a gzip file that its writer has only just made.
	if p.info.Size < headSize {
		outer, err := p.file.identifyStored(ctx)
		if outer != nil || format.IsDamage(err) || p.form.Tabular() {
			return source.ErrStale
		}
		if err != nil {
			return err
		}
	}
	p.info, p.bytes = info, p.file.metered // no .crc file speaks for the new bytes
	return nil
}
