package table

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"

	"hcfs/format"
)

const (
	wkbOneTwo = "000000000000f03f" + "0000000000000040"
	wkbLine   = "0102000000" + "02000000" + wkbOneTwo + wkbOneTwo
)

var geometryCases = []struct{ wkb, want, fails string }{
	{"0000000001" + "3ff0000000000000" + "4004000000000000", "POINT (1 2.5)", ""},
	{"0101000080" + wkbOneTwo + "0000000000000840", "POINT Z (1 2 3)", ""},
	{"0101000020" + "e6100000" + wkbOneTwo, "SRID=4326;POINT (1 2)", ""},
	{"0101000000" + "000000000000f87f" + "0000000000002440", "POINT (NaN 10)", ""},
	{"0000000004" + "00000001" + "0101000000" + wkbOneTwo, "MULTIPOINT ((1 2))", ""},
	{"0109000000" + "02000000" + "0108000000" + "00000000" + wkbLine, "COMPOUNDCURVE (CIRCULARSTRING EMPTY, (1 2, 1 2))", ""},

	{"", "", "cut short"},
	{"0102000000" + "ffffffff" + wkbOneTwo, "", "cut short"},
	{"0103000000" + "ffffffff", "", "cut short"},
	{wkbLine + "00", "", "after its end"},
	{hex.EncodeToString([]byte("POINT (1 2)")), "", "not WKB"},
	{"010d000000", "", "type 13"},
	{strings.Repeat("0107000000"+"01000000", 300), "", "nesting depth"},
}

func TestWKT(t *testing.T) {
	for _, test := range geometryCases {
		wkb, _ := hex.DecodeString(test.wkb)
		got, err := appendWKT(nil, wkb)
		if test.fails == "" && (err != nil || string(got) != test.want) {
			t.Errorf("got %s and %v, want %s", got, err, test.want)
		}
		if test.fails != "" && (!format.IsDamage(err) || !strings.Contains(err.Error(), test.fails)) {
			t.Errorf("%.40s: got %v, want %q", test.wkb, err, test.fails)
		}
	}
}

func FuzzGeometry(f *testing.F) {
	for _, test := range geometryCases {
		wkb, _ := hex.DecodeString(test.wkb)
		f.Add(wkb)
	}
	f.Fuzz(func(t *testing.T, wkb []byte) {
		text, err := appendWKT(nil, wkb)
		balanced := bytes.Count(text, []byte("(")) == bytes.Count(text, []byte(")"))
		if err != nil && !format.IsDamage(err) || err == nil && !balanced || len(text) > 100+8*len(wkb) {
			t.Fatalf("got %s and %v", text, err)
		}
	})
}
