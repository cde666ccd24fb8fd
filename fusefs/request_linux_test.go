package fusefs

import (
	"os"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
)

func TestGroupsThatCannotBeFoundAreUnknown(t *testing.T) {
	s := &fileSystem{Options: Options{AllowOther: true}}
	self, uid := uint32(os.Getpid()), uint32(os.Geteuid())
	for what, pid := range map[string]uint32{"outside our pid namespace": 0, "whose id is someone else's now": self} {
		r := request{fs: s, caller: fuse.Caller{Owner: fuse.Owner{Uid: uid + 1}, Pid: pid}}
		if who := r.user(); !who.GroupsUnknown || len(who.Groups) > 0 {
			t.Errorf("a caller %s is %+v", what, who)
		}
	}
	if _, known := groupsOf(self, uid); !known {
		t.Error("our own groups are unknown")
	}
}
