package delta

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"hcfs/dataset/lake"
	"hcfs/table"
)

// An action is a line of a commit, or a row of a checkpoint. Those that a reader can ignore are left out.
type action struct {
	Add      *fileAction `json:"add"`
	Remove   *fileAction `json:"remove"`
	Metadata *metadata   `json:"metaData"`
	Protocol *protocol   `json:"protocol"`
	Sidecar  *fileAction `json:"sidecar"`
	Info     *commitInfo `json:"commitInfo"`
}

type fileAction struct {
	Path      string            `json:"path"`
	Size      int64             `json:"size"`
	Partition map[string]string `json:"partitionValues"`
	Stats     string            `json:"stats"`
	Vector    *vector           `json:"deletionVector"`
}

type metadata struct {
	Format struct {
		Provider string `json:"provider"`
	} `json:"format"`
	Schema        string            `json:"schemaString"`
	Partition     []string          `json:"partitionColumns"`
	Configuration map[string]string `json:"configuration"`
}

type protocol struct {
	MinReaderVersion int64    `json:"minReaderVersion"`
	ReaderFeatures   []string `json:"readerFeatures"`
}

type commitInfo struct {
	Timestamp         int64  `json:"timestamp"`
	InCommitTimestamp int64  `json:"inCommitTimestamp"`
	Operation         string `json:"operation"`
}

// identity is the same for the action that adds a file and the one that removes it.
func (f *fileAction) identity() string {
	// Writers differ in what they escape, and in whether file: has one slash or three.
	id := strings.TrimLeft(strings.TrimPrefix(unescaped(f.Path), "file:"), "/")
	if v := f.Vector; v != nil {
		id += fmt.Sprintf("\x00%s%s@%d", v.Storage, v.Place, v.Offset)
	}
	return id
}

// partitionValue is empty for NULL. Without column mapping, a name may come in any letter case.
func (f *fileAction) partitionValue(name string) string {
	if value, ok := f.Partition[name]; ok {
		return value
	}
	for key, value := range f.Partition {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

func parseActions(text []byte) (actions []action, err error) {
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var a action
		if err := json.Unmarshal(line, &a); err != nil {
			return nil, lake.Damagef("action %d is malformed: %v", len(actions)+1, err)
		}
		actions = append(actions, a)
	}
	return actions, nil
}

// actionOf reads a row of a Parquet checkpoint. Its removals only wait to be vacuumed, and are left out.
func actionOf(row table.Value) (a action) {
	a.Add, a.Sidecar = fileActionOf(row.Field("add")), fileActionOf(row.Field("sidecar"))
	if m := row.Field("metaData"); !m.IsNull() {
		a.Metadata = &metadata{Schema: m.Field("schemaString").String(), Partition: listOf(m.Field("partitionColumns")), Configuration: mapOf(m.Field("configuration"))}
		a.Metadata.Format.Provider = m.Field("format").Field("provider").String()
	}
	if p := row.Field("protocol"); !p.IsNull() {
		a.Protocol = &protocol{p.Field("minReaderVersion").Int(), listOf(p.Field("readerFeatures"))}
	}
	return a
}

func fileActionOf(v table.Value) *fileAction {
	if v.IsNull() {
		return nil
	}
	f := &fileAction{
		Path: string(v.Field("path").Bytes()), Size: v.Field("size").Int(),
		Partition: mapOf(v.Field("partitionValues")), Stats: string(v.Field("stats").Bytes()),
	}
	if dv := v.Field("deletionVector"); !dv.IsNull() {
		f.Vector = &vector{
			Storage: dv.Field("storageType").String(), Place: dv.Field("pathOrInlineDv").String(),
			Offset: dv.Field("offset").Int(), Size: dv.Field("sizeInBytes").Int(), Rows: dv.Field("cardinality").Int(),
		}
	}
	return f
}

func listOf(v table.Value) (list []string) {
	for item := range v.Items {
		list = append(list, item.String())
	}
	return list
}

func mapOf(v table.Value) map[string]string {
	m := map[string]string{}
	for key, value := range v.Entries {
		m[string(key.Bytes())] = string(value.Bytes())
	}
	return m
}
