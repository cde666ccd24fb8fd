//go:build linux

package integration

import (
	"strings"
	"testing"

	"hcfs/integration/rig"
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

// Only the private partition has the column salary, and root has had the view made.
func TestAViewThatRootHasOpenedTellsNothingOfAPrivateColumn(t *testing.T) {
	t.Parallel()
	root, guest, _, m := sharedMount(t, `mkdir -p t/dept={a,hr}; echo '{"id":1}' > t/dept=a/0.jsonl
		echo '{"id":2,"salary":3}' > t/dept=hr/0.jsonl; chmod 700 t/dept=hr`)
	rig.Settle()
	expect(t, "root reads", root.Shell(m.Dir, "cat t@cols=salary@where=dept=a.jsonl"), `{"salary":null}`+"\n")
	got := guest.Shell(m.Dir, strings.Replace(errorsOf, "%s", "t@cols={salary,bonus}@where=dept=a.jsonl", 1))
	expect(t, "the guest is told", got, strings.Repeat("Invalid argument\n", 2))
}

func TestALoggedTableGivesItsAuthorNothing(t *testing.T) {
	t.Parallel()
	root, guest, _, m := sharedMount(t, `mkdir -m 700 vault; mkdir open; cp $ORC vault/x.orc; cp $ORC open/x.orc
		for to in vault/x.orc vault/absent.orc open/x.orc; do
			t=to-${to/\//-}; t=${t%.orc}; mkdir -p $t/_delta_log
			echo '{"protocol":{"minReaderVersion":1}}
{"metaData":{"format":{"provider":"parquet"},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"a\",\"type\":\"long\"}]}"}}
{"add":{"path":"'$PWD/$to'"}}' > $t/_delta_log/00000000000000000000.json
		done`)
	expectReaders(t, root, guest, m, "to-open-x.csv", "to-vault-x.csv")
	got := guest.Shell(m.Dir, strings.Replace(errorsOf, "%s", "to-vault-{x,absent}.csv", 1))
	expect(t, "the guest is told", got, strings.Repeat("Permission denied\n", 2))
}

func TestShowTablesTellsNothingOfAPrivateDirectory(t *testing.T) {
	t.Parallel()
	root, guest, source, _ := sharedMount(t, "mkdir open; mkdir -m 700 closed; cp $ORC open/part-0.orc; cp $ORC closed/part-0.orc")
	m := root.Mount(source, "--allow-other", "--show", "tables")
	expect(t, "root lists", root.Shell(m.Dir, "ls"), "closed.csv\nopen.csv\n")
	expect(t, "the guest lists", guest.Shell(m.Dir, "ls"), "closed\nopen.csv\n")
}
