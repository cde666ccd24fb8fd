//go:build linux

package integration

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"hcfs/integration/rig"
)

// A sight is what one call has shown of a view.
type sight struct {
	call   string
	off    int
	data   []byte
	atEnd  bool // nothing comes after data
	isSize bool // and the view does reach off
}

func sizeSight(call string, size int64) sight {
	return sight{call: call, off: int(size), atEnd: true, isSize: true}
}

func (s sight) String() string {
	return fmt.Sprintf("%s of %d bytes at %d (the end: %t)", s.call, len(s.data), s.off, s.atEnd)
}

// A modelVersion is a view's text at one time.
type modelVersion struct {
	madeBy modelChange
	size   int
	text   *[]byte // the view of one file shows later appends too, so this may grow past size
}

func (v modelVersion) fits(s sight) bool {
	text, end := *v.text, s.off+len(s.data)
	if s.atEnd && end < v.size || s.isSize && end > len(text) {
		return false
	}
	return bytes.HasPrefix(text[min(s.off, len(text)):], s.data)
}

type modelChange string

const (
	appended   modelChange = "append"
	replaced   modelChange = "replace"
	sameSize   modelChange = "rewrite to the same size and time"
	longerAnew modelChange = "longer rewrite"
)

// modelPlans are the changes that a view may undergo in a round.
var modelPlans = [][]modelChange{
	nil,
	{appended, appended, replaced},
	{appended, replaced, sameSize, longerAnew},
}

// A modelSource is a file made of pieces of text, such as gzip members.
type modelSource struct {
	path    string
	pieces  [][]byte
	encode  func(pieces [][]byte) []byte
	appends bool // more pieces only add to its bytes

	live    bool       // it ends too soon, and a writer has it open
	writers []*os.File // of each file that has had its name in this round
}

// A modelView is a name in the mount, with every text that it has had in this round.
type modelView struct {
	name    string
	header  string
	sources []*modelSource
	plain   bool

	plan []modelChange

	// A write in place takes time, and what is opened meanwhile is no version at
	// all. So opens wait for it. Calls on handles that are already open do not.
	writing sync.RWMutex

	mu       sync.Mutex
	versions []modelVersion
	done     []modelChange // so versions[len(done)] is on the disk
}

func eachPiece(encode func([]byte) []byte) func([][]byte) []byte {
	return func(pieces [][]byte) (stored []byte) {
		for _, piece := range pieces {
			stored = append(stored, encode(piece)...)
		}
		return stored
	}
}

// parquetOfLines writes a row group for each piece, and a row for each line.
func parquetOfLines(pieces [][]byte) []byte {
	type row struct {
		Line string `parquet:"line"`
	}
	var out bytes.Buffer
	w := parquet.NewGenericWriter[row](&out)
	for _, piece := range pieces {
		var rows []row
		for line := range strings.Lines(string(piece)) {
			rows = append(rows, row{strings.TrimSuffix(line, "\n")})
		}
		_, _ = w.Write(rows) // to memory
		_ = w.Flush()
	}
	w.Close()
	return out.Bytes()
}

func modelViews(t *testing.T, r *rand.Rand, dir string) []*modelView {
	packer, err := zstd.NewWriter(nil)
	rig.Must(t, err)
	stream := func(name string, encode func([]byte) []byte) *modelSource {
		return &modelSource{path: name, encode: eachPiece(encode), appends: true}
	}
	zst := func(text []byte) []byte { return packer.EncodeAll(text, nil) }
	views := []*modelView{
		{name: "a.log", sources: []*modelSource{stream("a.log.gz", rig.Gzip)}},
		{name: "b.log", sources: []*modelSource{stream("b.log.zst", zst)}},
		{name: "000000_0", sources: []*modelSource{stream("000000_0", rig.Gzip)}},
		{name: "t.csv", header: "line\n", sources: []*modelSource{{path: "t.parquet", encode: parquetOfLines}}},
		{name: "plain.log", plain: true, sources: []*modelSource{stream("plain.log", bytes.Clone)}},
		{name: "syslog", plain: true, sources: []*modelSource{stream("syslog", bytes.Clone)}},
		{name: "d.txt", sources: []*modelSource{stream("d/0.gz", rig.Gzip), stream("d/1.log", bytes.Clone), stream("d/2.zst", zst)}},
	}
	for _, f := range liveFormats() {
		source := &modelSource{path: f.source, encode: f.encode, appends: true, live: true}
		views = append(views, &modelView{name: f.view, header: f.header, sources: []*modelSource{source}})
	}
	for _, v := range views {
		for _, s := range v.sources {
			s.pieces, s.path = somePieces(r), rig.Write(t, dir, s.path, nil)
			rig.Must(t, s.replace(s.encode(s.pieces)))
			t.Cleanup(func() { s.closeWriters(0) })
		}
		v.record(replaced)
	}
	return views
}

// replace puts another file in the source's place. A live one has its writer from the start.
func (s *modelSource) replace(stored []byte) error {
	if !s.live {
		return replaceFile(s.path, stored)
	}
	w, err := os.CreateTemp(filepath.Dir(s.path), ".new")
	if err != nil {
		return err
	}
	s.writers = append(s.writers, w)
	_, err = w.Write(stored)
	return errors.Join(err, os.Rename(w.Name(), s.path))
}

// closeWriters closes all but the newest few.
func (s *modelSource) closeWriters(keep int) {
	for ; len(s.writers) > keep; s.writers = s.writers[1:] {
		s.writers[0].Close()
	}
}

// somePiece often ends on a page boundary, where the kernel sees no short read.
func somePiece(r *rand.Rand) []byte {
	size := 4096 * (1 + r.IntN(1<<r.IntN(7)))
	if r.IntN(3) > 0 {
		size -= r.IntN(4000)
	}
	return append(rig.Log(r.Uint64(), size)[:size-2], ".\n"...)
}

func somePieces(r *rand.Rand) (pieces [][]byte) {
	for range 2 + r.IntN(5) {
		pieces = append(pieces, somePiece(r))
	}
	return pieces
}

// begin starts a round, in which only the newest version is known.
func (v *modelView) begin(plan []modelChange) {
	v.plan, v.versions, v.done = plan, slices.Clone(v.versions[len(v.versions)-1:]), nil
	for _, s := range v.sources {
		s.closeWriters(1)
	}
}

func (v *modelView) mayFailToOpen() bool { return len(v.plan) > 0 }

func (v *modelView) rewrites() bool {
	return slices.Contains(v.plan, sameSize) || slices.Contains(v.plan, longerAnew)
}

// mayFailWhileOpen also holds for a table, which opens its parts as it comes to them.
func (v *modelView) mayFailWhileOpen() bool {
	return v.rewrites() || len(v.plan) > 0 && len(v.sources) > 1
}

// record notes the version that the sources are about to have.
func (v *modelView) record(change modelChange) {
	text := []byte(v.header)
	for _, s := range v.sources {
		text = append(text, bytes.Join(s.pieces, nil)...)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	next := modelVersion{change, len(text), &text}
	if len(v.sources) == 1 && change == appended {
		next.text = v.versions[len(v.versions)-1].text
		*next.text = text
	}
	v.versions = append(v.versions, next)
}

// change makes one change of the plan to one source. Only one goroutine calls it.
func (v *modelView) change(r *rand.Rand) error {
	s, change := v.sources[r.IntN(len(v.sources))], v.plan[r.IntN(len(v.plan))]
	was, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	if change == appended && !s.appends || was.Size() > 1<<20 {
		change = replaced
	}
	switch change {
	case appended:
		s.pieces = append(s.pieces, somePiece(r))
	case replaced:
		s.pieces = somePieces(r)
	case sameSize:
		i := r.IntN(len(s.pieces) - 1)
		s.pieces[i], s.pieces[i+1] = s.pieces[i+1], s.pieces[i]
	case longerAnew:
		s.pieces = somePieces(r)
		for int64(len(s.encode(s.pieces))) <= was.Size() {
			s.pieces = append(s.pieces, somePieces(r)...)
		}
	}
	stored := s.encode(s.pieces)
	// No listing of several parts is atomic either.
	if change != replaced || len(v.sources) > 1 {
		v.writing.Lock()
		defer v.writing.Unlock()
	}
	v.record(change)
	switch change {
	case appended:
		err = appendTo(s.path, stored[was.Size():])
	case replaced:
		err = s.replace(stored)
	case sameSize:
		err = errors.Join(overwrite(s.path, stored), os.Chtimes(s.path, time.Time{}, was.ModTime()))
	case longerAnew:
		err = overwrite(s.path, stored)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.done = append(v.done, change)
	return err
}

// overwrite rewrites a file without emptying it first.
func overwrite(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Truncate(int64(len(data))), f.Close())
}

// A span is the versions from first up to, but not including, end.
type span struct{ first, end int }

// whileWhole runs an open or a stat, and returns the versions that it may have
// found. A plain file has to be fresh; any other view may be from earlier in the round.
func (v *modelView) whileWhole(call func() error) (span, error) {
	v.writing.RLock()
	defer v.writing.RUnlock()
	oldest := 0
	if v.plain {
		oldest = len(v.history())
	}
	err := call()
	v.mu.Lock()
	defer v.mu.Unlock()
	return span{oldest, len(v.versions)}, err
}

// history is the changes that have been made in this round.
func (v *modelView) history() []modelChange {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.done
}

// check fails unless one of the versions fits all the sights.
func (v *modelView) check(found span, sights []sight) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.rewrites() {
		found.end = len(v.versions) // a rewrite may show, if nothing that was read before says otherwise
	}
	possible := slices.Clone(v.versions[found.first:found.end])
	// If a plain file is appended to and then changed only where nobody has read,
	// it looks as if it had had that text all along, and is still growing.
	for i, version := range possible {
		if v.plain && i > 0 && (version.madeBy == appended || version.madeBy == sameSize) {
			possible[i].size = possible[i-1].size
		}
	}
	for i, s := range sights {
		misfit := func(version modelVersion) bool { return !version.fits(s) }
		possible = slices.DeleteFunc(possible, misfit)
		if len(possible) == 0 {
			alone := slices.IndexFunc(v.versions, func(version modelVersion) bool { return version.fits(s) })
			return fmt.Errorf("%v fits no version that %v fit; alone it fits version %d, and it has %d NULs",
				s, sights[:i], alone, bytes.Count(s.data, []byte{0}))
		}
	}
	return nil
}
