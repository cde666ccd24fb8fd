package warehouse

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"hcfs/dataset"
	"hcfs/dataset/hive"
	"hcfs/source/metastore"
	"hcfs/table"
	"hcfs/table/project"
)

// A partition is one location of a table. A table without keys has one, with no name.
type partition struct {
	dataset.Dir
	*reader
	name   string          // such as dt=1/hour=2
	values []*table.Column // one for each key; nil for NULL
	label  string          // all that its rows depend on, other than their files
	parts  []dataset.Part
}

// partitions returns those that q may want, in order of their names.
func (w *Warehouse) partitions(ctx context.Context, d *declared, q table.Query) (chosen []*partition, err error) {
	all := []metastore.Partition{{Storage: d.table.Storage}}
	if len(d.table.Keys) > 0 {
		wanted := func(name string) bool { return d.mayMatch(q, hive.PartitionValues(name)) }
		if all, err = w.Partitions(ctx, d.table, filterOf(d.keys(), q), wanted); err != nil {
			return nil, err
		}
	}
	for _, stated := range all {
		if len(stated.Values) != len(d.table.Keys) {
			return nil, refusef("its partition at %s has %d values for %d keys", stated.Location, len(stated.Values), len(d.table.Keys))
		}
		values, names := make([]table.Constant, len(stated.Values)), make([]string, len(stated.Values))
		for i, value := range stated.Values {
			values[i] = table.Constant{Value: value, Null: value == hive.DefaultPartition}
			names[i] = d.table.Keys[i].Name + "=" + value
		}
		if !d.mayMatch(q, values) {
			continue
		}
		p := &partition{name: strings.Join(names, "/")}
		if err := w.fill(ctx, p, d, stated.Storage, values); err != nil {
			return nil, p.blame(err)
		}
		chosen = append(chosen, p)
	}
	slices.SortFunc(chosen, func(a, b *partition) int { return strings.Compare(a.name, b.name) })
	return chosen, nil
}

func (w *Warehouse) fill(ctx context.Context, p *partition, d *declared, s metastore.Storage, values []table.Constant) (err error) {
	if p.values, err = d.parse(values); err != nil {
		return err
	}
	if p.Dir, err = w.locate(ctx, s.Location); err != nil {
		return err
	}
	if p.reader, err = d.readerOf(s); err != nil {
		return err
	}
	p.label = fmt.Sprintf(" declared %s %#v", p.reader.label, values)
	return nil
}

func (p *partition) blame(err error) error {
	if p.name == "" {
		return err
	}
	return fmt.Errorf("partition %s: %w", p.name, err)
}

// parse gives a partition's values the types of their keys.
func (d *declared) parse(values []table.Constant) ([]*table.Column, error) {
	parsed := make([]*table.Column, len(values))
	for i, key := range d.keys() {
		if values[i].Null {
			continue
		}
		var ok bool
		parsed[i], ok = table.ParseColumn(key.Type, values[i].Value)
		if !ok && key.Type.Kind != table.Int { // Hive makes NULL of what is no integer, but has more ways to write a date
			return nil, refusef("%q is no %v, as %s is", values[i].Value, key.Type, key.Name)
		}
	}
	return parsed, nil
}

// mayMatch reports false if a partition's values show that q wants none of its rows.
func (d *declared) mayMatch(q table.Query, values []table.Constant) bool {
	if q.Where == nil || len(values) != len(d.keys()) {
		return true
	}
	parsed, err := d.parse(values)
	if err != nil {
		return true
	}
	return q.MayHold(nil, func(column string) (*table.Type, table.Stats) {
		at := findKey(d.keys(), column)
		if at < 0 {
			return nil, table.Stats{}
		}
		t := d.keys()[at].Type
		return t, project.Exactly(t, parsed[at])
	})
}

func findKey(keys []project.Column, name string) int {
	return slices.IndexFunc(keys, func(key project.Column) bool { return strings.EqualFold(key.Name, name) })
}

// Only such names and values go into a filter, whose language has no way to quote any others.
var (
	plainName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	plainText = regexp.MustCompile(`^[\w .:-]+$`)
)

// filterOf returns the conditions that the metastore is sure to judge as hcfs does. The order
// of text is not among them, since it depends on the collation of the metastore's database.
func filterOf(keys []project.Column, q table.Query) string {
	var terms []string
	for _, c := range q.Comparisons() {
		at := findKey(keys, c.Column)
		if at < 0 || !plainName.MatchString(keys[at].Name) {
			continue
		}
		key := keys[at]
		number, notNumber := strconv.ParseInt(c.Value, 10, 64)
		switch {
		case key.Type.Kind == table.Int && notNumber == nil:
			terms = append(terms, fmt.Sprintf("%s %v %d", key.Name, c.Op, number))
		case key.Type.Kind == table.String && c.Op == table.Equal && plainText.MatchString(c.Value):
			terms = append(terms, fmt.Sprintf(`%s = "%s"`, key.Name, c.Value))
		}
	}
	return strings.Join(terms, " and ")
}
