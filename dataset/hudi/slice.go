package hudi

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"hcfs/dataset/lake"
	"hcfs/source"
)

var (
	baseName = regexp.MustCompile(`^([^._][^_]*)_[\d-]+_(\d{14,17})\.(?:parquet|orc)$`)
	logName  = regexp.MustCompile(`^\.([^_]+)_(\d{14,17})\.log\.(\d+)(?:_[\d-]+)?$`)
)

const partitionMark = ".hoodie_partition_metadata"

// A groupFile is a base file or a log.
type groupFile struct {
	name    string // its path in the table
	instant string // for a log, that of its base file before table version 8, and its completion since
	number  int    // of a log
}

// A slice is the files of one group that count.
type slice struct {
	base groupFile // a group can have only logs
	logs []groupFile
}

// findSlices goes by the timeline's names as well as the directories', so that a file that has been lost is an error.
func (r *reader) findSlices(ctx context.Context) ([]*slice, error) {
	t := r.timeline
	if t.version == "" {
		return nil, nil
	}
	names, err := r.listPartitions(ctx)
	if err != nil {
		return nil, err
	}
	names = slices.AppendSeq(names, maps.Keys(t.written))
	slices.Sort(names)
	groups := map[string]*slice{}
	group := func(name, id string) *slice {
		id = path.Join(path.Dir(name), id)
		if groups[id] == nil {
			groups[id] = new(slice)
		}
		return groups[id]
	}
	for _, name := range slices.Compact(names) {
		if match := baseName.FindStringSubmatch(path.Base(name)); match != nil && t.counts(match[2]) {
			// A task that was tried twice leaves a file that its commit does not name.
			_, named := t.written[name]
			_, active := t.instants[match[2]]
			if s := group(name, match[1]); (named || !active) && match[2] >= s.base.instant {
				s.base = groupFile{name: name, instant: match[2]}
			}
		} else if match := logName.FindStringSubmatch(path.Base(name)); match != nil && match[2] <= t.version {
			if r.properties.hasCompletionTimes() && !t.counts(match[2]) {
				continue
			}
			number, _ := strconv.Atoi(match[3])
			s := group(name, match[1])
			s.logs = append(s.logs, groupFile{name, cmp.Or(t.instants[match[2]].end, match[2]), number})
		}
	}
	var live []*slice
	for _, id := range slices.Sorted(maps.Keys(groups)) {
		if s := groups[id]; !t.replaced[id] {
			s.logs = slices.DeleteFunc(s.logs, func(log groupFile) bool { return log.instant < s.base.instant })
			slices.SortStableFunc(s.logs, func(a, b groupFile) int { return cmp.Or(strings.Compare(a.instant, b.instant), a.number-b.number) })
			live = append(live, s)
		}
	}
	return live, nil
}

// listPartitions returns the paths of the files in the table's partitions, listing one level at a time.
func (r *reader) listPartitions(ctx context.Context) (names []string, err error) {
	for dirs := []string{""}; len(dirs) > 0; {
		listings := make([][]source.Entry, len(dirs))
		err := lake.Each(ctx, len(dirs), func(ctx context.Context, i int) (err error) {
			listings[i], err = r.List(ctx, r.Path(dirs[i]))
			return err
		})
		if err != nil {
			return nil, err
		}
		var below []string
		for i, entries := range listings {
			isPartition := slices.ContainsFunc(entries, func(e source.Entry) bool { return strings.HasPrefix(e.Name, partitionMark) })
			for _, e := range entries {
				switch name := path.Join(dirs[i], e.Name); {
				case isPartition:
					names = append(names, name)
				case e.Type.IsDir() && e.Name != logDir:
					below = append(below, name)
				case baseName.MatchString(e.Name) || logName.MatchString(e.Name):
					return nil, lake.Damagef("%s has a table's files, but no %s", r.Path(dirs[i]), partitionMark)
				}
			}
		}
		dirs = below
	}
	return names, nil
}
