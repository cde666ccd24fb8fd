package local

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"hcfs/source"
)

// A version is one state of a local file.
//
// Each read is followed by a stat. While the times stay as they were, that is
// all the checking it needs, and its blocks are added to a digest. Times cannot
// tell a rename or an append from a rewrite, and young times tell nothing. So
// in those cases all the blocks read so far are read again, and must still add
// up to the digest. Then everything that was ever returned is of one state of the file.
type version struct {
	disk FS
	path string

	mu       sync.Mutex
	info     source.Info // as it was first seen, or has grown to
	verified source.Info // the last state that was found to hold this version
	seen     source.Info // the last state that was seen at all
	stale    bool        // the version has gone, for good

	read     digest   // of all that has been read
	borrowed []digest // of what stored indexes were made from, until that is read too

	// While the file is open and keeps changing, a block in sums is checked by itself.
	sums  sumTable
	files int

	nextGrowth time.Time
}

const (
	// A write sets a file's time before its size, so an append can look like an overwrite for a moment.
	appendWait = 100 * time.Millisecond

	// A write also sets the times before it copies its bytes, which can take this long.
	longestWrite = time.Minute
)

func (l FS) Track(path string, info source.Info) source.Version {
	return &version{disk: l, path: path, info: info, verified: info, seen: info}
}

func (l FS) OpenLatest(_ context.Context, path string) (source.Version, source.File, source.Info, error) {
	fd, info, err := l.openRegular(path)
	if err != nil {
		return nil, nil, info, err
	}
	v := &version{disk: l, path: path, info: info, verified: info, seen: info, files: 1}
	return v, &file{version: v, fd: fd}, info, nil
}

func (l FS) openRegular(path string) (int, source.Info, error) {
	fd, err := l.open(path, 0)
	if err != nil {
		return -1, source.Info{}, err
	}
	info, err := statOpen(fd)
	if err == nil && !info.Mode.IsRegular() {
		err = source.ErrNotRegular
	}
	if err != nil {
		unix.Close(fd)
		return -1, info, err
	}
	if !info.Young && time.Since(info.Changed).Abs() < longestWrite {
		awaitWriter(fd)
	}
	return fd, info, nil
}

// awaitWriter waits for a write that is in progress. Most filesystems make this kind of seek do that.
func awaitWriter(fd int) { _, _ = unix.Seek(fd, 0, unix.SEEK_DATA) }

func (v *version) Open(ctx context.Context) (source.File, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.info.Mode.IsRegular() {
		return nil, source.ErrNotRegular
	}
	fd, now, err := v.disk.openRegular(v.path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, source.ErrNotRegular) {
		return nil, source.ErrStale
	}
	if err != nil {
		return nil, err
	}
	switch {
	case v.stale || !now.SameFile(v.info):
		err = source.ErrStale
	case now.SameBytes(v.verified):
	case len(v.read.blocks) > 0 || len(v.borrowed) > 0:
		err = v.verify(ctx, fd, nil)
	case onlyAttributesChanged(v.verified, now):
		v.verified = now
	default:
		err = source.ErrStale // nothing could tell an append from a rewrite
	}
	if err != nil {
		unix.Close(fd)
		return nil, err
	}
	v.files++
	return &file{version: v, fd: fd}, nil
}

// onlyAttributesChanged reports whether a new link, mode or owner accounts for a
// file's new ctime. With no such cause, it may be a rewrite whose mtime was put back.
func onlyAttributesChanged(old, now source.Info) bool {
	if old.Young || now.Size != old.Size || !now.ModTime.Equal(old.ModTime) {
		return false
	}
	return now.Links != old.Links || now.Mode != old.Mode || now.UID != old.UID || now.GID != old.GID
}

func (v *version) Fingerprint() []byte {
	v.mu.Lock()
	defer v.mu.Unlock()
	f := fingerprint{digests: append([]digest{v.read}, v.borrowed...)}
	if !v.info.Writing && !v.verified.Young && v.verified.Size == v.info.Size && v.verified.ModTime.Equal(v.info.ModTime) {
		f.changed = v.verified.Changed.UnixNano()
	}
	return f.encode()
}

func (v *version) Check(ctx context.Context, encoded []byte) (source.Match, error) {
	v.mu.Lock()
	stored, ok := parseFingerprint(encoded, v.info.Size)
	untouched := ok && !v.info.Writing && stored.changed == v.verified.Changed.UnixNano()
	if untouched {
		v.borrow(stored.digests)
	}
	v.mu.Unlock()
	switch {
	case untouched:
		return source.Untouched, nil
	case !ok:
		return source.Differs, nil
	}
	f, err := v.Open(ctx)
	if err != nil {
		return source.Differs, err
	}
	defer f.Close()
	return v.compare(ctx, f.(*file).fd, stored.digests)
}

// borrow makes a later change of the file be checked against what an index was made from, too.
func (v *version) borrow(digests []digest) {
	for _, d := range digests {
		if !slices.ContainsFunc(v.borrowed, d.equal) {
			v.borrowed = append(v.borrowed, d)
		}
	}
}

func (v *version) compare(ctx context.Context, fd int, digests []digest) (source.Match, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if err := v.verify(ctx, fd, unionOf(digests)); err != nil {
		return source.Differs, err
	}
	for _, d := range digests {
		if !v.sums.confirms(d) {
			return source.Differs, nil
		}
	}
	return source.Reread, nil
}

func unionOf(digests []digest) (all blockSet) {
	for _, d := range digests {
		for _, blocks := range d.blocks {
			all = all.with(blocks)
		}
	}
	return all
}

// From here on, version.mu is held.

// isQuiet reports whether the times in now prove that the file still holds this version.
func (v *version) isQuiet(now source.Info) bool {
	return !v.stale && !v.info.Writing && !v.verified.Young && now.SameBytes(v.verified)
}

// look returns the file's state. It fails if that cannot have come from appends and renames alone.
func (v *version) look(fd int) (source.Info, error) {
	for waited := time.Duration(0); !v.stale; waited += time.Millisecond {
		now, err := statOpen(fd)
		switch {
		case err != nil:
			return now, err
		case now.Size > v.seen.Size, now.Size == v.seen.Size && now.ModTime.Equal(v.seen.ModTime):
			v.seen = now
			return now, nil
		case now.Size < v.seen.Size, waited >= appendWait:
			v.stale = true
		default:
			awaitWriter(fd)
			time.Sleep(time.Millisecond)
		}
	}
	return source.Info{}, source.ErrStale
}

// verify puts the sums of some more blocks in v.sums, and makes sure that they
// are of the same version as all that has been read. The new blocks are read first:
// if the old ones are unchanged after that, there was a moment when the file had them all.
func (v *version) verify(ctx context.Context, fd int, more blockSet) error {
	before, err := v.look(fd)
	if err != nil {
		return err
	}
	awaitWriter(fd)
	if err := v.sumBlocks(ctx, fd, more); err != nil {
		return err
	}
	now, err := v.look(fd)
	if err != nil {
		return err
	}
	if !v.isQuiet(now) {
		digests := append([]digest{{slices.Clone(v.read.blocks), v.read.total}}, v.borrowed...)
		more = unionOf(digests)
		if err := v.sumBlocks(ctx, fd, more); err != nil {
			return err
		}
		v.stale = slices.ContainsFunc(digests, func(d digest) bool { return !v.sums.confirms(d) })
		if _, err := v.look(fd); err != nil {
			return err
		}
		// If the file has changed again meanwhile, the next stat differs from before.
		v.verified, v.borrowed = before, nil
	}
	for _, blocks := range more {
		v.sums.blocks = v.sums.blocks.with(blocks)
	}
	return nil
}

// sumBlocks reads blocks for their sums alone, which go to v.sums and v.read.
func (v *version) sumBlocks(ctx context.Context, fd int, set blockSet) error {
	return eachSum(ctx, fd, set, v.info.Size, func(first int64, sums []uint32) error {
		if !v.sums.put(first, sums) {
			v.stale = true
			return source.ErrStale
		}
		v.read.add(first, sums)
		return nil
	})
}

// around returns the blocks to verify for a read of a file that keeps changing.
// Verifying costs as much as all that has been read, so it has to happen less and
// less often: each time after the first takes in three times that much, in the direction of reading.
func (v *version) around(wanted span) blockSet {
	ahead := 3 * v.sums.blocks.count()
	if v.read.blocks.has(wanted.end) && !v.read.blocks.has(wanted.first-1) {
		return blockSet{{max(wanted.first-ahead, 0), wanted.end}}
	}
	return blockSet{{wanted.first, min(wanted.end+ahead, spanOf(0, v.info.Size).end)}}
}

// grow makes what has been appended part of the version.
func (v *version) grow(ctx context.Context, fd int) error {
	// The reader is about to read the new bytes. Their sums save it another verification.
	const summedAhead = 16 << 20
	began := time.Now()
	now, err := v.look(fd)
	if err != nil || now.Size == v.info.Size || began.Before(v.nextGrowth) {
		return err
	}
	added := spanOf(v.info.Size, min(now.Size, v.info.Size+summedAhead))
	var sums []uint32
	err = eachSum(ctx, fd, blockSet{added}, now.Size, func(_ int64, more []uint32) error {
		sums = append(sums, more...)
		return nil
	})
	if err != nil {
		return err
	}
	lastOld := spanOf(added.first*blockSize, v.info.Size)
	if err := v.verify(ctx, fd, blockSet{lastOld}); err != nil {
		return err
	}
	if v.read.blocks.has(added.first) { // it was a short block, and has another sum now
		v.read.total += term(added.first, sums[0]) - term(added.first, *v.sums.at(added.first))
		*v.sums.at(added.first) = sums[0]
	}
	v.sums.put(added.first, sums)
	v.read.add(added.first, sums)
	v.info, v.sums.blocks = now, v.sums.blocks.with(added)
	// Following a log of which much has been read must not keep a core busy.
	if cost := time.Since(began); v.read.blocks.count() > summedAhead/blockSize {
		v.nextGrowth = time.Now().Add(4 * cost)
	}
	return nil
}
