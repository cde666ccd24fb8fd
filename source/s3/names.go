package s3

import (
	"strings"

	"hcfs/source"
)

// aliasMark is a full-width slash. It follows the name of a directory that an
// object also has: with the keys a and a/b, the paths are a and a／/b.
const aliasMark = "／"

func withoutAliases(path string) string {
	return strings.TrimSuffix(strings.ReplaceAll(path+"/", aliasMark+"/", "/"), "/")
}

func prefixOf(key string) string {
	if key == "" {
		return ""
	}
	return key + "/"
}

// isMarker knows the objects that EMR and Hadoop's s3n leave for directories.
func isMarker(key string) bool { return strings.HasSuffix(key, "_$folder$") }

// shownName leaves out markers, the directory's own among them, and names that no path can hold.
func shownName(key, prefix string) (string, bool) {
	name, ok := strings.CutPrefix(key, prefix)
	name = strings.TrimSuffix(name, "/")
	return name, ok && name != "" && name != "." && name != ".." && !isMarker(key) && !strings.ContainsAny(name, "/\x00")
}

// Settle renames a directory whose name an object has too, unless the object is
// empty, which makes it the directory's marker. A file listed with no ETag loses
// its Info, because only Stat can tell its version.
func (b *Bucket) Settle(listed []source.Entry) (entries []source.Entry) {
	files := make(map[string]source.Entry, len(listed))
	dirs := map[string]source.Entry{} // some servers repeat a prefix on the next page
	for _, e := range listed {
		if e.Type.IsDir() {
			dirs[e.Name] = e
		} else {
			files[e.Name] = e
		}
	}
	for name, dir := range dirs {
		if file, ok := files[name]; ok && file.Info.Size == 0 {
			delete(files, name)
		} else if ok {
			dir.Name += aliasMark
			if files[dir.Name].Info != nil || dirs[dir.Name].Info != nil {
				continue // a real name wins
			}
		}
		entries = append(entries, dir)
	}
	for _, file := range files {
		if file.Info.ID == "" {
			file.Info = nil
		}
		entries = append(entries, file)
	}
	return entries
}
