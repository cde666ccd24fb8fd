package metastore

import (
	"context"
	"errors"
	"slices"
)

// The ids of the fields below are those in Hive's hive_metastore.thrift.

// A Table is what the metastore has of a table or a view.
type Table struct {
	Database, Name string
	Type           string // such as EXTERNAL_TABLE or VIRTUAL_VIEW
	Storage
	Keys       []Column // of its partitions
	Properties map[string]string
}

// A Column has its type as Hive's DDL writes it.
type Column struct{ Name, Type string }

// Storage says where the files of a table or a partition are, and how to read them.
type Storage struct {
	Columns         []Column
	Location        string
	InputFormat     string
	SerDe           string
	SerDeProperties map[string]string
}

// A Partition has one value for each of its table's Keys.
type Partition struct {
	Values []string
	Storage
}

func column(c *Column) value { return record{1: text(&c.Name), 2: text(&c.Type)}.value() }

func storage(s *Storage) value {
	serde := record{2: text(&s.SerDe), 3: properties(&s.SerDeProperties)}
	return record{1: list(&s.Columns, column), 2: text(&s.Location), 3: text(&s.InputFormat), 7: serde.value()}.value()
}

func partition(p *Partition) value {
	return record{1: list(&p.Values, text), 6: storage(&p.Storage)}.value()
}

// Table fails with fs.ErrNotExist if there is none.
func (c *Client) Table(ctx context.Context, database, name string) (*Table, error) {
	return getTable(ctx, c.do, database, name)
}

// getTable has two ways to ask: Hive 2.3 brought the first, and 4.0.1 dropped the second.
func getTable(ctx context.Context, do func(context.Context, call) error, database, name string) (*Table, error) {
	t := new(Table)
	fields := record{1: text(&t.Name), 2: text(&t.Database), 7: storage(&t.Storage), 8: list(&t.Keys, column), 9: properties(&t.Properties), 12: text(&t.Type)}
	const insertOnlyTables = 2 // a client that does not claim this is refused them
	capabilities := record{1: list(&[]int32{insertOnlyTables}, i32)}
	request := record{1: text(&database), 2: text(&name), 3: capabilities.value()}
	err := do(ctx, call{name: "get_table_req", args: record{1: request.value()}, result: record{1: fields.value()}.value(), missing: 2})
	if errors.Is(err, errUnknownCall) {
		err = do(ctx, call{name: "get_table", args: record{1: text(&database), 2: text(&name)}, result: fields.value(), missing: 2})
	}
	return t, err
}

// DatabasesWith returns the databases that have a table of some name.
func (c *Client) DatabasesWith(ctx context.Context, name string) (databases []string, err error) {
	type found struct{ database, name string }
	var all []found
	meta := func(f *found) value { return record{1: text(&f.database), 2: text(&f.name)}.value() }
	args := record{1: text(new("*")), 2: text(&name), 3: list(new([]string), text)}
	if isPlain(name) {
		err = c.do(ctx, call{name: "get_table_meta", args: args, result: list(&all, meta)})
	}
	for _, f := range all {
		if f.name == name {
			databases = append(databases, f.database)
		}
	}
	return databases, err
}

// partitionsAtOnce keeps an answer quick, and under the limit that many metastores set.
const partitionsAtOnce = 500

// Partitions returns at least those of t's partitions that both filter and wanted accept.
// The filter is in the metastore's own language, and may be empty. wanted is given names such as dt=1/hour=2.
func (c *Client) Partitions(ctx context.Context, t *Table, filter string, wanted func(name string) bool) (all []Partition, err error) {
	of := func(third, fourth value) record {
		args := record{1: text(&t.Database), 2: text(&t.Name), 3: third}
		if fourth.write != nil {
			args[4] = fourth
		}
		return args
	}
	var some []Partition
	if filter != "" {
		args := of(text(&filter), i16(new(int16(partitionsAtOnce))))
		err := c.do(ctx, call{name: "get_partitions_by_filter", args: args, result: list(&some, partition), missing: 2})
		// Which filters a metastore can answer depends on its database and its settings.
		if _, refused := errors.AsType[Refusal](err); !refused && len(some) < partitionsAtOnce {
			return some, err
		}
	}
	var names []string
	if err := c.do(ctx, call{name: "get_partition_names", args: of(i16(new(int16(-1))), value{}), result: list(&names, text)}); err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !wanted(name) })
	for batch := range slices.Chunk(names, partitionsAtOnce) {
		if err := c.do(ctx, call{name: "get_partitions_by_names", args: of(list(&batch, text), value{}), result: list(&some, partition), missing: 2}); err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}
