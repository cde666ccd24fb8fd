package iceberg

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"hcfs/dataset/lake"
	"hcfs/format"
	"hcfs/table"
)

const (
	metadataDir = "metadata"
	hintFile    = "version-hint.text"
	mainBranch  = "main"
)

// metadataName matches v3.metadata.json, which is committed once it has that
// name, and 00003-UUID.metadata.json, which is committed once a catalogue says so.
var metadataName = regexp.MustCompile(`^((v?)(\d+)(?:-.*?)?)(?:\.gz)?\.metadata\.json(?:\.gz)?$`)

// currentMetadata finds the metadata file that counts, from the directory alone.
func currentMetadata(ctx context.Context, l *lake.Log) (string, error) {
	entries, err := l.List(ctx, l.Path(metadataDir))
	if err != nil {
		return "", err
	}
	var hint string
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name
	}
	if slices.Contains(names, hintFile) {
		// A writer may be rewriting the hint, and the names can do without it.
		_ = l.Read(ctx, l.Path(metadataDir, hintFile), func(text []byte) error {
			hint = strings.TrimSpace(string(text))
			return nil
		})
	}
	name, err := chooseMetadata(names, hint, l.Query.Committed)
	return l.Path(metadataDir, name), err
}

func chooseMetadata(names []string, hint string, mayGuess bool) (string, error) {
	var named string
	var newest []string
	highest, certain := int64(-1), false
	for _, name := range names {
		match := metadataName.FindStringSubmatch(name)
		if match == nil {
			continue
		}
		if hint == name || hint == match[1] {
			named = name
		}
		number, err := strconv.ParseInt(match[3], 10, 64)
		if err == nil && number > highest {
			highest, newest, certain = number, nil, match[1] == "v"+match[3]
		}
		if err == nil && number == highest {
			newest = append(newest, name)
		}
	}
	hinted, notNumber := strconv.ParseInt(hint, 10, 64)
	switch {
	case named != "" && !certain:
		return named, nil
	case len(newest) == 0, notNumber == nil && hinted > highest:
		return "", lake.Damagef("the table's current metadata file is missing")
	case len(newest) > 1:
		return "", lake.Unsupportedf("%s and %s are the same version, and only the Iceberg table's catalogue knows which was committed", newest[0], newest[1])
	case !certain && !mayGuess:
		return "", lake.Unsupportedf("only the Iceberg table's catalogue knows whether %s was committed; to take it that it was, add @committed or --committed", newest[0])
	}
	return newest[0], nil
}

type metadata struct {
	FormatVersion int               `json:"format-version"`
	Location      string            `json:"location"`
	Properties    map[string]string `json:"properties"`

	Schemas  []*dataType `json:"schemas"`
	SchemaID int         `json:"current-schema-id"`
	Specs    []spec      `json:"partition-specs"`
	SpecID   int64       `json:"default-spec-id"`

	// Version 1 may have only these.
	OnlySchema *dataType   `json:"schema"`
	OnlySpec   []specField `json:"partition-spec"`

	Current   *int64      `json:"current-snapshot-id"`
	Snapshots []*snapshot `json:"snapshots"`
	Refs      map[string]struct {
		Snapshot int64  `json:"snapshot-id"`
		Type     string `json:"type"`
	} `json:"refs"`
	Log []struct {
		Snapshot int64 `json:"snapshot-id"`
		Time     int64 `json:"timestamp-ms"`
	} `json:"snapshot-log"`
}

type spec struct {
	ID     int64       `json:"spec-id"`
	Fields []specField `json:"fields"`
}

type specField struct {
	Source    int32  `json:"source-id"`
	Transform string `json:"transform"`
}

type snapshot struct {
	ID        int64             `json:"snapshot-id"`
	Time      int64             `json:"timestamp-ms"`
	SchemaID  *int              `json:"schema-id"`
	List      string            `json:"manifest-list"`
	Manifests []string          `json:"manifests"` // version 1 may have these in place of a list
	Summary   map[string]string `json:"summary"`
	KeyID     string            `json:"key-id"`
}

var errEncrypted = lake.Unsupportedf("Iceberg table encryption")

func parseMetadata(text []byte) (*metadata, error) {
	m := new(metadata)
	if err := lake.ParseJSON(text, m); err != nil {
		return nil, err
	}
	if m.FormatVersion < 1 || m.FormatVersion > 3 {
		return nil, lake.Unsupportedf("Iceberg format version %d", m.FormatVersion)
	}
	if m.Schemas == nil && m.OnlySchema != nil {
		m.Schemas, m.SchemaID = []*dataType{m.OnlySchema}, m.OnlySchema.SchemaID
	}
	if m.Specs == nil {
		m.Specs = []spec{{Fields: m.OnlySpec}}
	}
	if slices.Contains(m.Schemas, nil) || slices.Contains(m.Snapshots, nil) {
		return nil, lake.Damagef("a schema or a snapshot is null")
	}
	return m, nil
}

// choose returns nil for a table with no snapshot yet. The table and its
// branches are shown in the current schema, and anything else in its own.
func (m *metadata) choose(q table.Query) (s *snapshot, schemaID int, err error) {
	var id int64
	ref, isRef := m.Refs[q.Version]
	isBranch := isRef && ref.Type == "branch"
	switch {
	case isRef:
		id = ref.Snapshot
	case !q.TravelsInTime() || q.Version == mainBranch:
		if m.Current == nil || *m.Current == -1 {
			return nil, m.SchemaID, nil
		}
		id, isBranch = *m.Current, true
	case q.Version != "":
		if id, err = strconv.ParseInt(q.Version, 10, 64); err != nil || m.find(id) == nil {
			return nil, 0, lake.QueryErrorf("the table has no snapshot, branch or tag %q", q.Version)
		}
	default:
		for _, change := range m.Log {
			if !time.UnixMilli(change.Time).After(q.AsOf) {
				id = change.Snapshot
			}
		}
		if m.find(id) == nil {
			return nil, 0, lake.QueryErrorf("the table keeps no snapshot from %v", q.AsOf.UTC())
		}
	}
	switch s = m.find(id); {
	case s == nil:
		return nil, 0, lake.Damagef("snapshot %d is not in the metadata", id)
	case s.KeyID != "":
		return nil, 0, errEncrypted
	case isBranch || s.SchemaID == nil:
		return s, m.SchemaID, nil
	}
	return s, *s.SchemaID, nil
}

func (m *metadata) find(id int64) *snapshot {
	if i := slices.IndexFunc(m.Snapshots, func(s *snapshot) bool { return s.ID == id }); i >= 0 {
		return m.Snapshots[i]
	}
	return nil
}

func (m *metadata) history() (history []format.Commit) {
	for _, s := range m.Snapshots {
		history = append(history, lake.Commit(strconv.FormatInt(s.ID, 10), time.UnixMilli(s.Time), s.Summary["operation"]))
	}
	return history
}
