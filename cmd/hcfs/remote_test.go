package main

import (
	"strings"
	"testing"
	"time"
)

func TestLocatingURIs(t *testing.T) {
	p := &places{remotes: remotes{timeout: time.Second}}
	for uri, want := range map[string]string{
		"s3://b":                      "s3://b /",
		"S3A://b//a%20b/../c d/":      "s3a://b /c d",
		"s3://b/t.orc@where=a=1:2@x":  "s3://b /t.orc@where=a=1:2@x",
		"hdfs:/a":                     "hdfs:// /a",
		"hdfs:///a":                   "hdfs:// /a",
		"hdfs://nn:8020/me@example/*": "hdfs://nn:8020 /me@example/*",
		"hdfs://[::1]:8020/a@b":       "hdfs://[::1]:8020 /a@b",
	} {
		if place, path, err := p.locate(t.Context(), uri); err != nil || place.Prefix+" "+path != want {
			t.Errorf("%s is %v %s, %v, want %s", uri, place, path, err, want)
		}
	}
	for _, uri := range []string{
		"s3:///a", "s3://host:9000/b", "s3a://key:s3cr3t@b/a", "s3a://key:12/s3cr3t@b/a", "s3://s3cr3t@b",
		"hdfs://me:s3cr3t/x@nn/a", "https://me:s3cr3t@host/a", "s3n://key:s3cr3t@b/a",
	} {
		if _, _, err := p.locate(t.Context(), uri); err == nil || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s gave %v", uri, err)
		}
	}
}
