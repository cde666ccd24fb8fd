package detect

import "bytes"

// foreign lists formats that hcfs does not decode, but that turn up under the suffix of one that it does.
var foreign = [...]struct{ magic, what string }{
	{"PK\x03\x04", "a zip archive"},
	{"7z\xbc\xaf\x27\x1c", "a 7z archive"},
	{"Rar!\x1a\x07", "a RAR archive"},
	{"LZIP\x01", "an lzip file"},
	{"LRZI\x00", "an lrzip file"},
	{"BZ3v1", "a bzip3 file"},
	{"\x1f\x1e", "a file of Unix's pack"},
	{"\x1f\xa0", "a file of SCO's compress"},
	{"mozLz40\x00", "in Mozilla's LZ4 format"},
	{"bv41", "in Apple's LZ4 format"},
	{"SNZ\x01", "in snzip's own format"},
	{"\xff\x06\x00\x00S2sTwO", "an S2 stream"},
	{"\xff\x06\x00\x00MinLz", "a MinLZ stream"},
	{"\x25\xb5\x2f\xfd", "in the format of zstd 0.5"},
	{"\x26\xb5\x2f\xfd", "in the format of zstd 0.6"},
	{"\x27\xb5\x2f\xfd", "in the format of zstd 0.7"},
	{"ARROW1\x00\x00", "an Arrow or Feather file"},
	{"FEA1", "a Feather file"},
	{"Salted__", "encrypted with OpenSSL"},
	{"age-encryption.org/v1\n", "encrypted with age"},
}

// foreignFormat says what head starts, or returns "".
func foreignFormat(head []byte) string {
	for _, f := range foreign {
		if bytes.HasPrefix(head, []byte(f.magic)) {
			return f.what
		}
	}
	return ""
}
