// Package har finds the members of a Hadoop archive.
//
// That is a directory. Its files part-0, part-1 and so on hold the members' bytes
// end to end, and _index has a line for each member:
//
//	PATH file PART OFFSET LENGTH PROPERTIES
//	PATH dir PROPERTIES 0 0 CHILD...
//
// From version 2 on, paths are URL-encoded. Version 3 adds the properties, which are
// "TIME MODE OWNER GROUP", encoded too. _masterindex starts with the version, and
// each further line ends with the offset where a run of _index ends.
package har

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"hcfs/archive/members"
	"hcfs/format"
	"hcfs/source"
)

// The files that make a directory an archive.
const (
	Index       = "_index"
	MasterIndex = "_masterindex"
)

const latestVersion = 3

// Part returns the name of the file that holds a member's bytes.
func Part(m members.Member) (name string, ok bool) {
	name = string(m.Detail)
	return name, strings.HasPrefix(name, "part-") && !strings.ContainsAny(name, "/\x00")
}

// List adds the members of an archive to b. Damage is noted in b.
func List(ctx context.Context, master, index source.File, b *members.Builder) error {
	version, indexSize, err := readMaster(ctx, master)
	if err != nil {
		return err
	}
	if index.Size() != indexSize {
		b.Damaged(format.Corruptf(format.NoOffset, "%s has %d bytes, and %s says %d", Index, index.Size(), MasterIndex, indexSize))
	}
	var limit error
	err = eachLine(ctx, index, func(fields []string, off int64) bool {
		if m, ok := parse(fields, version); ok {
			limit = b.Add(m)
		} else {
			b.Damaged(format.Corruptf(off, "a line of %s is not valid", Index))
		}
		return limit == nil
	})
	if format.IsDamage(err) {
		b.Damaged(err)
		err = nil
	}
	return errors.Join(err, limit)
}

func readMaster(ctx context.Context, master source.File) (version int, indexSize int64, err error) {
	err = eachLine(ctx, master, func(fields []string, off int64) bool {
		if off == 0 && len(fields) > 0 {
			version, _ = strconv.Atoi(fields[0])
		} else if len(fields) == 4 {
			indexSize, _ = strconv.ParseInt(fields[3], 10, 64) // a wrong one shows as a mismatch
		}
		return true
	})
	switch {
	case format.UnlessDamage(err) != nil:
		return 0, 0, err
	case version < 1:
		return 0, 0, format.Corruptf(0, "%s does not start with a version", MasterIndex)
	case version > latestVersion:
		return 0, 0, format.Unsupportedf(0, "Hadoop archive version %d", version)
	}
	return version, indexSize, nil
}

// eachLine gives the first fields of each whole line. The rest, a directory's children, can take megabytes.
func eachLine(ctx context.Context, f source.File, use func(fields []string, off int64) (more bool)) error {
	const fieldsUsed, longestStart = 6, 256 << 10
	in := bufio.NewReaderSize(io.NewSectionReader(source.ReaderAt(ctx, f), 0, f.Size()), longestStart)
	for off := int64(0); off < f.Size(); {
		piece, err := in.ReadSlice('\n')
		fields := strings.SplitN(strings.TrimRight(string(piece), " \n"), " ", fieldsUsed+1)
		length := int64(len(piece))
		for errors.Is(err, bufio.ErrBufferFull) {
			piece, err = in.ReadSlice('\n')
			length += int64(len(piece))
		}
		if format.IsEnd(err) {
			return format.Corruptf(off, "an index of the Hadoop archive is cut short")
		}
		if err != nil || !use(fields, off) {
			return err
		}
		off += length
	}
	return nil
}

func parse(fields []string, version int) (m members.Member, ok bool) {
	if len(fields) < 5 {
		return m, false
	}
	m.Name, ok = fields[0], true
	if version > 1 {
		name, err := url.QueryUnescape(m.Name)
		m.Name, ok = name, err == nil
	}
	var properties string
	switch fields[1] {
	case "dir":
		m.Mode, properties = fs.ModeDir|0o755, fields[2]
	case "file":
		m.Mode, m.Detail = 0o644, []byte(fields[2])
		m.Offset, m.Size = count(fields[3]), count(fields[4])
		_, isPart := Part(m)
		ok = ok && isPart && m.Offset >= 0 && m.Size >= 0
		if len(fields) > 5 {
			properties = fields[5]
		}
	default:
		return m, false
	}
	if version < latestVersion {
		return m, ok
	}
	values := strings.Split(properties, "+")
	if len(values) < 2 {
		return m, false
	}
	millis, mode := count(values[0]), count(values[1])
	m.ModTime, m.Mode = time.UnixMilli(millis), m.Mode.Type()|fs.FileMode(mode).Perm()
	return m, ok && millis >= 0 && mode >= 0
}

// count gives -1 for what is not a count.
func count(field string) int64 {
	n, err := strconv.ParseInt(field, 10, 64)
	if err != nil || n > math.MaxInt64/4 {
		return -1
	}
	return n
}
