package s3

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hcfs/source"
	"hcfs/source/remote"
)

func retrying() *remote.FS {
	return remote.New(New("bucket", Options{}), remote.Options{Timeout: time.Minute, Believe: time.Hour, Cache: remote.NewCache(1 << 20)})
}

func TestEmptyPagesAreNotTheEnd(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		token, prefix := r.URL.Query().Get("continuation-token"), r.URL.Query().Get("prefix")
		body := "<IsTruncated>true</IsTruncated><NextContinuationToken>" + token + "x</NextContinuationToken>"
		switch {
		case r.Method == http.MethodHead:
			w.WriteHeader(http.StatusNotFound)
		case token == "xx" && prefix == "log/":
			body += "<Contents><Key>log/0.json</Key></Contents>"
		case token == "xxxxx":
			body = ""
		}
		fmt.Fprintf(w, "<ListBucketResult>%s</ListBucketResult>", body)
	})
	if info, err := retrying().Stat(t.Context(), "/log"); !info.Mode.IsDir() {
		t.Errorf("Stat of a directory gave %v, %v", info.Mode, err)
	}
	if entries, err := retrying().List(t.Context(), "/log"); len(entries) != 1 {
		t.Errorf("List of a directory gave %v, %v", entries, err)
	}
	if _, err := retrying().Stat(t.Context(), "/deleted"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Stat of deleted keys gave %v", err)
	}
	if _, err := retrying().List(t.Context(), "/deleted"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("List of deleted keys gave %v", err)
	}
}

var longAgo = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func TestListingsWithOtherETagsThanAGET(t *testing.T) {
	for name, c := range map[string]struct {
		listed, sent string
		listsInfo    bool
	}{
		"the same": {"v%d", "v%d", true},
		"none":     {"", "v%d", false},
		"a time":   {"2024-01-01T00:00:0%dZ", "v%d", false},
		"not sent": {"2024-01-01T00:00:0%dZ", "", false},
		"no ETags": {"", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			var version atomic.Int64
			etag := func(pattern string) string { return strings.ReplaceAll(pattern, "%d", fmt.Sprint(version.Load())) }
			serve(t, func(w http.ResponseWriter, r *http.Request) {
				modified := longAgo
				if c.sent == "" {
					modified = modified.Add(time.Duration(version.Load()) * time.Second)
				} else {
					w.Header().Set("ETag", `"`+etag(c.sent)+`"`)
				}
				if r.URL.Query().Has("prefix") {
					fmt.Fprintf(w, "<ListBucketResult><Contents><Key>d/f</Key><Size>9</Size><ETag>%s</ETag><LastModified>%s</LastModified></Contents></ListBucketResult>",
						etag(c.listed), modified.Format(time.RFC3339))
				} else {
					http.ServeContent(w, r, "", modified, strings.NewReader(fmt.Sprint("version ", version.Load())))
				}
			})
			files := retrying()
			entries, err := files.List(t.Context(), "/d")
			if len(entries) != 1 || (entries[0].Info != nil) != c.listsInfo {
				t.Fatalf("listed %+v, %v", entries, err)
			}
			info, err := files.Stat(t.Context(), "/d/f")
			if info.ID != etag(c.sent) || err != nil {
				t.Fatalf("Stat gave %+v, %v", info, err)
			}
			if got, err := readWhole(t, info); got != "version 0" {
				t.Errorf("read %q, %v", got, err)
			}
			version.Add(1)
			if got, err := readWhole(t, info); !errors.Is(err, source.ErrStale) {
				t.Errorf("the replaced version gave %q, %v", got, err)
			}
		})
	}
}

func readWhole(t *testing.T, info source.Info) (string, error) {
	p, have := make([]byte, info.Size), 0
	err := New("bucket", Options{}).Read(t.Context(), "/d/f", info, p, 0, func(n int) { have = n })
	return string(p[:have]), err
}

func TestAnObjectWithNoETagIsNotReadWithinItsOwnSecond(t *testing.T) {
	var age atomic.Int64
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", longAgo.Add(time.Duration(age.Load())).Format(http.TimeFormat))
		http.ServeContent(w, r, "", longAgo, strings.NewReader("new"))
	})
	info := source.Info{Size: 3, ModTime: longAgo}
	if got, err := readWhole(t, info); got != "" || remote.IsFinal(err) {
		t.Errorf("at once: %q, %v", got, err)
	}
	age.Store(int64(2 * time.Second))
	if got, err := readWhole(t, info); got != "new" {
		t.Errorf("later: %q, %v", got, err)
	}
}
