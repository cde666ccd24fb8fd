package cluster

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"hcfs/integration/rig"
	"hcfs/source/sourcetest"
)

func TestArchivesOpenAsFolders(t *testing.T) {
	onEach(t, "hdfs s3", func(t *testing.T, l lake) {
		log := rig.Member{Name: "logs/a.log.gz", Data: rig.Gzip([]byte("text\n"))}
		l.put("a.tgz", rig.Gzip(rig.Tar(t, log)))
		l.put("b.zip", rig.Zip(t, "deflate", log))
		l.upload("c.har", filepath.Join(rig.Repo(), "archive/testdata/hadoop.har"))
		h := rig.New(t)
		same(t, "a glob", []byte(h.Output("text", l.uri("{a.tar,*.zip}.d/*/*.gz"))), []byte("text\ntext\n"))
		har := "har://" + strings.Replace(l.uri("c.har/private/key"), "://", "-", 1)
		same(t, "a har URI", []byte(h.Output("text", har)), []byte("secret\n"))
		h.Output("verify", l.uri("a.tgz.d"), l.uri("b.zip.d"), l.uri("c.har.d"))
		m := h.Mount(l.uri(""), "--show", "archives")
		same(t, "a search", []byte(h.Shell(m.Dir, `grep -rlx 'text\|secret' | sort | xargs`)),
			[]byte("a.tar.d/logs/a.log b.zip.d/logs/a.log c.har.d/private/key\n"))
	})
}

func TestARemoteZipCostsItsDirectoryAndTheMembersRead(t *testing.T) {
	l := onS3(t)
	var all []rig.Member
	for i, size := range []int{4 << 20, 100 << 10, 4 << 20, 3 << 20, 4 << 20} {
		all = append(all, rig.Member{Name: fmt.Sprint(i, ".log"), Data: sourcetest.Noise(size)})
	}
	for _, method := range []string{"stored", "deflate"} {
		l.put(method+".zip", rig.Zip(t, method, all...))
		h, p := behindProxy(t)
		for _, m := range []rig.Member{all[1], all[3]} {
			const ends = 640 << 10 // of the file, for its directory and its index key
			before, requests := p.bytes.Load(), p.requests.Load()
			same(t, m.Name, []byte(h.Output("text", l.uri(method+".zip.d/"+m.Name))), m.Data)
			took, asked := p.bytes.Load()-before, p.requests.Load()-requests
			t.Logf("%s, %d bytes: %d in %d requests", method, len(m.Data), took, asked)
			if took > int64(len(m.Data))+ends || asked > 20 {
				t.Errorf("a %s member of %d bytes took too much", method, len(m.Data))
			}
		}
	}
}
