package hive

import (
	"encoding/hex"
	"strings"

	"hcfs/detect"
	"hcfs/names"
	"hcfs/table"
)

// DefaultPartition stands for NULL in a partition's name.
const DefaultPartition = "__HIVE_DEFAULT_PARTITION__"

const sideSuffix = "_flush_length"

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
		if hasSuffixFold(name, suffix) {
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

// Partition returns the values that the directories of a path inside a table state.
func Partition(dir string) (values []table.Constant) {
	for name := range strings.SplitSeq(dir, "/") {
		if value, ok := parsePartition(name); ok {
			values = append(values, value)
		}
	}
	return values
}

// parsePartition reads a directory name of the form key=value.
func parsePartition(name string) (table.Constant, bool) {
	key, value, ok := strings.Cut(name, "=")
	if value == DefaultPartition {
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

// isNote reports whether a file is one that people and export jobs leave beside a table's parts.
func isNote(name string) bool {
	if hasSuffixFold(name, ".md") || hasSuffixFold(name, "manifest") {
		return true
	}
	for _, word := range [...]string{"README", "LICENSE", "LICENCE"} {
		// In lower case it has to be the whole stem, so that license_plates.csv is data.
		if strings.HasPrefix(name, word) || strings.EqualFold(strings.TrimSuffix(name, ".txt"), word) {
			return names.Promises(name) != detect.CSV
		}
	}
	return false
}

func hasSuffixFold(name, suffix string) bool {
	return len(name) >= len(suffix) && strings.EqualFold(name[len(name)-len(suffix):], suffix)
}
