package cluster

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"hcfs/integration/rig"
)

// A database is a new one in a real metastore, with a lake for its external files.
type database struct {
	lake
	*rig.Hcfs
	name, server string
}

func newDatabase(t *testing.T, l lake, server string) database {
	t.Setenv("HIVE_CONF_DIR", setting(t, server+"_CONF"))
	d := database{l, rig.New(t), "d" + strings.TrimPrefix(l.dir, "/"), server}
	d.send("run", "create database "+d.name)
	return d
}

func inHive(t *testing.T) database { return newDatabase(t, onHDFS(t), "HIVE") }

// send gives Warehouse.java a command. In the script, LAKE stands for the lake's URI.
func (d database) send(command, script string) string {
	d.t.Helper()
	script = strings.NewReplacer("LAKE", "hdfs://lake"+d.dir, "\n\t\t", "\n").Replace(script)
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}} // the server drops idle connections
	reply, err := client.Post(setting(d.t, d.server+"_CONTROL")+"/"+command, "text/plain", strings.NewReader(script))
	rig.Must(d.t, err)
	defer reply.Body.Close()
	said, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		d.t.Fatalf("%s: %v %s", script, err, said)
	}
	return string(said)
}

func (d database) do(command, script string) string {
	d.t.Helper()
	return d.send(command, "use "+d.name+";\n"+strings.TrimSpace(script))
}

func (d database) table(name string) string { return "hive:///" + d.name + "/" + name }

// rows returns what hcfs shows, sorted and written as Hive's shell writes it.
func (d database) rows(args ...string) (rows []string) {
	d.t.Helper()
	for line := range strings.Lines(d.Output(append([]string{"text", "--format", "jsonl"}, args...)...)) {
		var cells []string
		in := json.NewDecoder(strings.NewReader(line))
		_, err := in.Token()
		for err == nil && in.More() {
			var raw json.RawMessage
			_, err = in.Token()
			err = cmp.Or(err, in.Decode(&raw))
			cell := string(raw)
			if cell == "null" {
				cell = "NULL"
			} else if raw[0] == '"' {
				err = cmp.Or(err, json.Unmarshal(raw, &cell))
			}
			cells = append(cells, cell)
		}
		rig.Must(d.t, err)
		rows = append(rows, strings.Join(cells, "\t")+"\n")
	}
	slices.Sort(rows)
	return rows
}

// agrees checks that hcfs gives the rows that Hive selects, and that there are so many.
func (d database) agrees(count int, from string, args ...string) {
	d.t.Helper()
	if args == nil {
		args = []string{d.table(from)}
	}
	want := slices.Sorted(strings.Lines(d.do("run", "select * from "+from)))
	if got := d.rows(args...); !slices.Equal(got, want) || len(want) != count {
		d.t.Errorf("%s: Hive has %d rows of %d:\n%sand hcfs:\n%s", from, len(want), count, strings.Join(want, ""), strings.Join(got, ""))
	}
}

const (
	allColumns = "(id int, name string, price decimal(8,2), rate double, ok boolean, day date, " +
		"tags array<string>, attrs map<string,int>, addr struct<city:string,zip:int>)"
	allRows = "1\x01tea, \"green\"\x0115.61\x010.5\x01true\x012024-03-01\x01a\x02b\x01x\x031\x01Kyoto\x02600\n" +
		"2\x01\\N\x01\\N\x01\\N\x01\\N\x01\\N\x01\\N\x01\\N\x01\\N\n" +
		"3\x01味噌\x01-0.05\x01-2.25\x01false\x011969-12-31\x01c\x01y\x03\\N\x01\\N\x027\n"
)

func TestEveryFormatAsHiveReadsIt(t *testing.T) {
	d := inHive(t)
	d.put("rows/0", []byte(allRows))
	stored := map[string]string{
		"gzip": "stored as textfile", "lzo": "stored as textfile", "seq": "stored as sequencefile",
		"rc_binary": "stored as rcfile", "orc": "stored as orc", "parquet": "stored as parquet", "avro": "stored as avro",
		"rc_text": "row format serde 'org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe' stored as rcfile",
		"json":    "row format serde 'org.apache.hadoop.hive.serde2.JsonSerDe'",
		"piped":   "row format delimited fields terminated by '|' collection items terminated by '~' map keys terminated by '=' null defined as 'nil'",
	}
	script, inserts := "create external table source "+allColumns+" location 'LAKE/rows';\n", "from source"
	for name, clause := range stored {
		script += fmt.Sprintf("create external table t_%s %s %s;\n", name, allColumns, clause)
		if name != "gzip" && name != "lzo" {
			inserts += " insert into t_" + name + " select *"
		}
	}
	d.do("run", script+`set hive.exec.compress.output=true;
		`+inserts+`;
		set mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.GzipCodec;
		insert into t_gzip select * from source;
		set mapreduce.output.fileoutputformat.compress.codec=io.airlift.compress.lzo.LzopCodec;
		insert into t_lzo select * from source`)
	for name := range stored {
		d.agrees(3, "t_"+name)
	}
	for name, suffix := range map[string]string{"gzip": ".gz", "lzo": ".lzo"} {
		if listed := d.Output("index", "--list", "hdfs://lake/warehouse/"+d.name+".db/t_"+name); !strings.Contains(listed, suffix) {
			t.Errorf("Hive wrote %s", listed)
		}
	}

	// Hive matches some formats' columns by position, and others' by name.
	script = ""
	delete(stored, "json") // Hive refuses to alter its columns
	for name := range stored {
		script += fmt.Sprintf("alter table t_%s add columns (extra bigint);\nalter table t_%[1]s change name label string;\n", name)
		if name != "rc_binary" {
			script += fmt.Sprintf("alter table t_%s change id id bigint;\n", name)
		}
	}
	d.do("run", script)
	for name := range stored {
		d.agrees(3, "t_"+name)
	}
	same(t, "the header", []byte(d.Output("text", "--limit", "0", d.table("T_ORC"))), []byte("id,label,price,rate,ok,day,tags,attrs,addr,extra\n"))
}

func TestSerDeSettings(t *testing.T) {
	d := inHive(t)
	d.put("loose/0", []byte("id\tname\n1\ta\\\tb\nx\t\n3\n4\td\tmore\nend\n"))
	d.put("csv/0", []byte("1;'a;b'\n2;\n"))
	d.put("schema.avsc", []byte(`{"type":"record","name":"t","fields":[{"name":"id","type":["null","int"]},{"name":"n","type":"long","default":7}]}`))
	d.do("run", `
		create external table loose (id int, name string) row format delimited fields terminated by '\t' escaped by '\\' location 'LAKE/loose' tblproperties ('skip.header.line.count'='1', 'skip.footer.line.count'='1');
		create external table csv (id int, name string) row format serde 'org.apache.hadoop.hive.serde2.OpenCSVSerde' with serdeproperties ('separatorChar'='\073', 'quoteChar'="'") location 'LAKE/csv';
		create external table avro (id int) stored as avro;
		create external table retyped (id int, n int) stored as orc;
		from csv insert into avro select id insert into retyped select id, id;
		alter table avro set tblproperties ('avro.schema.url'='LAKE/schema.avsc');
		alter table retyped change id id string;
		alter table retyped change n n double;
		create external table empty (id int) partitioned by (dt string) stored as orc;
		create view a_view as select * from csv;
		create external table regex (a string) row format serde 'org.apache.hadoop.hive.serde2.RegexSerDe' with serdeproperties ('input.regex'='(.*)');
		create external table latin (a string) tblproperties ('serialization.encoding'='ISO-8859-1');
		create external table not_orc (a string) stored as orc location 'LAKE/csv';
		create external table sparks (col array<string>) tblproperties ('spark.sql.sources.provider'='csv')`)
	d.agrees(4, "loose")
	d.agrees(2, "csv")
	d.agrees(2, "avro")
	d.agrees(2, "retyped")
	same(t, "an empty table", []byte(d.Output("text", d.table("empty"))), []byte("id,dt\n"))
	for name, why := range map[string]string{
		"a_view": "is a view", "regex": "RegexSerDe", "latin": "serialization.encoding", "sparks": "USING csv", "missing": "not exist", "": "no table",
	} {
		refused(t, d.Run("text", d.table(name)), why)
	}
	refused(t, d.Run("text", "--no-header", d.table("not_orc")), "in orc format, and it is not")
}

func TestPartitionsFromTheMetastore(t *testing.T) {
	d, onDisk := inHive(t), rig.TempDir(t)
	for i, dir := range []string{"t/y=2023/c=a", "t/y=2024/c=dropped", "t/y=2024/c=stale", "moved/k=v", "t/y=2024/c=unknown", "slash"} {
		d.put(dir+"/0", fmt.Appendf(nil, "%d,%s\n", i, dir))
	}
	rig.Write(t, onDisk, "0", []byte("9|local\n"))
	d.do("run", `
		create external table t (id int, name string) partitioned by (y int, c string) row format delimited fields terminated by ',' location 'LAKE/t';
		alter table t add partition (y=2023, c='a') partition (y=2024, c='dropped') partition (y=2024, c='stale') partition (y=999, c='A/B') location 'LAKE/slash';
		alter table t add partition (y=2024, c='local') location 'file:`+onDisk+`';
		alter table t partition (y=2024, c='local') set serdeproperties ('field.delim'='|');
		alter table t partition (y=2024, c='stale') set location 'LAKE/moved/k=v';
		alter table t drop partition (y=2024, c='dropped');
		alter table t add columns (extra int);
		alter table t set fileformat orc;
		insert into t partition (y=2025, c='x') values (7, 'orc', 70);
		alter table t add partition (y=2026, c='gone');
		alter table t partition (y=2026, c='gone') set location 'LAKE/nowhere'`)
	d.agrees(5, "t")
	d.agrees(3, "t where y>=2024", "--where", "y>=2024", d.table("t"))
	d.agrees(1, "t where y=2024 and c='local'", "--where", "y=2024", "--where", "c=local", d.table("t"))
	d.agrees(4, "t where y!=2023", "--where", "y!=2023", d.table("t"))
	d.agrees(1, "t where c='A/B'", "--where", "c=A/B", d.table("t"))
	d.agrees(2, "t where c>'m'", "--where", "c>m", d.table("t"))
	if report := strings.Join(strings.Fields(d.Output("inspect", d.table("t"))), " "); !strings.Contains(report, "y=2024/c=stale 1 1 12 "+d.uri("moved/k=v")) {
		t.Errorf("inspect gave %s", report)
	}
	d.Output("verify", "hive:///"+d.name)
	d.Output("index", d.table("t"))

	m := d.Mount("hive:///", "--remote-ttl", "0", "--allow-other")
	same(t, "the listing", []byte(d.Shell(m.Dir, "ls "+d.name)), []byte("t.csv\n"))
	same(t, "the table", m.Read(d.name+"/t.csv"), []byte(d.Output("text", d.table("t"))))
	same(t, "a query", m.Read(d.name+"/t@cols=id,y@where=c=a.jsonl"), []byte(`{"id":0,"y":2023}`+"\n"))
	same(t, "a mount of one table", []byte(d.Shell(d.Mount(d.table("t")).Dir, "ls; cat * | wc -l")), []byte("t.csv\n6\n"))
	d.do("run", "alter table t partition (y=2023, c='a') rename to partition (y=2022, c='a')")
	rig.Eventually(t, "the new value shows", func() bool { return bytes.Contains(m.Read(d.name+"/t.csv"), []byte(",2022,a\n")) })

	// Each location is guarded by its own store, even once the view is cached.
	asNobody := func(name string) rig.Result {
		cmd := d.Command("cat", m.Path(d.name+"/"+name))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		return d.Wait(cmd)
	}
	same(t, "another user's table", []byte(asNobody("t.csv").Out), m.Read(d.name+"/t.csv"))
	for _, closed := range []string{onDisk, filepath.Join(onDisk, "0")} {
		rig.Must(t, os.Chmod(closed, 0o700))
		m.Read(d.name + "/t.csv")
		refused(t, asNobody("t.csv"), "Permission denied")
		same(t, "an open partition", []byte(asNobody("t@cols=id@where=y=2025.csv").Out), []byte("id\n7\n"))
		rig.Must(t, os.Chmod(closed, 0o755))
	}
}

func TestOnlyCommittedWritesShow(t *testing.T) {
	d := inHive(t)
	d.do("run", `
		create table full_acid (id int, name string) stored as orc tblproperties ('transactional'='true');
		create table inserts (id int, name string) partitioned by (p int) stored as parquet tblproperties ('transactional'='true', 'transactional_properties'='insert_only');
		insert into full_acid values (1, 'a'), (2, 'b'), (3, 'c');
		update full_acid set name='B' where id=2;
		insert into inserts partition (p=1) values (1, 'a')`)
	d.do("abort", "delete from full_acid where id=1")
	d.do("abort", "insert overwrite table inserts partition (p=1) values (2, 'aborted')")
	d.agrees(3, "full_acid")
	same(t, "with the aborted delete", []byte(d.Output("text", "--committed", d.table("full_acid"))), []byte("id,name\n3,c\n2,B\n"))
	d.do("compact", "alter table full_acid compact 'major'")
	d.do("run", "alter table full_acid change name label string") // it would wait for an open transaction
	d.do("leave-open", "insert into full_acid values (4, 'open')")
	d.do("leave-open", "insert into inserts partition (p=1) values (3, 'open')")
	d.do("run", "insert into full_acid values (5, 'e')")
	d.agrees(4, "full_acid")
	d.agrees(1, "inserts")

	dir := "hdfs://lake/warehouse/" + d.name + ".db/"
	if listed := d.Output("index", "--list", dir+"full_acid"); !strings.Contains(listed, "/base_") {
		t.Errorf("Hive has not compacted:\n%s", listed)
	}
	d.agrees(4, "full_acid", dir+"full_acid")
	d.agrees(1, "inserts", strings.Replace(dir, "//lake", "//", 1)+"inserts")
	same(t, "one partition", []byte(d.Output("text", dir+"inserts/p=1")), []byte("id,name\n1,a\n"))
	same(t, "every write", []byte(d.Output("text", "--committed", "--cols", "name", dir+"inserts")), []byte("name\naborted\nopen\n"))
	refused(t, d.Run("text", dir), "@committed")

	// A copy has the table's name, but nothing says that it has the same commits.
	d.upload("full_acid", filepath.Join(rig.Repo(), "dataset", "acid", "testdata", "acid_orc"))
	refused(t, d.Run("text", d.uri("full_acid")), "@committed")
	t.Setenv("HIVE_CONF_DIR", "")
	refused(t, d.Run("text", dir+"full_acid"), "@committed")
}

// withSettings points hcfs at a copy of a metastore's hive-site.xml, with more settings.
func (d database) withSettings(pairs ...string) {
	site, err := os.ReadFile(filepath.Join(setting(d.t, d.server+"_CONF"), "hive-site.xml"))
	rig.Must(d.t, err)
	var more string
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		more += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", name, value)
	}
	site = bytes.Replace(site, []byte("</configuration>"), []byte(more+"</configuration>"), 1)
	d.t.Setenv("HIVE_CONF_DIR", filepath.Dir(rig.Write(d.t, d.t.TempDir(), "hive-site.xml", site)))
}

func TestMetastoreWithKerberos(t *testing.T) {
	d := newDatabase(t, onKerberos(t), "KERBEROS_HIVE")
	d.put("t/0", []byte(allRows))
	d.do("run", "create external table t "+allColumns+" location 'LAKE/t'")
	for _, protection := range []string{"", "authentication", "integrity", "privacy"} {
		d.withSettings("hadoop.rpc.protection=" + protection)
		d.agrees(3, "t")
	}
	d.withSettings("hive.metastore.sasl.enabled=false")
	refused(t, d.Run("text", "--remote-timeout", "1s", d.table("t")), "Kerberos")
	d.withSettings()
	t.Setenv("KRB5_CLIENT_KTNAME", "")
	t.Setenv("KRB5CCNAME", filepath.Join(t.TempDir(), "none"))
	refused(t, d.Run("text", d.table("t")), "kinit")
}

// relay passes the first bytes of a server's answers on, in all over its connections. It then hangs up, or falls silent.
func relay(t *testing.T, server string, bytes int64, hangsUp bool) (address string, passed *atomic.Int64) {
	front, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	t.Cleanup(func() { front.Close() })
	passed = new(atomic.Int64)
	serve := func(client net.Conn) {
		defer client.Close()
		back, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(back, client)
			back.Close()
		}()
		n, _ := io.CopyN(client, back, bytes-passed.Load())
		passed.Add(n)
		if !hangsUp {
			_, _ = io.Copy(io.Discard, back)
		}
	}
	go func() {
		for client, err := front.Accept(); err == nil; client, err = front.Accept() {
			go serve(client)
		}
	}()
	return front.Addr().String(), passed
}

func TestAFailingMetastoreNeverShortensATable(t *testing.T) {
	d := inHive(t)
	d.put("t/p=1/0", []byte("1\n"))
	d.put("t/p=2/0", []byte("2\n"))
	d.do("run", "create external table t (id int) partitioned by (p int) location 'LAKE/t';\nalter table t add partition (p=1) partition (p=2)")
	server := setting(t, "HIVE_ADDRESS")
	text := func(address string) rig.Result {
		return d.Run("text", "--remote-timeout", "300ms", "hive://"+address+"/"+d.name+"/t")
	}
	const want = "id,p\n1,1\n2,2\n"
	whole, total := relay(t, server, 1<<30, true)
	down, _ := relay(t, server, 0, true)
	silent, _ := relay(t, server, 0, false)
	same(t, "after two bad addresses", []byte(d.Output("text", "--remote-timeout", "6s", "hive://"+down+","+silent+","+whole+"/"+d.name+"/t")), []byte(want))
	rig.Eventually(t, "the relay has counted", func() bool { return total.Load() > 0 })
	for i, n := range []int64{0, total.Load() / 4, total.Load() / 2, total.Load() * 3 / 4, total.Load() - 300, total.Load() - 1} {
		address, _ := relay(t, server, n, i%2 == 0)
		refused(t, text(address), "the metastore at "+address)
	}
}

func TestMetastoresOfHive2And3(t *testing.T) {
	fixture := filepath.Join(rig.Repo(), "dataset", "acid", "testdata", "acid_orc")
	h, committed := rig.New(t), t.TempDir()
	h.Shell(committed, "cp -r "+fixture+"/* . && rm -r *_0000008_0000 *_0000009_0000")
	want := h.Output("text", "--committed", committed)
	if want == h.Output("text", "--committed", fixture) {
		t.Fatal("the last two writes change nothing")
	}
	for _, release := range []string{"HIVE2", "HIVE3"} {
		tables, uri := setting(t, release+"_TABLES"), "hive://"+setting(t, release+"_ADDRESS")+"/default"
		h.Shell(tables, "cp -r "+fixture+"/* orders; cp "+rig.Repo()+"/dataset/acid/testdata/hive3/000001_0 days/day=2")
		same(t, release, []byte(h.Output("text", uri+"/orders")), []byte(want))
		same(t, release, []byte(h.Output("text", "--cols", "day", "--where", "day>1", "--limit", "1", uri+"/days")), []byte("day\n2\n"))
		same(t, release, []byte(h.Output("text", "--where", "day=1", uri+"/days")), []byte("id,name,day\n"))
		same(t, release, []byte(h.Shell(h.Mount(uri).Dir, "ls")), []byte("days.csv\norders.csv\n"))
		refused(t, h.Run("text", uri+"/missing"), "not exist")

		site := "<configuration><property><name>metastore.thrift.uris</name><value>thrift://" + setting(t, release+"_ADDRESS") + "</value></property></configuration>"
		t.Setenv("HIVE_CONF_DIR", filepath.Dir(rig.Write(t, t.TempDir(), "hive-site.xml", []byte(site))))
		same(t, release+" by path", []byte(h.Output("text", tables+"/orders")), []byte(want))
	}
}

func TestNullPartitionsAndTimestampsAsHiveReadsThem(t *testing.T) {
	d := inHive(t)
	d.put("t/y=2024/0", []byte("1,2024-03-10 02:30:00.25\n2,no time\n"))
	d.do("run", `
		create external table t (id int, seen timestamp) partitioned by (y int) row format delimited fields terminated by ',' location 'LAKE/t';
		alter table t add partition (y=2024);
		set hive.exec.dynamic.partition.mode=nonstrict;
		insert into t partition (y) values (3, '1969-12-31 23:59:59', null)`)
	d.agrees(3, "t")
	d.agrees(1, "t where y is null", "--where", "y is null", d.table("t"))
	d.agrees(2, "t where y<2025", "--where", "y<2025", d.table("t"))
}

// The catalogue's word counts, though the directory has newer metadata.
func TestAnIcebergTableIsFoundThroughTheMetastore(t *testing.T) {
	d := inHive(t)
	dir, _ := rig.CopyLoggedTable(t, "iceberg/equality_partitioned")
	d.do("run", fmt.Sprintf("create external table t (unused int) location 'file:%s' tblproperties ('metadata_location'='file:%[1]s/metadata/v3.metadata.json')", dir))
	got, newest := d.Output("text", d.table("t")), d.Output("text", dir)
	d.Shell(dir, "rm metadata/v[4-9].metadata.json metadata/version-hint.text")
	same(t, "the table", []byte(got), []byte(d.Output("text", dir)))
	if got == newest {
		t.Error("the two versions have the same rows, so the test shows nothing")
	}
}
