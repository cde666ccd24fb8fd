package lz4

import (
	"os"
	"slices"
	"testing"

	"hcfs/codec/internal/blocks/blockstest"
	"hcfs/format/formattest"
)

var openJava blockstest.Opener = OpenJava

func javaSample(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/lz4-java-" + name + ".lz4")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestJavaDamage(t *testing.T) { openJava.Damage(t, javaSample(t, "events")) }

func TestJavaIsSizedAndSplitByItsHeaders(t *testing.T) {
	r := formattest.Check(t, openJava.Stream(t, slices.Repeat(javaSample(t, "events"), 5)))
	if !r.Sized || r.Splits == 0 || r.TrueSplits != r.Splits {
		t.Errorf("sized %t, %d of %d splits true", r.Sized, r.TrueSplits, r.Splits)
	}
}

func TestAnUnfinishedJavaStreamGivesItsText(t *testing.T) {
	if _, text := openJava.Refused(t, javaSample(t, "unfinished"), "ends inside"); len(text) != 20000 {
		t.Errorf("%d bytes came first", len(text))
	}
}

func TestTextIsNoJavaStream(t *testing.T) {
	if MatchJava([]byte("LZ4Block is the magic number of lz4-java\n")) {
		t.Error("it is matched")
	}
}

func FuzzJava(f *testing.F) { openJava.Fuzz(f, nil) }
