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

	// The lineage is like the secret, but stays the same when the source grows.
	// It is zero for a source too small to be worth resuming; see prefix.go.
	lineage    [sha256.Size]byte
	version    versionID
	writing    bool
	appendable bool
	earlier    Earlier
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
	k := Key{
		witnesses: []source.Witness{version}, changed: info.Changed,
		version: versionID{info.Size, info.ModTime.UnixNano()}, writing: info.Writing,
	}
	for _, r := range []source.Range{head, tail} {
		if r.Len == 0 {
			continue
		}
		if _, err := f.ReadAt(ctx, buf.B[:r.Len], r.Off); err != nil {
			return Key{}, err
		}
		h.Write(buf.B[:r.Len])
		if r == head && info.Size >= source.Small {
			k.lineage = derive(sha256.Sum256(buf.B[:r.Len]), "hcfs lineage "+info.ID)
		}
	}
	k.secret = [sha256.Size]byte(h.Sum(nil))
	return k, nil
}

// Equal reports whether both are of one view of one version.
func (k Key) Equal(other Key) bool { return k.secret == other.secret }

func derive(secret [sha256.Size]byte, label string) [sha256.Size]byte {
	if secret == [sha256.Size]byte{} {
		return secret
	}
	mac := hmac.New(sha256.New, secret[:])
	mac.Write([]byte(label))
	return [sha256.Size]byte(mac.Sum(nil))
}

func (k Key) isZero() bool { return k.secret == Key{}.secret }

// With derives the Key of one view of k's source.
func (k Key) With(label string) Key {
	k.secret, k.lineage = derive(k.secret, label), derive(k.lineage, label)
	k.appendable, k.earlier = false, nil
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
	name := derive(k.secret, "name")
	return hex.EncodeToString(name[:16]) + suffix
}

// cipher returns the seal of one file, whose random salt makes its offsets safe as nonces.
func (k Key) cipher(salt [saltSize]byte) cipher.AEAD {
	secret := derive(k.secret, "seal "+string(salt[:]))
	block, _ := aes.NewCipher(secret[:]) // fails only on a wrong key size
	aead, _ := cipher.NewGCM(block)      // fails only on a wrong block size
	return aead
}
