package fusefs

// placeholderSize stands for a size that is not known. No read stops short of it.
const placeholderSize = 1 << 60

// A sizeState says what the kernel may believe of a node's size. The package
// comment explains the states, and draws the ways between them.
type sizeState int

const (
	placeholder sizeState = iota // unknown, and the node has not been opened
	awaited                      // unknown, and the node has been opened
	measured                     // learnt after the kernel was given the placeholder
	guessed                      // the source's size stands in, so the node cannot be opened
	exact                        // known from the start, and the same for every lookup
	growing                      // known from the start, and may rise: a plain file's, or an exact one's after an append
)

// A size is a regular file's size and its state. The zero value is the placeholder.
type size struct {
	state   sizeState
	bytes   int64 // unless the state is placeholder or awaited
	damaged bool  // the last of the bytes stands for damage
}

// exactSize gives a damaged view one byte past its good ones, so that a read to the end meets the error.
func exactSize(good int64, damage error) size {
	if damage != nil {
		return size{state: exact, bytes: good + 1, damaged: true}
	}
	return size{state: exact, bytes: good}
}

func growingSize(bytes int64) size { return size{state: growing, bytes: bytes} }
func guessedSize(bytes int64) size { return size{state: guessed, bytes: bytes} }

// afterOpen is the size of a node that has been opened. ok is false if it must not be.
func (z size) afterOpen() (_ size, ok bool) {
	if z.state == placeholder {
		z.state = awaited
	}
	return z, z.state != guessed
}

// afterMeasuring takes in the true size. A node that was born with its size keeps that.
func (z size) afterMeasuring(good int64, damage error) size {
	if !z.unknown() && z.state != measured {
		return z
	}
	z = exactSize(good, damage)
	z.state = measured
	return z
}

// afterGuessing lets the source's size stand in. ok is false if it is too late for that.
func (z size) afterGuessing(sourceBytes int64) (_ size, ok bool) {
	if z.state == placeholder {
		z = guessedSize(sourceBytes)
	}
	return z, z.state == guessed
}

func (z size) unknown() bool { return z.state == placeholder || z.state == awaited }

// reported is the size for a reply. ok is false if the reply has to wait until the node is measured.
func (z size) reported() (bytes int64, ok bool) {
	if z.unknown() {
		return placeholderSize, z.state == placeholder
	}
	return z.bytes, true
}

// shared reports whether later lookups of the name may be given the same node.
func (z size) shared() bool { return z.state == exact }

// cached reports whether read(2) may use the page cache. A damaged view does
// not, since the kernel fails whole pages and so would lose good bytes.
func (z size) cached() bool { return z.state == growing || z.state == exact && !z.damaged }

// contradictedBy reports whether a read that gave n bytes at off, and then met
// the end or did not, shows that an exact size is not the view's.
func (z size) contradictedBy(off int64, n int, atEnd bool) bool {
	if z.state != exact || z.damaged {
		return false
	}
	end := off + int64(n)
	return n > 0 && end > z.bytes || atEnd && end < z.bytes
}
