package main

import (
	"io/fs"
	"strings"

	"hcfs/archive"
)

// fromHar turns Hadoop's har://SCHEME-HOST/x.har/PATH into SCHEME://HOST/x.har.d/PATH.
// With no authority it is on the default HDFS. Any other argument comes back as it is.
func fromHar(arg string) (string, error) {
	scheme, rest, isURI := strings.Cut(arg, ":/")
	if !isURI || !strings.EqualFold(scheme, "har") {
		return arg, nil
	}
	store, host := "hdfs", ""
	if afterSlashes, ok := strings.CutPrefix(rest, "/"); ok {
		var authority string
		authority, rest, _ = strings.Cut(afterSlashes, "/")
		if authority != "" {
			store, host, ok = strings.Cut(authority, "-")
		}
		if !ok {
			return "", usagef("%s: write har://SCHEME-HOST/PATH, as in har://hdfs-namenode:8020/logs.har", redacted(arg))
		}
	}
	steps := strings.Split(rest, "/")
	for i, step := range steps {
		if archive.Named(step, fs.ModeDir) {
			steps[i] += archive.Suffix
			return store + "://" + host + "/" + strings.Join(steps, "/"), nil
		}
	}
	return "", usagef("%s: no part of the path ends in .har", redacted(arg))
}
