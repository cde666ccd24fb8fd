package deflate

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"syscall"
	"testing"

	"github.com/klauspost/compress/flate"

	"hcfs/format"
)

var benchFile = flag.String("gzip", "", "a gzip `file` to benchmark, instead of a made-up log")

func benchInput(b *testing.B) (file, text []byte) {
	if *benchFile == "" {
		text = logText(64 << 20)
		return gzipped(b, 6, text), text
	}
	file, err := os.ReadFile(*benchFile)
	if err == nil {
		text, err = Gzip(nil, file, 1<<30)
	}
	if err != nil {
		b.Fatal(err)
	}
	return file, text
}

func BenchmarkInflate(b *testing.B) {
	_, text := benchInput(b)
	for _, size := range []int{20 << 10, 256 << 10, 8 << 20} {
		// Many different blocks, so that the processor cannot learn their branches.
		var blocks [][]byte
		size = min(size, len(text))
		for off := 0; off+size <= min(len(text), 8<<20); off += size {
			blocks = append(blocks, deflated(b, 7, text[off:off+size]))
		}
		out, library := make([]byte, size), flate.NewReader(nil)
		run := func(name string, inflate func(src []byte) error) {
			b.Run(fmt.Sprintf("%dKiB/%s", size>>10, name), func(b *testing.B) {
				b.SetBytes(int64(size))
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					if err := inflate(blocks[i%len(blocks)]); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("hcfs", func(src []byte) error {
			_, err := Raw(out[:0], src, size)
			return err
		})
		run("purego", func(src []byte) error {
			_, err := inflateWith((*inflater).decodeFastGo, src, out)
			return err
		})
		run("klauspost", func(src []byte) error {
			if err := library.(flate.Resetter).Reset(bytes.NewReader(src), nil); err != nil {
				return err
			}
			_, err := io.ReadFull(library, out)
			return err
		})
	}
}

// BenchmarkScan reads one member through a cursor: serially on one core, and in parallel on two.
func BenchmarkScan(b *testing.B) {
	file, text := benchInput(b)
	for _, cores := range []int{1, 2} {
		b.Run(fmt.Sprintf("cores=%d", cores), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			start := cpuNanoseconds(b)
			for b.Loop() {
				cur, err := open(b, file).Open(b.Context(), format.Point{})
				if err != nil {
					b.Fatal(err)
				}
				cur.(format.ParallelCursor).UseCores(cores)
				for err == nil {
					_, err = cur.Next()
				}
				if cur.Close(); !errors.Is(err, io.EOF) {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(cpuNanoseconds(b)-start)/float64(b.N*len(text)), "cpu-ns/B")
		})
	}
}

func cpuNanoseconds(b *testing.B) int64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return usage.Utime.Nano() + usage.Stime.Nano()
}
