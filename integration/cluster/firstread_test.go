package cluster

import (
	"bytes"
	"fmt"
	"testing"
)

func TestStreamersFetchOnlyWhatTheyRead(t *testing.T) {
	const copies = 6
	l, stored := onS3(t), bytes.Repeat(longGzip(), copies)
	l.put("log.gz", stored)
	h, p := behindProxy(t)

	m := h.Mount(l.uri(""))
	line, _, _ := bytes.Cut(longLog(), []byte("\n"))
	same(t, "the first line", []byte(h.Shell(m.Dir, "cat log | head -n 1")), fmt.Appendf(nil, "%s\n", line))
	m.Stop()
	fetched := p.bytes.Swap(0)
	t.Logf("the first line fetched %d bytes of %d", fetched, len(stored))
	if fetched > int64(len(stored))/3 {
		t.Error("that is too many")
	}

	h, p = behindProxy(t)
	m = h.Mount(l.uri(""), "--cache-size=64MiB")
	same(t, "the count", []byte(h.Shell(m.Dir, "grep -c GET log")), fmt.Appendln(nil, copies*bytes.Count(longLog(), []byte("\n"))))
	t.Logf("grep fetched %d bytes", p.bytes.Load())
	if p.bytes.Load() > int64(len(stored))*115/100 {
		t.Error("that is more than 1.15 times the source")
	}
}
