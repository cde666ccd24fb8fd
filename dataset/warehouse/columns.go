package warehouse

import (
	"context"
	"fmt"
	"slices"

	"hcfs/dataset"
	"hcfs/detect"
	"hcfs/index"
	"hcfs/source/metastore"
	"hcfs/table"
	"hcfs/table/project"
	"hcfs/texttable"
)

// declared is a table's columns, with its partition keys last.
type declared struct {
	table   *metastore.Table
	dir     dataset.Dir
	columns []project.Column
	avro    *avroSchema // nil unless the table states one
	label   string      // differs for any two sets of columns

	readers map[string]*reader // by label, since most partitions are stored alike
}

func (w *Warehouse) declare(ctx context.Context, t *metastore.Table, r dataset.Request) (*declared, error) {
	known, err := serDeOf(t.Storage)
	if err != nil {
		return nil, err
	}
	d := &declared{table: t, readers: map[string]*reader{}}
	if d.dir, err = w.locate(ctx, t.Location); err != nil {
		return nil, err
	}
	if known.format == "avro" {
		if d.avro, err = w.avroSchemaOf(ctx, t, r.Who); err != nil {
			return nil, err
		}
	}
	if d.avro != nil {
		d.columns, d.label = d.avro.columns, d.avro.text
	} else {
		fields, err := fieldsOf(t.Columns, known.text)
		if err != nil {
			return nil, err
		}
		d.columns = project.ByName(fields)
	}
	if len(d.columns) == 0 {
		return nil, refusef("the metastore has no columns for it")
	}
	keys, err := fieldsOf(t.Keys, 0)
	d.columns = append(d.columns, project.ByName(keys)...)
	d.label = digest(fmt.Sprintf("%q %s %q %q", d.label, t.SerDe, t.Columns, t.Keys))
	return d, err
}

func (d *declared) keys() []project.Column { return d.columns[len(d.columns)-len(d.table.Keys):] }

// A reader shows files of one format with a table's columns.
type reader struct {
	*declared
	serDe
	layout     texttable.Layout // if its files have no schema
	byPosition bool
	label      string
}

// readerOf follows Hive 3.1 and 4 in how columns are matched, and Spark for the tables that it has made.
func (d *declared) readerOf(s metastore.Storage) (_ *reader, err error) {
	r := &reader{declared: d}
	if r.serDe, err = serDeOf(s); err != nil {
		return nil, err
	}
	settings := settingsOf(d.table, s)
	switch r.format {
	case "orc":
		isSparks := settings["spark.sql.sources.provider"] != ""
		r.byPosition = !isSparks && !settings.is("orc.force.positional.evolution", "false")
	case "parquet":
		r.byPosition = settings.is("parquet.column.index.access", "true")
	case "":
		// A partition keeps the columns that it was made with, unless they were changed with CASCADE.
		fields, err := fieldsOf(s.Columns, r.text)
		if err != nil {
			return nil, err
		}
		if r.layout, err = settings.layout(r.text, fields); err != nil {
			return nil, err
		}
		r.byPosition = true
	}
	r.label = digest(fmt.Sprint(d.label, r.format, r.byPosition, r.layout.Key()))
	if d.readers[r.label] == nil {
		d.readers[r.label] = r
	}
	return d.readers[r.label], nil
}

// declare returns part with the table's columns.
func (p *partition) declare(part dataset.Part) dataset.Part {
	open := part.Open // not nil if it merges the files of a transactional table
	switch {
	case open != nil:
	case p.text != 0:
		open = dataset.TextRows(part.Files[0], p.layout)
	default:
		open = func(ctx context.Context, o *dataset.Opener) (dataset.Rows, error) {
			f, err := o.OpenFile(ctx, part.Files[0])
			return tableFile{f, p.format}, err
		}
	}
	part.Partition = nil // only the metastore gives values, and no directory's name
	part.Label += p.label
	part.Open = func(ctx context.Context, o *dataset.Opener) (dataset.Rows, error) {
		rows, err := open(ctx, o)
		return declaredRows{rows, p}, err
	}
	return part
}

// A tableFile is a file that should have a schema of its own.
type tableFile struct {
	*detect.File
	format string
}

func (f tableFile) Table(ctx context.Context) (table.Table, error) {
	if isTable, err := f.IsTable(ctx); err == nil && !isTable {
		return nil, refusef("the metastore says that it is in %s format, and it is not", f.format)
	}
	return f.File.Table(ctx)
}

type declaredRows struct {
	dataset.Rows
	partition *partition
}

func (r declaredRows) Key(ctx context.Context, label string) (index.Key, error) {
	return r.Rows.Key(ctx, label+r.partition.label)
}

func (r declaredRows) Table(ctx context.Context) (table.Table, error) {
	file, err := r.Rows.Table(ctx)
	if err != nil {
		return nil, err
	}
	p := r.partition
	columns := slices.Clone(p.columns)
	data, keys := columns[:len(columns)-len(p.values)], columns[len(columns)-len(p.values):]
	for i, value := range p.values {
		keys[i].Constant, keys[i].Default = true, value
	}
	if p.byPosition || p.format == "orc" && table.ArePositional(table.FieldNames(file.Fields())) {
		matchByPosition(data, file.Fields())
	}
	if p.avro != nil {
		if err := p.avro.checkDefaults(data, file.Fields()); err != nil {
			return nil, err
		}
	}
	return project.Table(file, columns)
}

func matchByPosition(columns []project.Column, fields []table.Field) {
	for i := range columns {
		columns[i].Stored = nil
		if i < len(fields) {
			columns[i].Stored = []string{fields[i].Name}
		}
	}
}
