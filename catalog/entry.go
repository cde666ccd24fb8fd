package catalog

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path"

	"hcfs/dataset"
	"hcfs/detect"
	"hcfs/names"
	"hcfs/source"
	"hcfs/table"
	"hcfs/texttable"
)

// A Version is equal for two Entries only if they show the same thing. A source
// that is too young to be told from its next version gets a new one at each lookup.
type Version [16]byte

// An Entry is what a name stands for: a directory, a link, or one version of a view.
// It is small and never changes, since a mount keeps it for as long as the kernel likes.
type Entry struct {
	Info    source.Info // of the source; for a table, of all its parts together
	Target  string      // of a link
	Inode   uint64
	Version Version

	origin detect.Origin // for a table, its directory
	form   detect.Form
	query  table.Query
	listed bool // it is under its listed name, not a long one

	tableForm detect.Form // if not Default, it replaces form should the source turn out to be a table
}

// Plain reports whether the Entry is known by its name alone to be its source's bytes.
func (e *Entry) Plain() bool { return e.origin.Policy == detect.Never && e.query.Limit == nil }

// MayBePlain reports whether only content can say so, and is cheap to look at.
func (e *Entry) MayBePlain() bool {
	return !e.IsTable() && !e.origin.Place.Remote && (!e.listed || names.Sniffed(e.origin.Name))
}

// String names the Entry's source.
func (e *Entry) String() string { return e.origin.String() }

// IsTable reports whether the Entry shows a directory, or a metastore's table, as one file.
func (e *Entry) IsTable() bool {
	return !e.listed && (e.origin.Info.Mode.IsDir() || holdsTables(e.origin.Place))
}

// listedEntry is a source under the name that it is listed by.
func (t *Tree) listedEntry(from detect.Origin, target string) *Entry {
	from.Policy = names.Policy(from.Name)
	return Entry{origin: from, Target: target, listed: true, tableForm: t.TableForm}.of(from.Info)
}

// askedEntry is a source in a form that was asked for, and so decoded whatever its
// name. That of a directory is complete only once it has a snapshot.
func askedEntry(place *source.Place, at string, info source.Info, form detect.Form, q table.Query) (*Entry, error) {
	from := detect.Origin{Place: place, Path: at, Name: linkedName(place, at), Policy: detect.IfAble, Selective: q.Selects()}
	hasColumnOptions := !q.IsZero() && !q.OnlyLimits()
	switch {
	case info.Mode.IsDir() && form != detect.Raw, holdsTables(place):
	case !info.Mode.IsRegular():
		return nil, fmt.Errorf("%v: %w", from, detect.NoView(source.ErrNotRegular.Error()))
	case hasColumnOptions && form == detect.Default:
		form = detect.CSV
	case hasColumnOptions && !form.Tabular():
		return nil, fmt.Errorf("%v: %w: only the csv, tsv and jsonl forms of a file take options other than limit", from, table.ErrQuery)
	case form == detect.Raw:
		from.Policy, from.NoCRC = detect.Never, true
	}
	if !q.Text.IsZero() && info.Mode.IsRegular() {
		var err error
		if from.Guide, err = texttable.NewGuide(q.Text, false); err != nil {
			return nil, fmt.Errorf("%v: %w", from, err)
		}
	}
	return Entry{origin: from, form: form, query: q}.of(info), nil
}

// linkedName is the name whose suffix counts: a link's own, unless only its target's is known.
func linkedName(place *source.Place, at string) string {
	name := path.Base(at)
	if linker, ok := place.FS.(source.Linker); ok && detect.KindOf(name) == detect.NoKind {
		if link, err := linker.Link(at); err == nil && detect.KindOf(path.Base(link.File)) != detect.NoKind {
			return path.Base(link.File)
		}
	}
	return name
}

// of returns e for one version of its source.
func (e Entry) of(info source.Info) *Entry {
	e.Info, e.origin.Info = info, info
	var version []byte
	switch {
	case e.Target != "":
		e.Info.Size = int64(len(e.Target))
	case info.Mode.IsRegular() && info.Young:
		version = []byte(rand.Text())
	case info.Mode.IsRegular():
		version = info.AppendVersion(nil)
	}
	return e.numbered(version)
}

// unique returns e with a Version that no lookup gives.
func (e Entry) unique() *Entry { return e.numbered([]byte(rand.Text())) }

// ofSnapshot returns e, a table, for one snapshot. If the table is refused, the
// Entry still exists, so that reading it says why.
func (e Entry) ofSnapshot(s *dataset.Snapshot, refusal error, who *source.User) *Entry {
	e.Info = e.origin.Info
	e.Info.Mode, e.Info.Size = e.Info.Mode.Perm()&0o444, 0
	for f := range s.Files() {
		e.Info.Mode &= f.Info.Mode.Perm()
		e.Info.Size += f.Info.Size
		if f.Info.ModTime.After(e.Info.ModTime) {
			e.Info.ModTime = f.Info.ModTime
		}
	}
	version := fmt.Appendf(nil, "%x %q %v", s.ID(), s.Keys, refusal)
	if s.Whole != nil && who != nil {
		// The view may look into other partitions with who's rights, so it cannot be shared with another user.
		version = fmt.Append(version, *who)
	}
	return e.numbered(version)
}

// numbered fills in the inode number and the Version.
func (e *Entry) numbered(sourceVersion []byte) *Entry {
	identity := e.identity()
	e.Inode = inodeOf(identity)
	version := fmt.Appendf(identity, "%q %d %t", e.origin.String(), e.origin.Info.Mode.Type(), e.origin.NoCRC)
	sum := sha256.Sum256(append(version, sourceVersion...))
	e.Version = Version(sum[:])
	return e
}

// identity is the same for all versions of a view. A local file keeps it when it is
// renamed, and in any store a new file under an old name gets another, which is how tail -F sees a rotation.
func (e *Entry) identity() []byte {
	id := []byte{byte(e.form), byte(e.origin.Policy)}
	if e.tableForm != detect.Default {
		id = append(id, e.tableForm.String()...)
	}
	if info := e.origin.Info; info.Mode.IsRegular() && info.Device != 0 {
		id = append(binary.LittleEndian.AppendUint64(id, info.Device), info.ID...)
	} else {
		id = append(id, e.origin.String()...)
		if info.Mode.IsRegular() && !e.InArchive() { // a listing does not have a member's ID
			id = append(append(id, 0), info.ID...)
		}
	}
	id = append(append(id, 0), e.Target...)
	return append(id, e.query.ID()...)
}

// inodeOf returns a number that is positive as an int64, and is neither 0 nor 1.
func inodeOf(identity []byte) uint64 {
	sum := sha256.Sum256(identity)
	return binary.LittleEndian.Uint64(sum[:])>>1 | 2
}
