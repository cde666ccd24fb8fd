package s3

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hcfs/source"
	"hcfs/source/remote"
)

// These tests play servers that misbehave. integration/cluster has a real one.

const secret = "s3cr3t"

var object = source.Info{Size: 10, ID: "v1"}

// serve points the AWS variables at a handler, and at nothing else.
func serve(t *testing.T, handler http.HandlerFunc) (endpoint string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "credentials"))
	t.Setenv("AWS_ACCESS_KEY_ID", "key")
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
	t.Setenv("AWS_SESSION_TOKEN", secret)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	return server.URL
}

func useProfile(t *testing.T, lines string) {
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_PROFILE", "lake")
	if err := os.WriteFile(os.Getenv("AWS_CONFIG_FILE"), []byte("[profile lake]\n"+lines+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
}

func serveObject(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("ETag", `"v1"`)
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader("0123456789"))
}

// read asks once for bytes 2 to 5.
func read(t *testing.T, b *Bucket) (string, error) {
	p, have := make([]byte, 4), 0
	err := b.Read(t.Context(), "/key", object, p, 2, func(n int) { have = n })
	return string(p[:have]), err
}

func TestRepliesAreChecked(t *testing.T) {
	reply := func(status int, etag, span, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header()["ETag"], w.Header()["Content-Range"] = []string{etag}, []string{span}
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	refusal := func(status int) http.HandlerFunc {
		return reply(status, "", "", "<Error><Code>Why</Code><Message>"+secret+"</Message></Error>")
	}
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		good    string
		final   bool
		is      error
	}{
		"whole object":    {handler: reply(200, `"v1"`, "", "0123456789"), final: true},
		"other range":     {handler: reply(206, `"v1"`, "bytes 3-6/10", "3456"), final: true},
		"other size":      {handler: reply(206, `"v1"`, "bytes 2-5/11", "2345"), final: true},
		"If-Match unused": {handler: reply(206, `"v2"`, "bytes 2-5/10", "abcd"), final: true, is: source.ErrStale},
		"short body":      {handler: reply(206, `"v1"`, "bytes 2-5/10", "23"), good: "23"},
		"400":             {handler: refusal(400), final: true},
		"403":             {handler: refusal(403), final: true},
		"404":             {handler: refusal(404), final: true, is: fs.ErrNotExist},
		"412":             {handler: refusal(412), final: true, is: source.ErrStale},
		"429":             {handler: refusal(429)},
		"503":             {handler: refusal(503)},
	} {
		t.Run(name, func(t *testing.T) {
			serve(t, c.handler)
			got, err := read(t, New("bucket", Options{}))
			if got != c.good || err == nil || remote.IsFinal(err) != c.final || c.is != nil && !errors.Is(err, c.is) || strings.Contains(err.Error(), secret) {
				t.Errorf("got %q and %v, final %v", got, err, remote.IsFinal(err))
			}
		})
	}
}

func TestAProfileGivesKeysRegionAndEndpoint(t *testing.T) {
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		signed := r.Header.Get("Authorization")
		if r.URL.Path != "/bucket/key" || r.Header.Get("If-Match") != `"v1"` || !strings.Contains(signed, "=mine/") || !strings.Contains(signed, "/eu-north-1/") {
			t.Errorf("asked for %s with %v", r.URL, r.Header)
		}
		serveObject(w, r)
	})
	t.Setenv("AWS_ENDPOINT_URL", "")
	useProfile(t, "aws_access_key_id=mine\naws_secret_access_key=x\nregion=eu-north-1\nendpoint_url="+endpoint)
	if got, err := read(t, New("bucket", Options{})); got != "2345" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnonymousSignsNothing(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization")+r.Header.Get("X-Amz-Security-Token") != "" {
			t.Error("the request is signed")
		}
		serveObject(w, r)
	})
	if _, err := read(t, New("bucket", Options{Anonymous: true})); err != nil {
		t.Error(err)
	}
}

func TestTheBucketsRegionIsFollowed(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), "/ap-south-1/") {
			serveObject(w, r)
			return
		}
		w.Header().Set("X-Amz-Bucket-Region", "ap-south-1")
		w.WriteHeader(http.StatusMovedPermanently)
	})
	b := New("bucket", Options{})
	if _, err := read(t, b); err == nil || remote.IsFinal(err) {
		t.Fatalf("the first attempt gave %v", err)
	}
	if _, err := read(t, b); err != nil {
		t.Error(err)
	}
}

func TestReplacedKeysArePickedUp(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), "=new/") {
			serveObject(w, r)
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	b := New("bucket", Options{})
	if _, err := read(t, b); !errors.Is(err, fs.ErrPermission) {
		t.Fatal(err)
	}
	useProfile(t, "aws_access_key_id=new\naws_secret_access_key=x")
	b.made = b.made.Add(-reloadAfter)
	if _, err := read(t, b); remote.IsFinal(err) {
		t.Fatal(err)
	}
	if _, err := read(t, b); err != nil {
		t.Error(err)
	}
}

func TestBadSettingsAreRefusedWithoutTheirSecrets(t *testing.T) {
	for want, spoil := range map[string]func(t *testing.T, endpoint string){
		"endpoint": func(t *testing.T, endpoint string) {
			t.Setenv("AWS_ENDPOINT_URL", strings.Replace(endpoint, "//", "//me:"+secret+"@", 1))
		},
		"credential_process": func(t *testing.T, _ string) { useProfile(t, "credential_process=echo "+secret) },
		"--anonymous":        func(t *testing.T, _ string) { useProfile(t, "region=eu-north-1") },
	} {
		t.Run(want, func(t *testing.T) {
			spoil(t, serve(t, serveObject))
			_, err := read(t, New("bucket", Options{}))
			if !remote.IsFinal(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestMarkersAndClashes(t *testing.T) {
	serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("ETag", `"v1"`)
		var b bytes.Buffer
		for key, size := range map[string]int{"d/": 0, "d/emr_$folder$": 0, "d/empty": 0, "d/marker": 0, "d/both": 3, "d/a+b%2B": 1, "d/..": 1} {
			fmt.Fprintf(&b, "<Contents><Key>%s</Key><Size>%d</Size><ETag>v1</ETag></Contents>", key, size)
		}
		for _, prefix := range []string{"d//", "d/emr/", "d/marker/", "d/both/", "d/both/"} {
			fmt.Fprintf(&b, "<CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes>", prefix)
		}
		fmt.Fprintf(w, "<ListBucketResult><EncodingType>url</EncodingType>%s</ListBucketResult>", &b)
	})
	files := remote.New(New("bucket", Options{Umask: 0o027}), remote.Options{Timeout: time.Minute})
	entries, err := files.List(t.Context(), "/d")
	got := ""
	for _, e := range entries {
		got += fmt.Sprintln(e.Info.Mode, e.Name)
	}
	const want = "-rw-r----- a b+\n-rw-r----- both\ndrwxr-x--- both／\n-rw-r----- empty\ndrwxr-x--- emr\ndrwxr-x--- marker\n"
	if got != want || err != nil {
		t.Errorf("listed\n%s%v", got, err)
	}
}

func TestAKeyThatIsAlsoAPrefixStaysReachable(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch prefix := r.URL.Query().Get("prefix"); {
		case r.URL.Path == "/bucket/a" || r.URL.Path == "/bucket/a/b":
			serveObject(w, r)
		case prefix == "a/":
			fmt.Fprint(w, "<ListBucketResult><Contents><Key>a/b</Key><Size>10</Size><ETag>v1</ETag></Contents></ListBucketResult>")
		case prefix != "":
			fmt.Fprint(w, "<ListBucketResult></ListBucketResult>")
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	})
	files := remote.New(New("bucket", Options{}), remote.Options{Timeout: time.Minute, Cache: remote.NewCache(1 << 20)})
	if entries, err := files.List(t.Context(), "/a／"); len(entries) != 1 || entries[0].Name != "b" {
		t.Errorf("listed %v, %v", entries, err)
	}
	if info, err := files.Stat(t.Context(), "/a／"); !info.Mode.IsDir() {
		t.Errorf("the prefix is %v, %v", info.Mode, err)
	}
	for _, name := range []string{"/a", "/a/b", "/a／/b"} {
		info, err := files.Stat(t.Context(), name)
		if err != nil {
			t.Fatal(err)
		}
		f, err := files.Open(t.Context(), name, info)
		if err != nil {
			t.Fatal(err)
		}
		p := make([]byte, 10)
		if _, err := f.ReadAt(t.Context(), p, 0); string(p) != "0123456789" {
			t.Errorf("%s holds %q, %v", name, p, err)
		}
		f.Close()
	}
}
