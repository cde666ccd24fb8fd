package texttable

import (
	"strings"
	"testing"
)

func TestParseSchema(t *testing.T) {
	for ddl, want := range map[string]string{
		"id bigint,addr struct<city:string,zip:int>": "id=bigint addr=struct<city:string,zip:int>",
		" `a,``b` DECIMAL( 8 , 2 ) , n Numeric":      "a,`b=decimal(8,2) n=decimal(10,0)",
		"m map<varchar(3),array<double precision>>":  "m=map<varchar(3),list<double>>",
		"u:uniontype<int,date>,味 timestamp":          "u=union<int,date> 味=timestamp",
		"t timestamp with local time zone":           "t=instant",
		"":                                           "expected a name at character 1",
		"id":                                         "expected one of Hive's types at character 3",
		"id int4":                                    "expected one of Hive's types at character 4",
		"id int x":                                   "expected a comma or the end",
		"d decimal(3,4)":                             "expected a number from 0 to 3",
		"m map<int>":                                 `expected ","`,
		"`a int":                                     "expected a closing back quote",
		"a " + strings.Repeat("array<", 10000) + "int": "expected a type that is less deep",
	} {
		var got []string
		fields, err := ParseSchema(ddl)
		for _, f := range fields {
			got = append(got, f.Name+"="+f.Type.String())
		}
		if err != nil && !strings.HasPrefix(err.Error(), want) || err == nil && strings.Join(got, " ") != want {
			t.Errorf("%.60q: got %.200q, %v; want %s", ddl, got, err, want)
		}
	}
}

func FuzzSchema(f *testing.F) {
	f.Add("id bigint,`a b` struct<c:map<string,array<decimal(8,2)>>>,u uniontype<int,char(2)>")
	f.Fuzz(func(t *testing.T, ddl string) {
		if fields, err := ParseSchema(ddl); err == nil && len(fields) == 0 {
			t.Fatal("no columns and no error")
		}
	})
}
