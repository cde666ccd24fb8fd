package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"google.golang.org/protobuf/proto"

	"hcfs/source/remote"
)

// These tests need no cluster. integration/cluster has a real one.

func configure(t *testing.T, pairs ...string) {
	dir, xml := t.TempDir(), ""
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		xml += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", name, value)
	}
	if err := os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte("<configuration>"+xml+"</configuration>"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HADOOP_CONF_DIR", dir)
	t.Setenv("HADOOP_USER_NAME", "tester")
}

func TestNameNodes(t *testing.T) {
	t.Setenv("SECOND", "b")
	configure(t, "fs.defaultFS=\n hdfs://${home}/ ", "home=lake", "loop=${loop}", "dfs.nameservices=lake, old",
		"dfs.ha.namenodes.lake=1, 2", "dfs.namenode.rpc-address.lake.1=a:1", "dfs.namenode.rpc-address.lake.2=${env.SECOND}",
		"dfs.namenode.rpc-address.old=c:3")
	conf, err := loadConf()
	if err != nil {
		t.Fatal(err)
	}
	for authority, want := range map[string]string{"": "a:1 b:8020", "lake": "a:1 b:8020", "lake:8020": "a:1 b:8020", "old": "c:3", "old:9": "old:9", "d": "d:8020", "d:9": "d:9", "[::1]": "[::1]:8020"} {
		if got, err := nameNodes(conf, authority); strings.Join(got, " ") != want {
			t.Errorf("%q gives %v, %v, want %s", authority, got, err, want)
		}
	}
}

func TestMistakesAreFinalAndSayWhatToDo(t *testing.T) {
	secure := []string{"fs.defaultFS=hdfs://127.0.0.1:0", "hadoop.security.authentication=kerberos", "dfs.namenode.kerberos.principal=nn/_HOST"}
	broken := filepath.Join(t.TempDir(), "broken")
	if err := os.WriteFile(broken, []byte("\x05\x02\x00\x00\x01\x00s3cr3t"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, c := range map[string]struct {
		conf          []string
		cache, keytab string
	}{
		"HADOOP_CONF_DIR":    {conf: []string{"fs.defaultFS=file:///"}},
		"kerberos.principal": {conf: secure[:2]},
		"run kinit":          {conf: secure, cache: broken + ".missing"},
		"KEYRING":            {conf: secure, cache: "KEYRING:persistent:0"},
		"not a ticket cache": {conf: secure, cache: os.DevNull},
		"not a keytab":       {conf: secure, keytab: broken},
	} {
		t.Run(want, func(t *testing.T) {
			configure(t, c.conf...)
			t.Setenv("KRB5_CONFIG", os.DevNull)
			t.Setenv("KRB5CCNAME", c.cache)
			t.Setenv("KRB5_CLIENT_KTNAME", c.keytab)
			_, err := New("", Options{}).Stat(t.Context(), "/")
			if !remote.IsFinal(err) || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestASilentNameNodeIsLeftForTheNext(t *testing.T) {
	called := make(chan string, 16)
	pairs := []string{"dfs.nameservices=lake", "dfs.ha.namenodes.lake=0,1"}
	for i := range 2 {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		pairs = append(pairs, fmt.Sprintf("dfs.namenode.rpc-address.lake.%d=%s", i, l.Addr()))
		go func() {
			if c, err := l.Accept(); err == nil {
				defer c.Close()
				_, _ = c.Read(make([]byte, 1))
				called <- l.Addr().String()
				_, _ = io.Copy(io.Discard, c)
			}
		}()
	}
	configure(t, pairs...)
	s := New("lake", Options{})
	for range 2 { // each listener takes one call, so a second to the same one would never be cancelled
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			<-called
			cancel()
		}()
		if _, err := s.Stat(ctx, "/"); err == nil || remote.IsFinal(err) {
			t.Fatalf("got %v", err)
		}
	}
}

func TestACancelledCallDoesNotWaitForTheKDC(t *testing.T) {
	kdc, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer kdc.Close()
	keys := keytab.New()
	if err := keys.AddEntry("me", "A", "password", time.Now(), 1, etypeID.AES128_CTS_HMAC_SHA1_96); err != nil {
		t.Fatal(err)
	}
	stored, _ := keys.Marshal() // an empty one fails the test
	file := filepath.Join(t.TempDir(), "keytab")
	if err := os.WriteFile(file, stored, 0o600); err != nil {
		t.Fatal(err)
	}
	useKrb5Files(t, map[string]string{"krb5.conf": "[libdefaults]\nudp_preference_limit = 1\n[realms]\nA = {\nkdc = " + kdc.Addr().String() + "\n}"})
	configure(t, "fs.defaultFS=hdfs://127.0.0.1:0", "hadoop.security.authentication=kerberos", "dfs.namenode.kerberos.principal=nn/_HOST")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		if c, err := kdc.Accept(); err == nil {
			defer c.Close()
			cancel()
			<-t.Context().Done()
		}
	}()
	if _, err := New("", Options{Keytab: file}).Stat(ctx, "/"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// An emptyNameNode answers every request with an empty reply.
type emptyNameNode struct{}

func (emptyNameNode) Execute(_ string, request, _ proto.Message) error {
	return proto.CheckInitialized(request)
}

type fileStat struct {
	fs.FileInfo
	status hdfs.FileStatus
}

func (s *fileStat) Sys() any { return &s.status }

func TestTheClientHasThePrivateFields(t *testing.T) {
	client := new(hdfs.Client)
	r := openBlocks(client, "/f", new(fileStat), 7)
	if statusOf(r.Stat()).GetLength() != 7 || lengthFromDataNode(r) != 0 {
		t.Errorf("the reader is %+v", r)
	}
	if httpClientOf(client) != nil || !reflect.ValueOf(nameNodeOf(client)).IsNil() {
		t.Error("a new client has connections")
	}
	if _, _, err := getListing(emptyNameNode{}, "/", nil, true); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an empty reply gave %v", err)
	}
}
