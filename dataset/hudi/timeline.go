package hudi

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"hcfs/avro"
	"hcfs/cache"
	"hcfs/dataset/lake"
	"hcfs/source"
	"hcfs/table"
)

// instantName matches START.action, START_END.action and START.action.state.
var instantName = regexp.MustCompile(`^(\d{14,17})(?:_(\d{14,17}))?\.([a-z]+)(\.requested|\.inflight)?$`)

var (
	completedWrites = []string{"commit", "deltacommit", "replacecommit"}
	pendingWrites   = []string{"inflight", "compaction", "logcompaction", "clustering"} // besides those, with a state
)

// An instant is a write, which is known by the time when it started.
type instant struct {
	action string
	path   string // of its metadata; empty until it has completed
	end    string
}

// A timeline is the writes up to one version.
type timeline struct {
	instants map[string]instant
	first    string // older ones have been archived
	version  string // empty if nothing has been committed

	schema   string
	written  map[string]int64 // the sizes of the files that the instants wrote, by path in the table
	replaced map[string]bool  // file groups, as partition/ID
}

// counts reports whether what an instant wrote is part of the version.
func (t *timeline) counts(start string) bool {
	if i, active := t.instants[start]; active {
		return i.path != "" && start <= t.version
	}
	return start < t.first && start <= t.version
}

func (r *reader) readTimeline(ctx context.Context) (*timeline, error) {
	dir := r.Path(logDir)
	if r.properties.hasCompletionTimes() {
		dir = path.Join(dir, cmp.Or(r.properties["hoodie.timeline.path"], "timeline"))
	}
	entries, err := r.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	t := parseTimeline(dir, entries)
	var completed []string
	for _, start := range slices.Sorted(maps.Keys(t.instants)) {
		if t.instants[start].path == "" {
			continue
		}
		if r.WantHistory {
			r.table.History = append(r.table.History, lake.Commit(start, timeOf(start), t.instants[start].action))
		}
		if r.Query.Version != "" && start > r.Query.Version || !r.Query.AsOf.IsZero() && timeOf(start).After(r.Query.AsOf) {
			continue
		}
		completed, t.version = append(completed, start), start
	}
	if r.Query.TravelsInTime() && t.version != cmp.Or(r.Query.Version, t.version, "none") {
		return nil, lake.QueryErrorf("the table's active timeline has no such instant")
	}
	r.table.Version = t.version
	commits := make([]commit, len(completed))
	err = lake.Each(ctx, len(completed), func(ctx context.Context, i int) error {
		return r.ReadStored(ctx, t.instants[completed[i]].path, func(data []byte) error { return commits[i].parse(ctx, r.Opener.Cache, data) })
	})
	for i := 0; i < len(commits) && err == nil; i++ {
		err = t.apply(commits[i])
	}
	return t, err
}

func parseTimeline(dir string, entries []source.Entry) *timeline {
	t := &timeline{instants: map[string]instant{}, written: map[string]int64{}, replaced: map[string]bool{}}
	saved := map[string]bool{}
	for _, e := range entries {
		match := instantName.FindStringSubmatch(e.Name)
		if match == nil {
			continue
		}
		start, action := match[1], match[3]
		_, known := t.instants[start]
		switch isWrite := slices.Contains(completedWrites, action); {
		case isWrite && match[4] == "":
			t.instants[start] = instant{action: action, path: path.Join(dir, e.Name), end: match[2]}
		case !known && (isWrite || slices.Contains(pendingWrites, action)):
			t.instants[start] = instant{}
		case action == "savepoint":
			saved[start] = true
		}
	}
	// Archiving can pass over an instant that has a savepoint.
	for start := range t.instants {
		if !saved[start] && (t.first == "" || start < t.first) {
			t.first = start
		}
	}
	return t
}

// timeOf takes an instant as UTC. The table does not record its writer's zone.
func timeOf(start string) time.Time {
	at, _ := time.Parse("20060102150405.000", start[:14]+"."+(start[14:] + "000")[:3])
	return at
}

// A commit is the metadata of a completed instant: JSON before table version 8, and Avro since.
type commit struct {
	Writes   map[string][]write  `json:"partitionToWriteStats"`
	Replaced map[string][]string `json:"partitionToReplaceFileIds"`
	Extra    map[string]string   `json:"extraMetadata"`
}

type write struct {
	Path string `json:"path"`
	Size int64  `json:"fileSizeInBytes"`
}

func (c *commit) parse(ctx context.Context, shared *cache.Cache, data []byte) error {
	if !avro.Match(data) {
		return lake.ParseJSON(data, c)
	}
	t, err := avro.Open(ctx, source.Bytes(data), shared)
	if err != nil {
		return err
	}
	err = table.EachRow(ctx, t, func(table.Field) bool { return true }, func(row table.Value, _ int64) error {
		*c = commit{map[string][]write{}, map[string][]string{}, map[string]string{}}
		for partition, writes := range row.Field("partitionToWriteStats").Entries {
			for w := range writes.Items {
				c.Writes[partition.String()] = append(c.Writes[partition.String()], write{w.Field("path").String(), w.Field("fileSizeInBytes").Int()})
			}
		}
		for partition, ids := range row.Field("partitionToReplaceFileIds").Entries {
			for id := range ids.Items {
				c.Replaced[partition.String()] = append(c.Replaced[partition.String()], id.String())
			}
		}
		for key, value := range row.Field("extraMetadata").Entries {
			c.Extra[key.String()] = value.String()
		}
		return nil
	})
	if err == nil && c.Writes == nil {
		err = lake.Damagef("the commit has no record")
	}
	return err
}

func (t *timeline) apply(c commit) error {
	if c.Extra["latest_schema"] != "" {
		return lake.Unsupportedf("Hudi's schema on read (hoodie.schema.on.read.enable), in which columns can be renamed")
	}
	if schema := c.Extra["schema"]; strings.HasPrefix(schema, "{") { // a delete may state none, or "null"
		t.schema = schema
	}
	for _, writes := range c.Writes {
		for _, w := range writes {
			t.written[path.Clean(w.Path)] = w.Size
		}
	}
	for partition, ids := range c.Replaced {
		for _, id := range ids {
			t.replaced[path.Join(partition, id)] = true
		}
	}
	return nil
}
