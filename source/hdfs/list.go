package hdfs

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math"
	"path"

	"github.com/colinmarc/hdfs/v2"

	"hcfs/source"
)

// While a file is open for writing, the NameNode's length leaves out most of its
// last block. Only a DataNode knows how much of that block readers may see: the
// visible length. A status says that a file is open only if it comes with its
// block locations, which makes a listing several times as large.

func (s *Service) Stat(ctx context.Context, name string) (info source.Info, err error) {
	err = s.with(ctx, func(c *session) error {
		status, err := c.visibleStatus(name)
		if err == nil {
			info = s.owners.describe(status)
			info.Writing = status.GetLocations().GetUnderConstruction()
		} else if errors.Is(err, fs.ErrPermission) && c.belowFile(name) {
			return fs.ErrNotExist
		}
		return err
	})
	return info, err
}

// belowFile tells a path through a file from a forbidden one. The NameNode refuses both alike.
func (c *session) belowFile(name string) bool {
	for name != "/" {
		name = path.Dir(name)
		if stat, err := c.Stat(name); !errors.Is(err, fs.ErrPermission) {
			return err == nil && !stat.IsDir()
		}
	}
	return false
}

// visibleStatus returns a path's status, with the visible length if it is an open file.
// It takes several requests, and starts again if the file is closed or replaced between them.
func (c *session) visibleStatus(name string) (*hdfs.FileStatus, error) {
	for {
		stat, err := c.Stat(name)
		if err != nil {
			return nil, err
		}
		status := statusOf(stat)
		if !isReplicatedFile(status) {
			return status, nil
		}
		located, err := c.locate(name)
		if err != nil {
			return nil, err
		}
		if !unmodified(status, located) {
			continue
		}
		if !hasOpenBlock(located) {
			return located, nil
		}
		visible, err := c.visibleLength(name, stat)
		if err != nil {
			return nil, err
		}
		again, err := c.Stat(name)
		if err != nil {
			return nil, err
		}
		if unmodified(located, statusOf(again)) {
			located.Length = new(uint64(max(visible, again.Size())))
			return located, nil
		}
	}
}

// locate returns a file's status with its block locations, or nil if the path is no longer a file's.
func (c *session) locate(name string) (*hdfs.FileStatus, error) {
	page, _, err := getListing(nameNodeOf(c.Client), name, nil, true)
	if err != nil || !listsAFile(page) {
		return nil, err
	}
	return page[0], nil
}

func listsAFile(page []*hdfs.FileStatus) bool { return len(page) == 1 && len(page[0].GetPath()) == 0 }

func hasOpenBlock(located *hdfs.FileStatus) bool {
	blocks := located.GetLocations()
	return blocks.GetUnderConstruction() && blocks.GetLastBlock() != nil && !blocks.GetIsLastBlockComplete()
}

// visibleLength asks a DataNode. It returns 0 if the NameNode's length is the best that there is.
func (c *session) visibleLength(name string, stat fs.FileInfo) (int64, error) {
	r := openBlocks(c.Client, name, stat, math.MaxInt64)
	defer r.Close()
	_, err := r.Read(nil)
	switch class, _ := exceptionOf(err); class {
	case "ReplicaNotFoundException": // the writer has a new block, and has not sent any of it yet
		return 0, nil
	case "AccessControlException": // one who may not read a file may still see its status
		return 0, nil
	}
	return lengthFromDataNode(r), err
}

// List returns one page, and leaves an open file's Info to Stat. So a file
// whose DataNodes do not answer cannot hold up its directory.
func (s *Service) List(ctx context.Context, dir, _ string) (entries []source.Entry, _ string, err error) {
	err = s.with(ctx, func(c *session) error {
		all, err := c.list(dir)
		if err != nil {
			return err
		}
		unsure, err := c.unsureLengths(dir, all)
		for _, status := range all {
			info := s.owners.describe(status)
			entry := source.Entry{Name: string(status.GetPath()), Type: info.Mode.Type(), Info: &info}
			if unsure[entry.Name] {
				entry.Info = nil
			}
			if entry.Type.IsDir() || entry.Type.IsRegular() {
				entries = append(entries, entry)
			}
		}
		return err
	})
	return entries, "", err
}

func (c *session) list(dir string) (all []*hdfs.FileStatus, err error) {
	var after []byte
	for {
		page, more, err := getListing(nameNodeOf(c.Client), dir, after, false)
		if err != nil {
			return nil, err
		}
		if listsAFile(page) {
			return nil, fs.ErrNotExist
		}
		all = append(all, page...)
		if !more {
			return all, nil
		}
		after = page[len(page)-1].GetPath()
	}
}

// unsureLengths returns the names of the listed files that are open, or have
// changed since. It lists again, with locations, the stretches that hold files.
func (c *session) unsureLengths(dir string, all []*hdfs.FileStatus) (map[string]bool, error) {
	if c.allClosed(dir, all) {
		return nil, nil
	}
	unsure := map[string]bool{}
	var located []*hdfs.FileStatus // what is left of the latest page
	for i, status := range all {
		if !isReplicatedFile(status) {
			continue
		}
		for len(located) > 0 && bytes.Compare(located[0].GetPath(), status.GetPath()) < 0 {
			located = located[1:]
		}
		if len(located) == 0 {
			var after []byte
			if i > 0 {
				after = all[i-1].GetPath()
			}
			var err error
			located, _, err = getListing(nameNodeOf(c.Client), dir, after, true)
			if err != nil {
				return nil, err
			}
		}
		isClosed := len(located) > 0 && !located[0].GetLocations().GetUnderConstruction() && version(located[0]).SameBytes(version(status))
		if !isClosed {
			unsure[string(status.GetPath())] = true
		}
	}
	return unsure, nil
}

// allClosed takes one small request, however many files there are. The NameNode
// charges an open block to the quota as a full one, so if a directory's usage is
// just its files' lengths times their replication, none is open. Usage covers all
// that is below a directory, so it is not asked for one that has subdirectories.
func (c *session) allClosed(dir string, all []*hdfs.FileStatus) bool {
	var length, usage int64
	for _, status := range all {
		if typeOf(status).IsDir() {
			return false
		}
		length += int64(status.GetLength())
		usage += int64(status.GetLength()) * int64(status.GetBlockReplication())
	}
	summary, err := c.GetContentSummary(dir)
	return err == nil && summary.Size() == length && summary.SizeAfterReplication() == usage
}
