package texttable

import (
	"strings"
	"testing"

	"hcfs/table"
)

// Each want is the table as CSV, in which an empty field is NULL.
func TestLayoutsAreToldFromTheData(t *testing.T) {
	const clean = "id,name\n1,a\n2,b\n"
	plenty := strings.Repeat("1,a\n", SampleSize/4)
	for _, c := range []struct{ name, text, options, want string }{
		{"clean", clean, "", clean},
		{"BOM, CRLF, blank lines, no last line end", "\ufeff\r\nid,name\r\n1,a\r\n\r\n  \r\n2,b", "", clean},
		{"CR", "id,name\r1,a\r2,b\r", "", clean},
		{"semicolons and decimal commas", "id;n\n1;2,5\n", "", "id,n\n1,\"2,5\"\n"},
		{"tabs", "id\tname\n1\t\\N\n", "", "id,name\n1,\n"},
		{"bars", "id|name\n1|a\n2|b\n", "", clean},
		{"Excel's hint", "sep=;\r\nid;name\r\n1;a\r\n2;b\r\n", "", clean},
		{"typed with spaces", "id, name\n1, a\n2, \"b\"\n", "", clean},
		{"joined files", "id,name\n1,a\n\ufeff\"id\",\"name\"\nid,name\n2,b\n", "", clean},
		{"joined in another order", "id,name\n1,a\nname,id\nb,2\n", "header=yes", "id,name\n1,a\nerror: line 3: the header comes again"},
		{"values that are names", "a,,n\n1,x,1\n,,\na,a,a\n", "header=yes", "a,_c1,n\n1,x,1\n,,\na,a,a\n"},
		{"no header", "1,a\n2,\\N\n", "", "_c0,_c1\n1,a\n2,\n"},
		{"pandas' index", ",n\n0,007\n", "", "_c0,n\n0,007\n"},
		{"a missing number is no name", "n/a,x\n1,x\n", "", "_c0,_c1\nn/a,x\n1,x\n"},
		{"only words", "name,city\nAnn,Porto\n", "", "error: header=yes or header=no"},
		{"years as names", "id,2024\n1,5\n", "", "error: header=yes or header=no"},
		{"header=yes", "name,city\nAnn,Porto\n", "header=yes", "name,city\nAnn,Porto\n"},
		{"header=no", clean, "header=no", "_c0,_c1\n" + clean},
		{"two separators", "1,5;2\n3,5;4\n", "", "error: give sep="},
		{"sep=", "1,5;2\n", "sep=;", "_c0,_c1\n\"1,5\",2\n"},
		{"one column", "id\n1\n", "", "id\n1\n"},
		{"a log", "started\nstopped\n", "", "error: not a table"},
		{"a title", "Report\n" + clean, "header=yes", "error: title"},
		{"UTF-16", "\xff\xfei\x00", "", "error: UTF-16"},
		{"NULL and empty", "id,a,b,c\n1,,\"\",\\N\n", "", "id,a,b,c\n1,,\"\",\\N\n"},
		{"null=", "id,a,b,c\n1,NA,\"NA\",\n", "null=NA", "id,a,b,c\n1,,NA,\"\"\n"},
		{"a short row", "id,name\n1,\"a\nb\"\n2\n", "", "id,name\n1,\"a\nb\"\nerror: line 4: 1 fields"},
		{"a long row", clean + "3,c,d\n", "", clean + "error: line 4: 3 fields"},
		{"an open quote", clean + "3,\"c\n", "", clean + "error: line 4: a quote is never closed"},
		{"text after a quote", clean + "3,\"c\"d\n", "", clean + "error: quote=none"},
		{"quote=none", "id,name\n3,\"c\"d\n", "quote=none", "id,name\n3,\"\"\"c\"\"d\"\n"},
		{"quotes in TSV", "id\tname\n3\t\"c\" d\n", "", "id,name\n3,\"\"\"c\"\" d\"\n"},
		{"a path in RFC 4180", "id,p\n1,\"C:\\\"\n2,\"a\\b\"\n", "", "id,p\n1,C:\\\n2,a\\b\n"},
		{"backslashes of either style", "id,p\n1,\"a\\\\b\"\n", "", "id,p\nerror: quote=double or quote=backslash"},
		{"quote=backslash", "id,p\n1,\"a\\\\b\"\n", "quote=backslash", "id,p\n1,a\\b\n"},
		{"Spark's quotes past the sample", "id,name\n" + plenty + "2,\"5\\\"\"\n3,\"\\\"x\"\n", "", "id,name\n" + plenty + "2,\"5\"\"\"\n3,\"\"\"x\"\n"},

		{"Hive's text", "1\x01\x01\"q\n\\N\x01a,b\x01c\x02d\n", "", "_c0,_c1,_c2\n1,\"\",\"\"\"q\"\n,\"a,b\",c\x02d\n"},
		{"a column added later", "1\x01a\n", "schema=id int,s string,n int", "id,s,n\n1,a,\n"},
		{"too short a schema", "1\x01a\x01b\n", "schema=id int,s string", "error: names only 2"},
		{"one column with commas", "a,b\nc\n", "schema=s string", "s\n\"a,b\"\nc\n"},
		{"a value of another type", "1\x01a\n300\x01b\n", "schema=id tinyint,s string", "id,s\n1,a\nerror: line 2: \"300\" in column \"id\" is no tinyint"},
		{"a schema by name", "Name,x,id\na,y,1.0\n", "schema=id int,name string", "id,name\n1,a\n"},
		{"a schema by position", clean, "schema=a double,b string", "a,b\n1.0,a\n2.0,b\n"},
		{"a schema that half matches", clean, "schema=name int,b string", "error: different places"},
		{"JSON in CSV", "l,n\n\"[1,2]\",1\n", "schema=l array<int>,n int", "l,n\n\"[1,2]\",1\n"},
		{"decimals", "1.005\x011e2\n-.5\x0199999.999\n", "schema=a decimal(4,2),b decimal(7,2)", "a,b\n1.01,100.00\nerror: is no decimal(7,2)"},
		{"instants", "2024-07-01 12:00:00.5 Europe/Paris\n2024-07-01T12:00:00+09:00\n", "schema=t timestamp with local time zone", "t\n2024-07-01 10:00:00.5Z\n2024-07-01 03:00:00Z\n"},
		{"a union", "1\x02x\x011\n0\x027\x012\n", "schema=u uniontype<int,string>,n int", "u,n\nx,1\n7,2\n"},

		{"JSON lines", "{\"b\":1.50}\n\n{\"a\":\"\\ud83d\\ude00\\n\", \"b\":null,\"c\":[1, {}]}\r\n", "", "b,a,c\n1.50,,\n,\"😀\n\",\"[1,{}]\"\n"},
		{"JSON under a schema", `{"ID":"7","x":1,"m":{"1":[true]}}`, "schema=id int,m map<int,array<boolean>>", "id,m\n7,\"{\"\"1\"\":[true]}\"\n"},
		{"bad JSON", "{\"a\":1}\n{\"a\":01}\n", "schema=a int", "a\n1\nerror: line 2: not one whole JSON object"},
		{"a JSON array", `[{"a":1,"b":2}]`, "", "error: one JSON array"},
	} {
		for _, pieceSize := range []int{1 + len(c.text)/100, 1 << 20} {
			tab, err := tell(t.Context(), guideOf(t, c.options), textOf(c.text, pieceSize))
			if got := render(t.Context(), tab, err, table.CSV); !matches(got, c.want) {
				t.Errorf("%s: got %q, want %q", c.name, got[max(len(got)-300, 0):], c.want[max(len(c.want)-300, 0):])
			}
		}
	}
}

func TestPartsSettleWhatOthersLeaveOpen(t *testing.T) {
	for name, c := range map[string]struct{ parts, want []string }{
		"a header of words, which each part repeats": {[]string{"a,b\n", "a,b\nx,y\n"}, []string{"a,b\n", "a,b\nx,y\n"}},
		"copies of one part":                         {[]string{"a,b\nx,y\n", "a,b\nx,y\n"}, []string{"error: header=", "error: header="}},
		"a file cut into parts":                      {[]string{"id,s\n1,x\n", "2,y\n", "3,y,z\n"}, []string{"id,s\n1,x\n", "id,s\n2,y\n", "error: 3 fields"}},
		"another order and separator":                {[]string{"id,s\n1,x\n", "S;id\ny;\n"}, []string{"id,s\n1,x\n", "S,id\ny,\n"}},
		"a header only in a later part":              {[]string{"1,x\n", "id,s\n2,y\n"}, []string{"_c0,_c1\n1,x\n", "error: earlier part has none"}},
		"Spark's quoting":                            {[]string{"n,s\n1,\"\\\"x\"\n", "n,s\n2,\"a\\\\\"\n"}, []string{"n,s\n1,\"\"\"x\"\n", "n,s\n2,a\\\n"}},
	} {
		g := guideOf(t, "")
		for _, part := range c.parts {
			if done, _ := g.Learn(t.Context(), textOf(part, 5)); done {
				break
			}
		}
		for i, part := range c.parts {
			tab, err := tell(t.Context(), g, textOf(part, 5))
			if got := render(t.Context(), tab, err, table.CSV); !matches(got, c.want[i]) {
				t.Errorf("%s, part %d: got %q, want %q", name, i, got, c.want[i])
			}
		}
	}
}
