package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"hcfs/integration/rig"
)

func wantEIO(t *testing.T, m *rig.Mount, name string) {
	t.Helper()
	if text, err := os.ReadFile(m.Path(name)); !errors.Is(err, syscall.EIO) {
		t.Errorf("%s gave %d bytes and %v, want EIO\n%s", name, len(text), err, m.Log())
	}
}

func wantRecovery(t *testing.T, m *rig.Mount, name string, want []byte) {
	t.Helper()
	rig.Eventually(t, "the mount recovers", func() bool {
		text, err := os.ReadFile(m.Path(name))
		if err == nil {
			same(t, name, text, want)
		}
		return err == nil
	})
}

func TestS3Failures(t *testing.T) {
	l := onS3(t)
	l.put("log.gz", longGzip())
	h, p := behindProxy(t)
	for name, spoil := range map[string]func(*http.Response){"cuts": cut, "503s": unavailable} {
		p.spoilWith(func(n int64, reply *http.Response) {
			if n%3 != 0 {
				spoil(reply)
			}
		})
		same(t, name, []byte(h.Output("text", l.uri("log.gz"))), longLog())
	}

	for name, spoil := range map[string]func(*http.Response){
		"503":     unavailable,
		"silence": func(reply *http.Response) { <-reply.Request.Context().Done() },
	} {
		t.Run(name, func(t *testing.T) {
			h, p := behindProxy(t)
			m := h.Mount(l.uri(""), "--remote-timeout=1s")
			same(t, "the names", []byte(h.Shell(m.Dir, "ls")), []byte("log\n"))
			p.spoilWith(func(_ int64, reply *http.Response) { spoil(reply) })
			wantEIO(t, m, "log.gz.txt")
			refused(t, h.Run("text", "--remote-timeout=200ms", l.uri("log.gz")), "unavailable")
			p.spoilWith(func(int64, *http.Response) {})
			wantRecovery(t, m, "log.gz.txt", longLog())
		})
	}
}

func TestOverwritingDuringARead(t *testing.T) {
	onEach(t, "hdfs s3", func(t *testing.T, l lake) {
		old := longLog() // plain, so that no checksum would notice
		l.put("log", old)
		r := interrupted(t, rig.Released(t), func() { l.put("log", bytes.ToLower(old)) }, l.uri("log"))
		stopped := r.Status == 1 && strings.Contains(r.Err, "changed while it was being read")
		if !bytes.HasPrefix(old, []byte(r.Out)) || !stopped && len(r.Out) < len(old) {
			t.Errorf("%d bytes, status %d: %s", len(r.Out), r.Status, r.Err)
		}
	})
}

func TestObjectsThatAreNotFiles(t *testing.T) {
	l := onS3(t)
	cfg, err := config.LoadDefaultConfig(t.Context(), config.WithRegion("us-east-1"), config.WithRequestChecksumCalculation(aws.RequestChecksumCalculationWhenRequired))
	rig.Must(t, err)
	client := s3.NewFromConfig(cfg, func(o *s3.Options) { o.UsePathStyle = true })
	put := func(key string, data []byte, encoding *string) {
		_, err := client.PutObject(t.Context(), &s3.PutObjectInput{
			Bucket: new("lake"), Key: new(l.dir[1:] + "/" + key), Body: bytes.NewReader(data), ContentEncoding: encoding,
		})
		rig.Must(t, err)
	}
	text := rig.Log(2, 4<<20)
	put("marked.gz", rig.Gzip(text), new("gzip"))
	put("marked.bin", rig.Gzip(text), new("gzip"))
	put("empty/", nil, nil)
	put("emr_$folder$", nil, nil)
	put("emr/f", []byte("f\n"), nil)

	h := rig.New(t)
	m := h.Mount("s3a://lake" + l.dir)
	same(t, "the view", m.Read("marked.gz.txt"), text)
	same(t, "the object", m.Read("marked.bin.raw"), rig.Gzip(text))
	same(t, "the names", []byte(h.Shell(m.Dir, "find . ! -name 'marked*' | sort")), []byte(".\n./empty\n./emr\n./emr/f\n"))
}

func TestS3Access(t *testing.T) {
	public, private, h := inBucket(t, "public"), onS3(t), rig.New(t)
	public.put("f", []byte("open\n"))
	private.put("d/f", []byte("shut\n"))

	const modes = "stat -c '%a %u %g' d d/f"
	mine := fmt.Sprint(os.Getuid(), os.Getgid())
	same(t, "by default", []byte(h.Shell(h.Mount(private.uri("")).Dir, modes)), fmt.Appendf(nil, "500 %s\n400 %s\n", mine, mine))
	m := h.Mount(private.uri(""), "--uid=12", "--gid=34", "--umask=027")
	same(t, "with flags", []byte(h.Shell(m.Dir, modes)), []byte("550 12 34\n440 12 34\n"))

	same(t, "anonymous", []byte(h.Output("text", "--anonymous", public.uri("f"))), []byte("open\n"))
	refused(t, h.Run("text", "--anonymous", private.uri("d/f")), "permission denied")
	refused(t, h.Run("text", "s3://no-such-bucket/f"), "does not exist")

	t.Setenv("AWS_SECRET_ACCESS_KEY", "s3cr3t")
	r := h.Run("text", private.uri("d/f"))
	refused(t, r, "does not accept the AWS credentials")
	cmd := h.Command(h.Path, "index", "-")
	cmd.Stdin = strings.NewReader("s3a://writer:s3cr3t@lake/f\n")
	if said := fmt.Sprint(r, h.Wait(cmd)); strings.Contains(said, "s3cr3t") {
		t.Errorf("the secret shows in %s", said)
	}
}

func TestARefusalsCauseReachesTheUser(t *testing.T) {
	l := onS3(t)
	l.put("cold.gz", rig.Gzip([]byte("cold\n")))
	h, p := behindProxy(t)
	p.spoilWith(func(_ int64, reply *http.Response) {
		if reply.Request.Header.Get("Range") != "" {
			replace(reply, http.StatusForbidden, "<Error><Code>InvalidObjectState</Code></Error>")
		}
	})
	r := h.Run("text", l.uri("cold.gz"))
	refused(t, r, "Glacier")
	if strings.Count(r.Err, ";") != 1 {
		t.Errorf("want one piece of advice: %s", r.Err)
	}
	m := h.Mount(l.uri(""))
	wantEIO(t, m, "cold.gz.txt")
	for where, said := range map[string]string{"the log": m.Log(), "status": h.Run("status", m.Dir).Out} {
		if !strings.Contains(said, "Glacier") {
			t.Errorf("%s has no cause: %s", where, said)
		}
	}
}

func TestAStoreThatListsNoTrueETags(t *testing.T) {
	l := onS3(t)
	l.put("t/dt=1/0.orc", fixture(t, "wide.orc"))
	l.put("log.gz", rig.Gzip([]byte("log\n")))
	table := rig.New(t).Output("text", l.uri("t"))
	for _, etag := range []string{"", "<ETag>2024-03-29T18:34:05.086Z</ETag>"} {
		h, p := behindProxy(t)
		p.spoilWith(func(_ int64, reply *http.Response) {
			if reply.Request.URL.Query().Has("prefix") {
				listing, _ := io.ReadAll(reply.Body) // a short one fails the test
				replace(reply, reply.StatusCode, regexp.MustCompile(`<ETag>.*?</ETag>`).ReplaceAllString(string(listing), etag))
			}
		})
		same(t, "text", []byte(h.Output("text", l.uri("t"), l.uri("*.gz"))), []byte(table+"log\n"))
		same(t, "the mount", []byte(h.Shell(h.Mount(l.uri("")).Dir, "ls; cat t.csv log")), []byte("log\nt\n"+table+"log\n"))
	}
}

func TestWhatReadsCost(t *testing.T) {
	l := onS3(t)
	l.put("log.gz", longGzip())
	l.put("wide.orc", fixture(t, "wide.orc"))
	l.put("wide.parquet", fixture(t, "wide.parquet"))
	h, p := behindProxy(t)

	h.Output("index", l.uri("log.gz"))
	if stored := int64(len(longGzip())); p.bytes.Load() > stored+stored/8 || p.requests.Load() > stored>>20+8 {
		t.Errorf("a scan of %d bytes took %d in %d requests", stored, p.bytes.Load(), p.requests.Load())
	}

	view := h.Mount(l.uri(""), "--remote-ttl=1h").Path("log.gz.txt")
	readAt(t, view, len(longLog())-1, 1)
	for _, slot := range rand.New(rand.NewPCG(1, 1)).Perm(8) {
		off, before := slot*len(longLog())/8+1_000_003, p.requests.Load()
		same(t, "a random read", readAt(t, view, off, 4096), longLog()[off:off+4096])
		if took := p.requests.Load() - before; took > 1 {
			t.Errorf("a read at %d took %d requests", off, took)
		}
	}

	for _, name := range []string{"wide.orc", "wide.parquet"} {
		header, _, _ := strings.Cut(h.Output("text", "--limit=0", l.uri(name)), "\n")
		before := p.bytes.Load()
		h.Output("text", "--cols", strings.Split(header, ",")[7], l.uri(name))
		// The file's two ends are a quarter of it.
		if took, size := p.bytes.Load()-before, len(fixture(t, name)); took > int64(size)*2/5 {
			t.Errorf("one column of %s took %d bytes of %d", name, took, size)
		}
	}
}
