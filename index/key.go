package index

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"hcfs/cache"
	"hcfs/source"
)

// sampleSize is how much of each end of a source goes into its Key.
const sampleSize = 16 << 10

// A Key finds, seals and vouches for the index of one view. Only someone who
// can read the view's sources can work it out. The zero Key stores nothing.
type Key struct {
	secret [sha256.Size]byte

	// The secret leaves out a source's ctime and its middle, so that an index
	// survives a rename. The witnesses, one for each source, speak for those.
	witnesses []source.Witness
	changed   time.Time // the latest ctime of the sources
	filtered  bool
	retyped   func() bool
}

// KeyOf derives a source's Key from its Info and the bytes at its ends. f is an open version.
func KeyOf(ctx context.Context, f source.File, info source.Info, version source.Witness) (Key, error) {
	h := sha256.New()
	fmt.Fprintf(h, "hcfs source %d %d %q\n", info.Size, info.ModTime.UnixNano(), info.ID)
	head := source.Range{Len: min(info.Size, sampleSize)}
	tail := source.Range{Off: max(head.Len, info.Size-sampleSize)}
	tail.Len = info.Size - tail.Off
	source.Prefetch(ctx, f, head, tail)
	buf := cache.NewBuffer(sampleSize)
	defer buf.Release()
	for _, r := range []source.Range{head, tail} {
		if r.Len == 0 {
			continue
		}
		if _, err := f.ReadAt(ctx, buf.B[:r.Len], r.Off); err != nil {
			return Key{}, err
		}
		h.Write(buf.B[:r.Len])
	}
	return Key{secret: [sha256.Size]byte(h.Sum(nil)), witnesses: []source.Witness{version}, changed: info.Changed}, nil
}

func (k Key) isZero() bool { return k.secret == Key{}.secret }

// With derives the Key of one view of k's source.
func (k Key) With(label string) Key {
	if !k.isZero() {
		mac := hmac.New(sha256.New, k.secret[:])
		mac.Write([]byte(label))
		k.secret = [sha256.Size]byte(mac.Sum(nil))
	}
	return k
}

// And derives the Key of a view that draws on k's sources and on one more.
func (k Key) And(next Key, label string) Key {
	next = next.With(fmt.Sprintf("%s %x", label, k.secret))
	next.witnesses = append(k.witnesses, next.witnesses...)
	if k.changed.After(next.changed) {
		next.changed = k.changed
	}
	return next
}

// Filtered marks the Key of a view that leaves rows out. The checksums of
// such a view's pages cannot show that a source has gained a row for it.
func (k Key) Filtered() Key {
	k.filtered = true
	return k
}

// UnlessRetyped keeps an index of version 1 or 2 from serving if retyped reports that the view
// now shows a type in another way. That takes a footer or a stream's first block to find
// out, which a label would cost every view, and so it is asked only when such an index is found.
func (k Key) UnlessRetyped(retyped func() bool) Key {
	k.retyped = retyped
	return k
}

// Named returns a Key that is no secret, for notes kept on this machine alone.
func Named(name string) Key { return Key{secret: sha256.Sum256([]byte("hcfs note " + name))} }

const suffix = ".idx"

func (k Key) fileName() string {
	name := k.With("name")
	return hex.EncodeToString(name.secret[:16]) + suffix
}

// cipher returns the seal of one file, whose random salt makes its offsets safe as nonces.
func (k Key) cipher(salt [saltSize]byte) cipher.AEAD {
	secret := k.With("seal " + string(salt[:])).secret
	block, _ := aes.NewCipher(secret[:]) // fails only on a wrong key size
	aead, _ := cipher.NewGCM(block)      // fails only on a wrong block size
	return aead
}
