package hdfs

import (
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"hcfs/source"
)

func statusOf(stat fs.FileInfo) *hdfs.FileStatus { return stat.Sys().(*hdfs.FileStatus) }

func version(status *hdfs.FileStatus) source.Info {
	return source.Info{
		Size:    int64(status.GetLength()),
		ModTime: time.UnixMilli(int64(status.GetModificationTime())),
		ID:      strconv.FormatUint(status.GetFileId(), 10),
	}
}

// unmodified reports whether both are of one file, which has not been closed or truncated in between.
func unmodified(before, after *hdfs.FileStatus) bool {
	return after != nil && before.GetFileId() == after.GetFileId() && before.GetModificationTime() == after.GetModificationTime()
}

// The client keeps the protocol's constants to itself.
const (
	typeDir     = 1
	typeSymlink = 3
	flagHasACL  = 1
)

func typeOf(status *hdfs.FileStatus) fs.FileMode {
	switch status.GetFileType() {
	case typeDir:
		return fs.ModeDir
	case typeSymlink:
		return fs.ModeSymlink
	}
	return 0
}

func isReplicatedFile(status *hdfs.FileStatus) bool {
	return typeOf(status).IsRegular() && status.GetEcPolicy() == nil
}

// owners maps HDFS's names to this machine's numbers.
type owners struct {
	mu            sync.Mutex
	users, groups map[string]int // -1 for a name that is unknown here
}

// describe never shows a mode that gives a local user more than HDFS would.
// An owner unknown here becomes this process's user, whose rights HDFS checks anyway.
func (o *owners) describe(status *hdfs.FileStatus) source.Info {
	info := version(status)
	info.Mode = typeOf(status) | fs.FileMode(status.GetPermission().GetPerm()).Perm()
	uid, gid := o.lookUp(status.GetOwner(), status.GetGroup())
	if uid < 0 {
		uid = os.Getuid()
	}
	if gid < 0 {
		gid = os.Getgid()
		deniedToOthers := ^info.Mode & 0o007
		info.Mode &^= deniedToOthers << 3 // and so to the group
	}
	if status.GetFlags()&flagHasACL != 0 { // the group's bits are then a mask, and an entry may shut anyone out
		info.Mode &^= 0o077
	}
	info.UID, info.GID = uint32(uid), uint32(gid)
	return info
}

func (o *owners) lookUp(owner, group string) (uid, gid int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.users == nil {
		o.users, o.groups = map[string]int{}, map[string]int{}
	}
	if _, ok := o.users[owner]; !ok {
		o.users[owner] = -1
		if u, err := user.Lookup(owner); err == nil {
			o.users[owner], _ = strconv.Atoi(u.Uid) // always a number on Unix
		}
	}
	if _, ok := o.groups[group]; !ok {
		o.groups[group] = -1
		if g, err := user.LookupGroup(group); err == nil {
			o.groups[group], _ = strconv.Atoi(g.Gid)
		}
	}
	return o.users[owner], o.groups[group]
}
