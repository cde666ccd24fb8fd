package texttable

import (
	"context"
	"io"
	"iter"
	"strings"
	"testing"

	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/seqfile"
	"hcfs/source"
	"hcfs/table"
)

// pieces is a text that comes in pieces of one size, each of which ends at a split.
type pieces struct {
	text     string
	size, at int
}

func (p pieces) Splits(context.Context) iter.Seq[format.Point] {
	return func(yield func(format.Point) bool) {
		for at := p.size; at < len(p.text) && yield(format.Point{Pos: int64(at)}); {
			at += p.size
		}
	}
}

func (p pieces) Open(_ context.Context, from format.Point) (format.Cursor[[]byte], error) {
	p.at = int(from.Pos)
	return &p, nil
}

func (p *pieces) Pos() (int64, bool) { return int64(p.at), true }
func (p *pieces) State() []byte      { return nil }
func (p *pieces) Close()             {}

func (p *pieces) Next() ([]byte, error) {
	if p.at == len(p.text) {
		return nil, io.EOF
	}
	piece := p.text[p.at:min(p.at+p.size, len(p.text))]
	p.at += len(piece)
	return []byte(piece), nil
}

func textOf(text string, pieceSize int) Source {
	return Source{Text: pieces{text: text, size: pieceSize}, Head: []byte(text[:min(len(text), SampleSize)]), IsShort: len(text) < SampleSize}
}

func sourceOf(ctx context.Context, data string) (src Source, err error) {
	if !seqfile.Match([]byte(data)) {
		return textOf(data, 7), nil
	}
	src.Records, err = seqfile.Open(ctx, source.Bytes([]byte(data)))
	return src, err
}

// guideOf takes options as a query name has them.
func guideOf(t testing.TB, options string) *Guide {
	t.Helper()
	q, err := table.ParseOptions(strings.FieldsFunc(options, func(r rune) bool { return r == '@' }))
	if err != nil {
		t.Fatal(err)
	}
	g, err := NewGuide(q.Text, false)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func tell(ctx context.Context, g *Guide, src Source) (table.Table, error) {
	l, err := g.Layout(ctx, src)
	if err == nil && l.NeedsKeys() {
		var names []string
		names, err = Keys(ctx, src, l)
		l = l.WithKeys(names)
	}
	if err != nil {
		return nil, err
	}
	return Open(src, l)
}

// render returns a table's text, and then any error after "error: ".
func render(ctx context.Context, t table.Table, err error, f table.Format) string {
	var text []byte
	if err == nil {
		text, _, err = formattest.Read(ctx, table.Text(t, f), format.Point{})
	}
	if err != nil {
		return string(text) + "error: " + err.Error()
	}
	return string(text)
}

// matches allows an error to have more text round what is wanted of it.
func matches(got, want string) bool {
	gotRows, gotErr, failed := strings.Cut(got, "error: ")
	wantRows, wantErr, fails := strings.Cut(want, "error: ")
	return gotRows == wantRows && failed == fails && strings.Contains(gotErr, wantErr)
}

func mustSchema(t testing.TB, ddl string) []table.Field {
	t.Helper()
	fields, err := ParseSchema(ddl)
	if err != nil {
		t.Fatal(err)
	}
	return fields
}
