package fusefs

import (
	"bytes"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"

	"hcfs/catalog"
	"hcfs/format"
	"hcfs/view"
)

func unmounted() (*fileSystem, *bytes.Buffer) {
	log := new(bytes.Buffer)
	s := &fileSystem{Options: Options{Log: slog.New(slog.NewTextHandler(log, nil))}}
	s.nodes.init(new(catalog.Entry))
	return s, log
}

func TestAPanicIsLoggedWithItsStack(t *testing.T) {
	s, log := unmounted()
	statuses := []fuse.Status{
		s.errno(childName{}, fmt.Errorf("a.gz: %w", &format.Bug{Cause: "in a decoder", Stack: "the decoder's frames"})),
		s.panicked("in a request"),
	}
	for _, want := range []string{"in a decoder", "the decoder's frames", "in a request", t.Name()} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %q:\n%s", want, log)
		}
	}
	if statuses[0] != fuse.EIO || statuses[1] != fuse.EIO {
		t.Errorf("the replies are %v", statuses)
	}
}

func TestALostReplyIsLogged(t *testing.T) {
	s, log := unmounted()
	fmt.Fprintln(libraryLog{s.Log}, "Unimplemented opcode POLL")
	fmt.Fprintln(libraryLog{s.Log}, "writer: Write/Writev failed")
	if got := log.String(); !strings.Contains(got, "Writev failed") || strings.Contains(got, "POLL") {
		t.Errorf("the log has %q", got)
	}
}

func TestAReplyFitsOneWritev(t *testing.T) {
	const iovMax, headers = 1024, 2
	for _, n := range []int{1, maxSlices, iovMax - headers + 1, 5000} {
		text := view.Text{Len: n}
		for i := range n {
			text.Slices = append(text.Slices, []byte{byte(i)})
		}
		want := bytes.Join(text.Slices, nil)
		result := newReply(text, make([]byte, n))
		if r, vectored := result.(*reply); vectored && len(r.text.Slices)+headers > iovMax {
			t.Errorf("%d slices are sent as they are", n)
		}
		if got, _ := result.Bytes(nil); !bytes.Equal(got, want) || result.Size() != n {
			t.Errorf("%d slices gave other bytes", n)
		}
	}
}

func TestDeepNodesTakeLinearMemory(t *testing.T) {
	const depth = 1000
	s, _ := unmounted()
	n, name := s.nodes.get(fuse.FUSE_ROOT_ID), strings.Repeat("d", 100)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range depth {
		n = s.remember(childName{n, name}, n.entry, exactSize(0, nil))
		s.errno(n, nil)
	}
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / depth; each > 2000 {
		t.Errorf("each node took %d bytes", each)
	}
	if n.path() != strings.Repeat("/"+name, depth) {
		t.Errorf("the path is %.200q", n.path())
	}
}

func TestOnlyAnExactNodeIsGivenTwice(t *testing.T) {
	s, _ := unmounted()
	at, e := childName{s.nodes.get(fuse.FUSE_ROOT_ID), "a"}, new(catalog.Entry)
	for _, z := range []size{{}, exactSize(1, nil), growingSize(1), guessedSize(1)} {
		a, b := s.remember(at, e, z), s.remember(at, e, z)
		if (a == b) != (z.state == exact) {
			t.Errorf("%+v: one node for both lookups: %t", z, a == b)
		}
		s.Forget(a.id, 1)
		s.Forget(b.id, 1)
	}
	if len(s.nodes.byID) != 1 || len(s.nodes.shared) != 0 {
		t.Errorf("%d nodes and %d names are left", len(s.nodes.byID), len(s.nodes.shared))
	}
}
