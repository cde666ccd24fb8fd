package rig

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io"
	"testing"
	"time"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// A Member is a file for Tar or Zip. With a Link it is a symbolic link.
type Member struct {
	Name, Link string
	Data       []byte
}

var memberTime = time.Date(2024, 3, 4, 5, 6, 8, 0, time.UTC)

// Tar returns a tar archive.
func Tar(t testing.TB, members ...Member) []byte {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, m := range members {
		h := &tar.Header{Name: m.Name, Linkname: m.Link, Mode: 0o644, Size: int64(len(m.Data)), ModTime: memberTime}
		if m.Link != "" {
			h.Typeflag = tar.TypeSymlink
		}
		Must(t, w.WriteHeader(h))
		_, err := w.Write(m.Data)
		Must(t, err)
	}
	Must(t, w.Close())
	return out.Bytes()
}

// ZipMethods are the ways that a zip member can be compressed, by name.
var ZipMethods = map[string]uint16{"stored": zip.Store, "deflate": zip.Deflate, "bzip2": 12, "zstd": 93, "xz": 95}

// Zip returns a zip archive of files, whose sizes follow their data.
func Zip(t testing.TB, method string, members ...Member) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	w.RegisterCompressor(ZipMethods["bzip2"], func(w io.Writer) (io.WriteCloser, error) { return bzip2.NewWriter(w, &bzip2.WriterConfig{Level: 1}) })
	w.RegisterCompressor(ZipMethods["zstd"], zstd.ZipCompressor(zstd.WithEncoderLevel(zstd.SpeedFastest)))
	w.RegisterCompressor(ZipMethods["xz"], func(w io.Writer) (io.WriteCloser, error) { return &lateXZ{to: w}, nil })
	for _, m := range members {
		f, err := w.CreateHeader(&zip.FileHeader{Name: m.Name, Method: ZipMethods[method], Modified: memberTime})
		Must(t, err)
		_, err = f.Write(m.Data)
		Must(t, err)
	}
	Must(t, w.Close())
	return out.Bytes()
}

// lateXZ writes nothing until it is closed, since archive/zip makes a compressor before it writes the member's header.
type lateXZ struct {
	bytes.Buffer
	to io.Writer
}

func (x *lateXZ) Close() error {
	w, err := xz.NewWriter(x.to)
	if err != nil {
		return err
	}
	if _, err := x.WriteTo(w); err != nil {
		return err
	}
	return w.Close()
}
