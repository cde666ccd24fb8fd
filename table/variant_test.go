package table

import (
	"encoding/json"
	"strings"
	"testing"

	"hcfs/format"
)

// variantJSON shows one variant that is not shredded.
func variantJSON(metadata, encoded string) (string, error) {
	t, _ := AsVariant(of(Struct, Field{Name: "metadata", Type: of(Binary)}, Field{Name: "value", Type: of(Binary)}))
	var w valueWriter
	text := w.appendJSON(nil, value{&t, &Column{Children: []Column{texts(metadata), texts(encoded)}}, 0})
	return string(text), w.err
}

const keysBA = "\x01\x02\x00\x01\x02ba"

var variantCases = []struct{ metadata, encoded, want, fails string }{
	{keysBA, "\x0c\xff", "-1", ""},
	{keysBA, "\x10\x00\x80", "-32768", ""},
	{keysBA, "\x18\x00\x00\x00\x00\x00\x00\x00\x80", "-9223372036854775808", ""},
	{keysBA, "\x28\x26" + strings.Repeat("\xff", 16), "-0." + strings.Repeat("0", 37) + "1", ""},
	{keysBA, "\x44\x01\x00\x00\x00\x00\x00\x00\x00", `"00:00:00.000001"`, ""},
	{keysBA, "\x48" + strings.Repeat("\xff", 8), `"1969-12-31 23:59:59.999999999Z"`, ""},
	{keysBA, "\x4c" + strings.Repeat("\xff", 8), `"1969-12-31 23:59:59.999999999"`, ""},
	{keysBA, "\x500123456789abcdef", `"30313233-3435-3637-3839-616263646566"`, ""},
	{keysBA, "\x02\x02\x00\x01\x01\x00\x02\x04\x08", `{"a":true,"b":false}`, ""},
	{keysBA, "\x56\x01\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00", `{"a":null}`, ""},
	{"\x41\x01\x00\x00\x00\x01\x00k", "\x02\x01\x00\x00\x01\x00", `{"k":null}`, ""},
	{keysBA, "\x17\x01\x00\x00\x00\x00\x00\x01\x00\x04", `[true]`, ""},

	{"", "\x00", "", "no metadata"},
	{"\x02\x00\x00", "\x00", "", "version 2"},
	{keysBA, "", "", "cut short"},
	{keysBA, "\x40\xff\xff\xff\xffx", "", "cut short"},
	{keysBA, "\x13\xff\xff\xff\xff", "", "cut short"},
	{keysBA, "\x54", "", "type 21"},
	{keysBA, "\x02\x01\x02\x00\x01\x00", "", "metadata lacks"},
	{keysBA, "\x02\x03\x00\x01\x00\x00\x01\x02\x03\x00\x00\x00", "", "key twice"},
	{keysBA, "\x03\x02\x00\x00\x01\x00", "", "overlap"},
}

func TestVariantEncoding(t *testing.T) {
	for _, test := range variantCases {
		got, err := variantJSON(test.metadata, test.encoded)
		if test.fails == "" && (err != nil || got != test.want) {
			t.Errorf("%x: got %s and %v, want %s", test.encoded, got, err, test.want)
		}
		if test.fails != "" && (!format.IsDamage(err) || !strings.Contains(err.Error(), test.fails)) {
			t.Errorf("%x: got %v, want %q", test.encoded, err, test.fails)
		}
	}
}

func TestVariantDepthIsLimited(t *testing.T) {
	encoded := "\x00"
	for depth := int64(1); depth <= variantDepth.Max+1; depth++ {
		encoded = string([]byte{0x07, 1, 0, 0, byte(len(encoded)), byte(len(encoded) >> 8)}) + encoded
		if depth < variantDepth.Max {
			continue
		}
		if _, err := variantJSON(keysBA, encoded); (err != nil) != (depth > variantDepth.Max) {
			t.Errorf("at depth %d: %v", depth, err)
		}
	}
}

// The value is tried alone, and as the rest of an object whose key "a" is shredded.
func FuzzVariant(f *testing.F) {
	for _, test := range variantCases {
		f.Add(test.metadata, test.encoded)
	}
	encodedField := Field{Name: "value", Type: of(Binary)}
	shredded, _ := AsVariant(of(Struct, Field{Name: "metadata", Type: of(Binary)}, encodedField,
		Field{Name: "typed_value", Type: of(Struct, Field{Name: "a", Type: of(Struct, encodedField)})}))
	f.Fuzz(func(t *testing.T, metadata, encoded string) {
		check := func(text string, err error) {
			if err == nil && !json.Valid([]byte(text)) || err != nil && !format.IsDamage(err) {
				t.Fatalf("got %s and %v", text, err)
			}
		}
		check(variantJSON(metadata, encoded))
		var w valueWriter
		typed := Column{Children: []Column{{Children: []Column{texts(encoded)}}}}
		text := w.appendJSON(nil, value{&shredded, &Column{Children: []Column{texts(metadata), texts(encoded), typed}}, 0})
		check(string(text), w.err)
	})
}
