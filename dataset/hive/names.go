package hive

import (
	"encoding/hex"
	"regexp"
	"strings"

	"hcfs/detect"
	"hcfs/names"
	"hcfs/table"
)

const (
	defaultPartition = "__HIVE_DEFAULT_PARTITION__"
	sideSuffix       = "_flush_length"
)

// isLitter reports whether a job left an entry behind, or has not finished with it.
// A partition's key may start with an underscore, as in Spark, and its value may end in anything.
func isLitter(name string, mayBeDir bool) bool {
	if mayBeDir && strings.IndexByte(name, '=') > 0 {
		return strings.HasPrefix(name, ".") || isStaging(name)
	}
	if strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") {
		return true
	}
	for _, suffix := range [...]string{".tmp", "._COPYING_", "_$folder$", ".lzo.index"} {
		if len(name) >= len(suffix) && strings.EqualFold(name[len(name)-len(suffix):], suffix) {
			return true
		}
	}
	return false
}

// isStaging reports whether a job writes under this name until it commits.
// Hive makes such a name by putting a prefix before the final one, as in _tmp.dt=1.
func isStaging(name string) bool {
	for _, prefix := range [...]string{"_tmp.", "_task_tmp.", ".hive-staging"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return name == "_temporary"
}

// parsePartition reads a directory name of the form key=value.
func parsePartition(name string) (table.Constant, bool) {
	key, value, ok := strings.Cut(name, "=")
	if value == defaultPartition {
		return table.Constant{Name: unescape(key), Null: true}, key != ""
	}
	return table.Constant{Name: unescape(key), Value: unescape(value)}, ok && key != ""
}

// unescape undoes %XX. Like Hive, and unlike a URL parser, it keeps any other %.
func unescape(s string) string {
	var plain []byte
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if b, err := hex.DecodeString(s[i+1 : i+3]); err == nil {
				plain = append(plain, b[0])
				i += 2
				continue
			}
		}
		plain = append(plain, s[i])
	}
	return string(plain)
}

// noteName matches what people and export jobs leave beside a table's parts. Only
// the usual spellings count in lower case, so that license_plates.csv is data.
var noteName = regexp.MustCompile(`^(README|LICEN[CS]E)|(?i:^(readme|licen[cs]e)(\.(txt|rst|html))?$|\.md$|manifest$)`)

// isNote reports whether a file tells of a table, and is no part of it.
func isNote(name string) bool {
	return noteName.MatchString(name) && names.Promises(name) != detect.CSV
}
