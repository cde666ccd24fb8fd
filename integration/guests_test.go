//go:build linux

package integration

import (
	"strings"
	"testing"
)

const errorsOf = `for name in %s; do cat "$name" 2>&1 >/dev/null | sed 's/.*: //'; done`

func TestAQueryTellsNothingOfAPrivateDirectory(t *testing.T) {
	t.Parallel()
	_, guest, _, m := sharedMount(t, "text t/dept=a/0.gz t/dept=hr/fired=mallory/0.gz; chmod 700 t/dept=hr")
	got := guest.Shell(m.Dir, strings.Replace(errorsOf, "%s", "'t@where=fired>=a.txt' 't@where=fired>=z.txt' 't@where=hired=a.txt'", 1))
	expect(t, "the guest is told", got, strings.Repeat("Permission denied\n", 3))
}

func TestALinkInATableTellsNothingOfItsTarget(t *testing.T) {
	t.Parallel()
	_, guest, _, m := sharedMount(t, `text {../outside,vault}/here; chmod 700 ../outside vault
		for to in here absent; do text {far,near}-$to/0.gz; ln -s ../../outside/$to far-$to/l; ln -s ../vault/$to near-$to/l; done`)
	got := guest.Shell(m.Dir, strings.Replace(errorsOf, "%s", "{far,near}-{here,absent}.txt", 1))
	expect(t, "the guest is told", got, strings.Repeat("Permission denied\n", 4))
}

func TestAUserWhoseGroupsAreUnknownGetsWhatAnyWould(t *testing.T) {
	t.Parallel()
	root, guest, source, _ := sharedMount(t, `text all.gz own.gz group.gz barred.gz room/a.gz t/0.gz t/1.gz
		chown $GUEST own.gz; chgrp $GROUP group.gz barred.gz room t/1.gz
		chmod 600 own.gz; chmod 640 group.gz; chmod 604 barred.gz t/1.gz; chmod 705 room; ln -s room/a.gz link.gz`)
	m := inOwnPIDNamespace(t, root).Mount(source, "--allow-other")
	expectReaders(t, root, guest, m, "all own t/0", "group barred barred.gz.txt room/a room.txt link t.txt")
}
