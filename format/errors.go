package format

import (
	"errors"
	"fmt"
	"io"
	"math"
)

// Both errors are facts about a source's bytes, so they are remembered. Any
// other error, such as a failed read, is passed up as it is and tried again.
var (
	ErrCorrupt     = errors.New("damaged")
	ErrUnsupported = errors.New("unsupported")
)

// NoOffset is the offset given by code that does not know where its bytes lie.
const NoOffset = -1

// An Error says why a source's bytes cannot be decoded.
type Error struct {
	Class  error // ErrCorrupt or ErrUnsupported
	SrcOff int64 // byte offset in the source, or NoOffset
	Cause  string

	// Taints counts the output bytes just before the failure, those before the
	// cursor's start included, that a late checksum no longer vouches for.
	Taints int64

	// Cut says that the source ends too soon, and that all before its end may be good.
	Cut bool
}

func (e *Error) Error() string {
	if e.SrcOff == NoOffset {
		return fmt.Sprintf("%v: %s", e.Class, e.Cause)
	}
	return fmt.Sprintf("%v at byte %d: %s", e.Class, e.SrcOff, e.Cause)
}

func (e *Error) Unwrap() error { return e.Class }

// Corruptf reports damage at a source offset.
func Corruptf(srcOff int64, cause string, args ...any) *Error {
	return &Error{Class: ErrCorrupt, SrcOff: srcOff, Cause: fmt.Sprintf(cause, args...)}
}

// Cutf reports a source that ends in the middle of something, as one does that is still being written.
func Cutf(srcOff int64, cause string, args ...any) *Error {
	e := Corruptf(srcOff, cause, args...)
	e.Cut = true
	return e
}

// IsCut reports whether err is damage that more bytes at the source's end could mend.
func IsCut(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Cut
}

// Unsupportedf reports a valid source that hcfs cannot read.
func Unsupportedf(srcOff int64, cause string, args ...any) *Error {
	return &Error{Class: ErrUnsupported, SrcOff: srcOff, Cause: fmt.Sprintf(cause, args...)}
}

// At places a block codec's error at its container's offset. Other errors, and
// nil, pass through.
func At(srcOff int64, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{Class: e.Class, SrcOff: srcOff, Cause: e.Cause}
	}
	return err
}

// IsEnd reports whether err is the end of a source or a cursor, which is io.EOF
// itself. An error that only wraps it, as a dropped connection's may, is a failed read.
func IsEnd(err error) bool {
	return err == io.EOF //nolint:errorlint // see above
}

// IsDamage reports whether err would come again from the same bytes.
func IsDamage(err error) bool {
	return errors.Is(err, ErrCorrupt) || errors.Is(err, ErrUnsupported)
}

// TaintAll makes a failed check of some text refuse all that was made of that text.
func TaintAll(err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		all := *e
		if all.Taints > 0 {
			all.Taints = math.MaxInt64 / 2
		}
		return &all
	}
	return err
}

// UnlessDamage returns nil for damage, which some callers leave for a read to report.
func UnlessDamage(err error) error {
	if IsDamage(err) {
		return nil
	}
	return err
}
