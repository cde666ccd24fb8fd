package warehouse

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"hcfs/format"
	"hcfs/source/metastore"
	"hcfs/table"
	"hcfs/table/project"
	"hcfs/texttable"
)

// What these give for real tables is tested against Hive, in integration/cluster.

func TestOnlySafeConditionsArePushed(t *testing.T) {
	keys, err := texttable.ParseSchema("y int, c string, day date, `a b` int")
	if err != nil {
		t.Fatal(err)
	}
	for where, want := range map[string]string{
		"Y>=007@where=c=north":        `y >= 7 and c = "north"`,
		"y between 1 and 3 and id=5":  "y >= 1 and y <= 3",
		"y=1 or c='a'":                "",
		"y<1.5":                       "",
		"c>m":                         "",
		"day=2024-01-01@where=a b=1":  "",
		`c='x" or c != "y'`:           "",
		"y is null and c like 'nor%'": "",
	} {
		q, err := table.ParseOptions(strings.Split("where="+strings.ReplaceAll(where, "%", "%25"), "@"))
		if got := filterOf(project.ByName(keys), q); err != nil || got != want {
			t.Errorf("%s gives %q, %v", where, got, err)
		}
	}
}

func TestDelimiters(t *testing.T) {
	for want, s := range map[string]settings{
		"0 0":    {},
		"1 0":    {"serialization.format": "1"},
		"9 44":   {"field.delim": "\t", "serialization.format": "1", "colelction.delim": ","},
		"254 59": {"field.delim": "-2", "collection.delim": ";;"},
		"254 0":  {"field.delim": "þ"},
	} {
		l, err := s.layout(texttable.Delimited, nil)
		if got := fmt.Sprint(l.Separator, l.Collection); err != nil || got != want {
			t.Errorf("%q gives %s, %v", s, got, err)
		}
	}
	for _, s := range []settings{{"field.delim": "0"}, {"line.delim": ";"}, {"skip.header.line.count": "-1"}, {"timestamp.formats": "millis"}} {
		if _, err := s.layout(texttable.Delimited, nil); !errors.Is(err, format.ErrUnsupported) {
			t.Errorf("%q gives %v", s, err)
		}
	}
}

func TestOtherKindsOfTableAreRefused(t *testing.T) {
	for want, properties := range map[string]map[string]string{
		"HBase":      {"storage_handler": "HBaseStorageHandler"},
		"USING json": {"spark.sql.sources.provider": "JSON"},
		"USING hudi": {"spark.sql.sources.provider": "hudi"},
	} {
		if err := checkKind(&metastore.Table{Properties: properties}); !errors.Is(err, format.ErrUnsupported) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v", properties, err)
		}
	}
	links := metastore.Storage{SerDe: serde2 + "lazy.LazySimpleSerDe", InputFormat: hiveIO + "SymlinkTextInputFormat"}
	if _, err := serDeOf(links); !errors.Is(err, format.ErrUnsupported) {
		t.Errorf("a table of links gives %v", err)
	}
}

func TestAvroDefaultsAreGivenOrRefused(t *testing.T) {
	record := func(name, fields string) string {
		return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, fields)
	}
	inner := func(more string) string {
		return `{"name":"r","type":["null",` + record("in", `{"name":"a","type":"int"}`+more) + `]}`
	}
	file, err := parseAvroSchema(record("t", inner("")))
	if err != nil {
		t.Fatal(err)
	}
	for fields, isRefused := range map[string]bool{
		inner("") + `,{"name":"s","type":"string","default":"x"}`:   false,
		inner(`,{"name":"b","type":["null","int"],"default":null}`): false,
		inner(`,{"name":"b","type":"int","default":1}`):             true,
		inner("") + `,{"name":"s","type":"bytes","default":"x"}`:    true,
		`{"name":"next","type":["null","t"]}`:                       true,
	} {
		s, err := parseAvroSchema(record("t", fields))
		if err == nil {
			err = s.checkDefaults(s.columns, project.Fields(file.columns))
		}
		if errors.Is(err, format.ErrUnsupported) != isRefused || !isRefused && err != nil {
			t.Errorf("%s gives %v", fields, err)
		}
	}
}
