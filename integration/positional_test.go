package integration

import (
	"strings"
	"testing"

	"hcfs/integration/rig"
)

func TestColumnsWithoutNamesTakeThemByPosition(t *testing.T) {
	h, dir := rig.New(t), rig.TempDir(t)
	put := func(name, kind string) {
		rig.Write(t, dir, name, sample(t, "integration/testdata/positional_"+kind+".orc"))
	}
	put("t/dt=1/000000_0", "old")
	put("t/dt=2/000000_0", "new")
	put("replaced/item=a/000000_0", "old")
	put("replaced/item=b/000000_0", "swapped")
	put("ambiguous/a.orc", "old")
	put("ambiguous/b.orc", "new")
	put("ambiguous/c.orc", "swapped")
	rig.Settle() // so that the schemas are noted
	for range 2 {
		for name, want := range map[string]string{
			"t.csv":                       "id,item,_col2,dt\n1,tea,left over,1\n2,rice,,2\n",
			"t@where=item=tea.csv":        "id,item,_col2,dt\n1,tea,left over,1\n",
			"t@where=dt=1.csv":            "_col0,_col1,_col2,dt\n1,tea,left over,1\n",
			"t@where=dt=1@where=id=1.csv": "id,item,_col2,dt\n1,tea,left over,1\n",
			"replaced.csv":                "id,_col2,item\ntea,left over,a\n3,,b\n",
			"ambiguous@exclude=c*.csv":    "id,item,_col2\n1,tea,left over\n2,rice,\n",
		} {
			expect(t, name, h.Output("text", dir+"/"+name), want)
		}
	}
	for name, want := range map[string]string{"ambiguous": `_col0 is "item" in ` + dir + "/ambiguous/c.orc", "ambiguous/a.orc@exclude=a.csv": "for a directory"} {
		if r := h.Run("text", dir+"/"+name); r.Status == 0 || !strings.Contains(r.Err, want) {
			t.Errorf("%s: status %d, %s", name, r.Status, r.Err)
		}
	}
}
