package hive

import (
	"path"
	"slices"
	"strings"

	"hcfs/dataset/acid"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/names"
	"hcfs/source"
)

// chooseFiles applies the query's globs to d's files. An ACID directory is
// taken or left whole, since leaving out some of its deletes would bring rows back.
func (w *walker) chooseFiles(d *directory, entries []source.Entry, files []int32) []int32 {
	if d.merged || !w.query.ChoosesParts() {
		return files
	}
	included := w.query.Include == nil || d.included
	if !d.isACID {
		return slices.DeleteFunc(files, func(i int32) bool {
			name := entries[i].Name
			return w.query.Exclude.Match(name) || !included && !w.query.Include.Match(name)
		})
	}
	if included {
		return files
	}
	d.children = slices.DeleteFunc(d.children, func(child *directory) bool { return child.key() == "" })
	return nil
}

// key returns the partition key in d's own name, or "".
func (d *directory) key() string {
	if value, ok := parsePartition(path.Base(d.path)); ok {
		return value.Name
	}
	return ""
}

// skewedRest is where Hive puts the rows that get no key=value directory in a table that is stored by its skewed values.
const skewedRest = "HIVE_DEFAULT_LIST_BUCKETING_DIR_NAME"

// checkKeys refuses a directory with parts that lies beside a partition and lacks its key. That
// is usually a copy or a former layout, whose rows would count twice. It returns whether d has parts.
func (d *directory) checkKeys() (hasParts bool, err error) {
	siblings := slices.Clone(d.ruledOut) // a where must not hide the misfit
	for _, child := range d.children {
		childHasParts, err := child.checkKeys()
		if err != nil {
			return false, err
		}
		hasParts = hasParts || childHasParts
		if childHasParts && !child.merged && path.Base(child.path) != skewedRest {
			siblings = append(siblings, child)
		}
	}
	if at := slices.IndexFunc(siblings, func(s *directory) bool { return s.key() != "" }); at >= 0 {
		partition, key := siblings[at], siblings[at].key()
		for _, other := range siblings {
			if !strings.EqualFold(other.key(), key) {
				return false, format.Unsupportedf(format.NoOffset, "%s lies beside the partition %s, but is not named %s=VALUE; "+
					"move one of them, or leave it out with @exclude=NAME (--exclude)", other.path, partition.path, key)
			}
		}
	}
	return hasParts || slices.ContainsFunc(d.files, func(f acid.File) bool { return f.File != nil }), nil
}

// looksLikeTable reports whether names show d to hold a table, and not just any text files.
func (d *directory) looksLikeTable() bool {
	if d.isACID || len(d.partition) > 0 || len(d.ruledOut) > 0 || d.namedAsTable {
		return true
	}
	return slices.ContainsFunc(d.children, (*directory).looksLikeTable)
}

func isPartName(name string) bool {
	return names.Promises(name) == detect.CSV || partName.MatchString(name)
}
