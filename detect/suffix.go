package detect

import (
	"slices"
	"strings"
)

// Suffix returns a name's last suffix in lower case, with its dot.
func Suffix(name string) string {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		return LowerASCII(name[dot:])
	}
	return ""
}

// LowerASCII leaves all other letters alone, so that no Kelvin sign passes for a K.
func LowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

func (f *fileFormat) claims(name string) bool { return slices.Contains(f.suffixes, Suffix(name)) }

// byName returns the first format that a name's suffix stands for, or nil.
func byName(name string) *fileFormat {
	suffix := Suffix(name)
	for _, f := range formats {
		if slices.Contains(f.suffixes, suffix) {
			return f
		}
	}
	return nil
}

// A Kind is what a format decodes to.
type Kind uint8

const (
	NoKind  Kind = iota
	Stream       // bytes, which may hold another format
	Records      // keys and values
	Table        // columns
)

// KindOf returns what a name's suffix promises.
func KindOf(name string) Kind { return byName(name).kind() }

func (f *fileFormat) kind() Kind {
	switch {
	case f == nil:
		return NoKind
	case f.stream != nil:
		return Stream
	case f.records != nil:
		return Records
	}
	return Table
}

// Unwrapped takes one stream's suffix off a name, if it has one.
func Unwrapped(name string) string {
	if KindOf(name) != Stream {
		return name
	}
	stem := name[:strings.LastIndexByte(name, '.')]
	if Suffix(name) == ".tgz" {
		return stem + ".tar"
	}
	return stem
}
