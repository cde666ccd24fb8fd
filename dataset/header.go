package dataset

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"hcfs/index"
	"hcfs/table"
)

const footersAtOnce = 16 // hides a remote store's delay

// header returns the names of all columns.
func (j *Join) header(ctx context.Context) (names []string, err error) {
	switch parts := j.snapshot.headerParts(); {
	case j.snapshot.Schema != nil:
		names = table.FieldNames(j.snapshot.Schema)
	case len(parts) == 1 && parts[0].URI == j.snapshot.URI: // not worth a note
		err = j.opener.withTable(ctx, &parts[0], func(t table.Table) error {
			names = table.FieldNames(t.Fields())
			return nil
		})
	default:
		names, err = j.joinColumns(ctx, parts)
	}
	return table.WithKeys(names, j.snapshot.Keys), err
}

// A schemaNote is what is stored of a table: which part has which columns.
// Without it the header would cost a footer from every part, every time.
type schemaNote struct {
	Schemas [][]string
	Parts   map[uint64]int // from a part's version to its schema
}

// Version differs between any two states of a part's files.
func (p *Part) Version() uint64 {
	line := make([]byte, 0, 512)
	for _, f := range p.Files {
		line = f.appendVersion(line)
	}
	if p.Open != nil {
		line = append(line, "merged"...) // its columns need not be those of its files
	}
	sum := sha256.Sum256(line)
	return binary.LittleEndian.Uint64(sum[:])
}

func (p *Part) isYoung() bool {
	return slices.ContainsFunc(p.Files, func(f *File) bool { return f.Info.Young })
}

// joinColumns returns the parts' column names in order of first appearance. It opens only the parts that the note lacks.
func (j *Join) joinColumns(ctx context.Context, parts []Part) ([]string, error) {
	key := index.Named("columns " + j.snapshot.URI + j.opener.guideKey())
	var note schemaNote
	if gob.NewDecoder(bytes.NewReader(j.notes.Note(ctx, key))).Decode(&note) != nil {
		note = schemaNote{}
	}
	schemas := make([]int, len(parts)) // indexes into note.Schemas
	var unknown []int                  // indexes into parts
	for i := range parts {
		at, ok := note.Parts[parts[i].Version()]
		if !ok || at < 0 || at >= len(note.Schemas) {
			at, unknown = -1, append(unknown, i)
		}
		schemas[i] = at
	}
	if len(unknown) > 0 {
		err := j.readSchemas(ctx, &note, parts, unknown, schemas)
		// Without a where or a glob these are all of the parts, so any others have gone.
		if j.query.Where == nil && !j.query.ChoosesParts() || note.Parts == nil {
			note.Parts = map[uint64]int{}
		}
		j.saveNote(ctx, key, note, parts, schemas)
		if err != nil {
			return nil, err
		}
	}
	var distinct []partSchema
	seen := make([]bool, len(note.Schemas))
	for i, at := range schemas {
		if !seen[at] {
			distinct = append(distinct, partSchema{note.Schemas[at], &parts[i]})
			seen[at] = true
		}
	}
	names, byPosition, err := joinSchemas(distinct)
	if len(byPosition) > 0 {
		j.opener.byPosition.Store(&byPosition)
	}
	return names, err
}

// readSchemas fills in schemas for the unknown parts, and adds to the note those that are new.
func (j *Join) readSchemas(ctx context.Context, note *schemaNote, parts []Part, unknown, schemas []int) error {
	known := map[string]int{}
	for at, names := range note.Schemas {
		known[strings.Join(names, "\x00")] = at
	}
	var mu sync.Mutex
	return j.eachTable(ctx, parts, unknown, func(i int, t table.Table) error {
		names := storedNames(t)
		id := strings.Join(names, "\x00")
		mu.Lock()
		defer mu.Unlock()
		if _, ok := known[id]; !ok {
			known[id], note.Schemas = len(note.Schemas), append(note.Schemas, names)
		}
		schemas[i] = known[id]
		return nil
	})
}

// saveNote reports no failure: without the note, the footers are just read again.
func (j *Join) saveNote(ctx context.Context, key index.Key, note schemaNote, parts []Part, schemas []int) {
	for i, at := range schemas {
		if at >= 0 && !parts[i].isYoung() {
			note.Parts[parts[i].Version()] = at
		}
	}
	var stored bytes.Buffer
	if gob.NewEncoder(&stored).Encode(note) == nil {
		_ = j.notes.SaveNote(ctx, key, stored.Bytes())
	}
}

// eachTable opens the chosen parts, several at a time.
func (j *Join) eachTable(ctx context.Context, parts []Part, chosen []int, do func(i int, t table.Table) error) error {
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(footersAtOnce)
	for _, i := range chosen {
		if failed.Err() != nil {
			break
		}
		group.Go(func() error {
			err := j.opener.withTable(ctx, &parts[i], func(t table.Table) error { return do(i, t) })
			switch {
			case errors.Is(err, errNotTable):
				return errMixed(&parts[0], &parts[i])
			case err != nil:
				return blame(&parts[i], err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
