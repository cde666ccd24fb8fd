package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"hcfs/dataset/lake"
	"hcfs/format"
	"hcfs/table"
)

var logName = regexp.MustCompile(`^(\d{20})\.(json|crc|checkpoint\.(?:parquet|\d{10}\.(\d{10})\.parquet|[^.]+\.(?:json|parquet)))$`)

// A log is the listing of a table's _delta_log.
type log struct {
	*lake.Log
	commits     map[int64]string   // paths, by version
	checksums   map[int64]string   // the same
	checkpoints map[int64][]string // the paths of one complete checkpoint of each version that has any
	latest      int64
}

func listLog(ctx context.Context, l *lake.Log) (*log, error) {
	entries, err := l.List(ctx, l.Path(LogDir))
	if err != nil {
		return nil, err
	}
	g := &log{Log: l, commits: map[int64]string{}, checksums: map[int64]string{}, checkpoints: map[int64][]string{}, latest: -1}
	pieces := map[string][]string{} // of checkpoints in several parts, by version and count
	for _, e := range entries {
		match := logName.FindStringSubmatch(e.Name)
		if match == nil {
			continue
		}
		version, err := strconv.ParseInt(match[1], 10, 64)
		if err != nil {
			continue
		}
		switch at, count := l.Path(LogDir, e.Name), match[3]; {
		case match[2] == "json":
			g.commits[version] = at
		case match[2] == "crc":
			g.checksums[version] = at
			continue
		case count == "":
			g.checkpoints[version] = []string{at}
		default:
			id := match[1] + count
			pieces[id] = append(pieces[id], at)
			if n, _ := strconv.Atoi(count); n == len(pieces[id]) {
				g.checkpoints[version] = pieces[id]
			}
		}
		g.latest = max(g.latest, version)
	}
	if g.latest < 0 {
		return nil, lake.Damagef("%s holds no commit", l.Path(LogDir))
	}
	return g, nil
}

// choose returns the version that the query asks for.
func (g *log) choose(ctx context.Context) (int64, error) {
	if asked := g.Query.Version; asked != "" {
		version, err := strconv.ParseInt(asked, 10, 64)
		if err != nil || version < 0 || version > g.latest {
			return 0, lake.QueryErrorf("the table has no version %q; its latest is %d", asked, g.latest)
		}
		return version, nil
	}
	if g.Query.AsOf.IsZero() {
		return g.latest, nil
	}
	for version := g.latest; g.commits[version] != ""; version-- {
		at, _, err := g.describe(ctx, version)
		if err != nil || !at.After(g.Query.AsOf) {
			return version, err
		}
	}
	return 0, lake.QueryErrorf("the log has no commit as old as %v", g.Query.AsOf.UTC())
}

// describe prefers the time that a commit states to that of its file, which a copy loses.
func (g *log) describe(ctx context.Context, version int64) (at time.Time, operation string, err error) {
	actions, err := g.readJSON(ctx, g.commits[version])
	if err != nil {
		return at, "", err
	}
	if i := slices.IndexFunc(actions, func(a action) bool { return a.Info != nil }); i >= 0 {
		info := actions[i].Info
		if stated := cmp.Or(info.InCommitTimestamp, info.Timestamp); stated != 0 {
			return time.UnixMilli(stated), info.Operation, nil
		}
	}
	info, err := g.FS.Stat(ctx, g.commits[version])
	return info.ModTime, "", err
}

func (g *log) history(ctx context.Context) ([]format.Commit, error) {
	versions := slices.Sorted(maps.Keys(g.commits))
	history := make([]format.Commit, len(versions))
	return history, lake.Each(ctx, len(versions), func(ctx context.Context, i int) error {
		at, operation, err := g.describe(ctx, versions[i])
		history[i] = lake.Commit(strconv.FormatInt(versions[i], 10), at, operation)
		return err
	})
}

func (g *log) readJSON(ctx context.Context, at string) (actions []action, err error) {
	err = g.Read(ctx, at, func(text []byte) (err error) {
		actions, err = parseActions(text)
		return err
	})
	return actions, err
}

// eachAction reads a file of a checkpoint. Of one in Parquet, it reads only the named kinds of action.
func (g *log) eachAction(ctx context.Context, at string, kinds []string, use func(action) error) error {
	if !strings.HasSuffix(at, ".json") {
		return g.Rows(ctx, at, kinds, func(row table.Value) error { return use(actionOf(row)) })
	}
	actions, err := g.readJSON(ctx, at)
	for i := 0; i < len(actions) && err == nil; i++ {
		err = use(actions[i])
	}
	return err
}

// A state is a table at one version. The files of its checkpoint can be many, and are read only by eachFile.
type state struct {
	log        *log
	protocol   *protocol
	metadata   *metadata
	checkpoint []string               // with its sidecars
	changed    map[string]*fileAction // since the checkpoint, by identity; nil for a file that was removed
}

func (g *log) replay(ctx context.Context, version int64) (*state, error) {
	s, first := &state{log: g, changed: map[string]*fileAction{}}, version+1
	for ; first > 0 && g.checkpoints[first-1] == nil; first-- {
		if g.commits[first-1] == "" {
			return nil, lake.Damagef("version %d needs commit %d, which is not in the log", version, first-1)
		}
	}
	s.checkpoint = slices.Clone(g.checkpoints[first-1])
	for _, at := range g.checkpoints[first-1] {
		if err := g.eachAction(ctx, at, []string{"metaData", "protocol", "sidecar"}, s.start); err != nil {
			return nil, err
		}
	}
	commits := make([][]action, version+1-first)
	err := lake.Each(ctx, len(commits), func(ctx context.Context, i int) (err error) {
		commits[i], err = g.readJSON(ctx, g.commits[first+int64(i)])
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		s.apply(commit)
	}
	if s.protocol == nil || s.metadata == nil {
		return nil, lake.Damagef("the log states no protocol or no schema")
	}
	return s, nil
}

// start takes in an action of the checkpoint, unless it is a file's.
func (s *state) start(a action) error {
	s.protocol, s.metadata = cmp.Or(a.Protocol, s.protocol), cmp.Or(a.Metadata, s.metadata)
	if a.Sidecar == nil {
		return nil
	}
	at, err := locate(s.log.Log, s.log.Path(LogDir, "_sidecars"), a.Sidecar.Path)
	s.checkpoint = append(s.checkpoint, at)
	return err
}

// apply takes removals first, since a commit's actions have no order.
func (s *state) apply(commit []action) {
	for _, a := range commit {
		s.protocol, s.metadata = cmp.Or(a.Protocol, s.protocol), cmp.Or(a.Metadata, s.metadata)
		if a.Remove != nil {
			s.changed[a.Remove.identity()] = nil
		}
	}
	for _, a := range commit {
		if a.Add != nil {
			s.changed[a.Add.identity()] = a.Add
		}
	}
}

// eachFile calls use with each live file, in no order.
func (s *state) eachFile(ctx context.Context, use func(*fileAction) error) error {
	for _, at := range s.checkpoint {
		err := s.log.eachAction(ctx, at, []string{"add"}, func(a action) error {
			if a.Add == nil {
				return nil
			}
			if _, changed := s.changed[a.Add.identity()]; changed {
				return nil
			}
			return use(a.Add)
		})
		if err != nil {
			return err
		}
	}
	for _, f := range s.changed {
		if f == nil {
			continue
		}
		if err := use(f); err != nil {
			return err
		}
	}
	return nil
}

// totals are what a version's .crc file states.
type totals struct {
	Files int64 `json:"numFiles"`
	Bytes int64 `json:"tableSizeBytes"`
}

// checkTotals finds a commit that was cut between two lines, which nothing else would show.
func (g *log) checkTotals(ctx context.Context, version int64, found totals) error {
	if g.checksums[version] == "" {
		return nil
	}
	return g.Read(ctx, g.checksums[version], func(text []byte) error {
		var stated totals
		if err := json.Unmarshal(text, &stated); err != nil || stated != found {
			return lake.Damagef("it does not agree with the log, which has %d files of %d bytes", found.Files, found.Bytes)
		}
		return nil
	})
}

func unescaped(uri string) string {
	if plain, err := url.PathUnescape(uri); err == nil {
		return plain
	}
	return uri
}
