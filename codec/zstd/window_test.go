package zstd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"hcfs/cache"
	"hcfs/codec/internal/blocks/blockstest"
	"hcfs/format"
	"hcfs/source"
)

// packLong writes a frame as `zstd --long=31` does from a pipe, or as one segment of a stated size.
func packLong(text []byte, reach int, sized bool) []byte {
	var out bytes.Buffer
	w, _ := zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(reach), zstd.WithSingleSegment(sized))
	if sized {
		return w.EncodeAll(text, nil)
	}
	_, _ = w.Write(text)
	w.Close()
	out.Bytes()[5] = (31 - 10) << 3
	return out.Bytes()
}

func TestAWindowCostsWhatTheFrameUses(t *testing.T) {
	text := blockstest.FarRepeat()
	for _, c := range []struct {
		reach int
		sized bool
		want  int64
	}{{1 << 20, false, 0}, {1 << 20, true, int64(len(text))}, {16 << 20, false, 37 << 19}, {16 << 20, true, int64(len(text))}} {
		budget := cache.New(256 << 20)
		s, err := Open(t.Context(), source.Bytes(packLong(text, c.reach, c.sized)), budget)
		if err != nil {
			t.Fatal(err)
		}
		for cores := 1; cores <= 2; cores++ {
			if got := blockstest.Reserved(t, s, budget, cores, text); got != c.want {
				t.Errorf("%+v on %d cores: %d bytes were reserved", c, cores, got)
			}
		}
	}
}

func TestDamageIsFoundInAnyWindow(t *testing.T) {
	text := blockstest.FarRepeat()
	data := packLong(text, 16<<20, false)
	for _, fromEnd := range []int{1, 6, 20, 40} {
		bad := bytes.Clone(data)
		bad[len(bad)-fromEnd] ^= 0x55
		if _, err := open.Read(t.Context(), source.Bytes(bad), 1); !format.IsDamage(err) {
			t.Errorf("a flip %d bytes from the end gives %v", fromEnd, err)
		}
	}
}

type panickingFile struct{ source.Bytes }

func (f panickingFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if off > 0 {
		panic("broken")
	}
	return f.Bytes.ReadAt(ctx, p, off)
}

func TestAPanicOnEitherCoreIsABug(t *testing.T) {
	src := panickingFile{pack(blockstest.Text(8 << 20))}
	for cores := 1; cores <= 2; cores++ {
		_, err := open.Read(t.Context(), src, cores)
		if bug, ok := errors.AsType[*format.Bug](err); !ok || !strings.Contains(bug.Stack, "panickingFile") {
			t.Errorf("%d cores: got %#v", cores, err)
		}
	}
}

func TestEveryLevelAndStrategy(t *testing.T) {
	text := blockstest.Mixed(1200 << 10)
	for level := 1; level <= 22; level++ {
		open.Written(t, text[:400<<10], fmt.Sprintf("zstd -c --ultra -%d --zstd=wlog=%d,clog=17,hlog=17", level, min(level+16, 24)))
	}
	for strategy := 1; strategy <= 9; strategy++ {
		open.Written(t, text, fmt.Sprintf("zstd -c --zstd=strategy=%d,wlog=%d", strategy, 9+strategy))
	}
	for _, flags := range []string{"--fast=5", "--no-check", "--long=24", "--no-compress-literals", "--rsyncable", "--target-compressed-block-size=2000 --zstd=wlog=17"} {
		open.Written(t, text, "zstd -c "+flags)
	}
}
