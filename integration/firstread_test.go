//go:build linux

package integration

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"testing"

	"hcfs/integration/rig"
)

func TestAFirstGrepIsTheScan(t *testing.T) {
	t.Parallel()
	// The texts are several times the cache, so any that was decoded before it is read would be lost.
	// The count includes seek points that are read back to be stored. Beside text that hardly compresses they are few.
	noise, random := make([]byte, 60), rand.NewChaCha8([32]byte{})
	var lines []byte
	for len(lines) < 2<<20 {
		_, _ = random.Read(noise) // it cannot fail
		lines = append(base64.StdEncoding.AppendEncode(lines, noise), '\n')
	}
	for _, c := range []struct {
		name   string
		stored []byte
	}{
		{"a.gz", rig.Gzip(bytes.Repeat(lines, 40))},
		{"a.bz2", bytes.Repeat(sample(t, "codec/bzip2/testdata/bz-fast.log.bz2"), 200)},
	} {
		h, dir := rig.Released(t), rig.TempDir(t)
		path := rig.Write(t, dir, c.name, c.stored)
		count := h.Shell(dir, fmt.Sprintf("hcfs text %q | grep -c .", path))
		rig.Settle()
		m := h.Mount(dir, "--cache-size=24MiB")
		before := rig.BytesRead(t, m.Server.Pid)
		expect(t, c.name, h.Shell(m.Dir, "grep -c . a"), count)
		read := rig.BytesRead(t, m.Server.Pid) - before
		t.Logf("%s: %d bytes were read of %d", c.name, read, len(c.stored))
		if read > len(c.stored)*115/100 {
			t.Errorf("%s was read more than 1.15 times", c.name)
		}
		m.Stop()

		m = h.Mount(dir)
		h.Shell(m.Dir, "stat a")
		if read := rig.BytesRead(t, m.Server.Pid); read > len(c.stored)/10 {
			t.Errorf("%s: the next mount read %d bytes for the size, so no index was stored", c.name, read)
		}
	}
}
