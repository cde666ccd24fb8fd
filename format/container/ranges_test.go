package container

import (
	"errors"
	"testing"

	"hcfs/format"
	"hcfs/source"
)

func TestReadRange(t *testing.T) {
	src := source.Bytes("0123456789")
	if b, err := ReadRange(t.Context(), src, source.Range{Off: 7, Len: 3}, 1000); err != nil || string(b.B) != "789" || cap(b.B) < 1003 {
		t.Errorf("got %v, error %v", b, err)
	}
	if _, err := ReadRange(t.Context(), src, source.Range{Off: 7, Len: 4}, 0); !errors.Is(err, format.ErrCorrupt) {
		t.Errorf("past the end: got %v", err)
	}
}
