package index

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

func fillSpool(s *Spool, seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	for rest := data; len(rest) > 0; rest = rest[min(len(rest), 50_001):] {
		s.Append(rest[:min(len(rest), 50_001)])
	}
	return data
}

func wantSpool(t *testing.T, s *Spool, want []byte) {
	t.Helper()
	for _, off := range []int{0, 1, spoolBlock, len(want) - 1, len(want)} {
		got := make([]byte, len(want)-off+1)
		n, err := s.ReadAt(got, int64(off))
		if !errors.Is(err, io.EOF) || !bytes.Equal(got[:n], want[off:]) {
			t.Fatalf("at %d: %d bytes of %d, error %v", off, n, len(want), err)
		}
	}
}

func TestSpoolsShareOneDescriptor(t *testing.T) {
	descriptors := func() int {
		dir, err := os.Open("/dev/fd")
		if err != nil {
			t.Fatal(err)
		}
		defer dir.Close()
		names, _ := dir.Readdirnames(0)
		return len(names)
	}
	var file SpoolFile
	before := descriptors()
	written := map[*Spool][]byte{}
	for range 20 {
		written[file.NewSpool()] = nil
	}
	seed := byte(0)
	for round := range 2 {
		for s, data := range written {
			seed++
			written[s] = append(data, fillSpool(s, seed, 5*spoolBlock+round)...)
		}
	}
	if added := descriptors() - before; added > 1 {
		t.Errorf("%d descriptors were opened", added)
	}
	for s, want := range written {
		wantSpool(t, s, want)
	}
}

func TestACollectedSpoolGivesItsSpaceBack(t *testing.T) {
	var file SpoolFile
	kept := file.NewSpool()
	want := fillSpool(kept, 1, 2*spoolBlock)
	fillSpool(file.NewSpool(), 2, 10*spoolBlock)
	freed := func() bool {
		file.mu.Lock()
		defer file.mu.Unlock()
		return len(file.free) == 10
	}
	for deadline := time.Now().Add(time.Minute); !freed() && time.Now().Before(deadline); {
		runtime.GC()
	}
	want = append(want, fillSpool(kept, 3, 10*spoolBlock)...)
	if file.size != 12*spoolBlock {
		t.Errorf("the file has %d blocks", file.size/spoolBlock)
	}
	wantSpool(t, kept, want)
}

func TestSpoolsWithNoDiskSayWhenTheyAreFull(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	var file SpoolFile
	first, second := file.NewSpool(), file.NewSpool()
	want := fillSpool(first, 1, spoolMemory/2)
	fillSpool(second, 2, spoolMemory/2)
	if first.Full() || !second.Full() {
		t.Errorf("full: %v and %v", first.Full(), second.Full())
	}
	wantSpool(t, first, want)
}
