// Package view is the only engine: it turns decoders into bytes with offsets.
// It knows no format.
//
// A View is a run of parts (one, for a file). A part is a run of segments, each
// the text from one seek point to the next. A segment is a run of pages, which
// are what the cache holds. The segments found so far are the View's layout, and
// the offset where they end is its frontier.
//
// # One read
//
// Reader.Read (reader.go) goes through these steps until it has its bytes.
//
//  1. If the offset is past the frontier, it tells the indexer (indexer.go) what
//     it wants, and waits. The indexer runs a scan (scan.go), which takes each
//     part's segments from a stored index or from sizes in its headers, or else
//     decodes the part on all cores and leaves the pages in the cache. The scan
//     pauses when it is ahead of what is wanted.
//  2. It finds the segment in the layout (layout.go) and asks for its pages
//     (paging.go). They come from the cache, or from a pager (pager.go): a cursor
//     opened at the segment's seek point, whose pages are checked against the
//     index's checksums. Pages of a segment that is too long to decode again and
//     again are also kept in a temporary file, the spill file (spill.go).
//  3. It returns the pages themselves, lent as a Text. If the reads so far were
//     in order, read-ahead (readahead.go) starts pagers on the segments to come.
//
// Engine.Stream and Engine.Check are a scan alone, with no index and no cache.
//
// A scan need not start at a part's start. It takes over the segments of an
// earlier scan that was interrupted, or of the source before it grew (resume.go).
//
// # Errors
//
// A cut in a part that a writer has open is no error, but that part's end.
// Damage is a fact about the source's bytes, so the View remembers it at its
// offset. An I/O error, a changed source, a cancellation or a panic
// (format.Bug) goes to those who were waiting, and the next read tries again.
//
// # Memory
//
// Work done ahead has to get one of a fixed number of tokens first. Work that a read
// waits for does not: a View can be the source of another, and the outer one could hold
// them all. A paused scan, an idle pager and a joined View's idle parts are
// parked in the cache, which evicts them when it needs the room.
//
// # Locks
//
// View.mu guards the layout, the indexer, the pagers and each Reader's
// read-ahead. All other locks come after it: those of the cache, the spill file, the
// indexes being built or saved, and the open parts. None is held while View.mu is taken.
// Nothing waits, decodes, or opens or closes a part under View.mu, so the locks
// of two Views are never held together. A function either takes View.mu and
// releases it before it returns, or has a name that ends in Locked and is called
// with it. The methods of layout and segment are all called with it.
package view
