package cluster

import (
	"path/filepath"
	"testing"

	"hcfs/integration/rig"
)

// Spark runs in one process here, since a cluster's workers would each need the mount.
func TestSparkGetsTheSourcesValues(t *testing.T) {
	t.Setenv("SPARK_HOME", setting(t, "SPARK_HOME"))
	t.Setenv("SPARK_CONF_DIR", setting(t, "SPARK_CONF"))
	h, dir := rig.New(t), rig.TempDir(t)
	view := h.Mount(dir).Path("t.csv")
	r := h.Wait(h.Command(filepath.Join(setting(t, "SPARK_HOME"), "bin", "spark-submit"), "--master", "local[1]",
		filepath.Join(rig.Repo(), "integration/testdata/spark_reader.py"), filepath.Join(rig.Repo(), "docs/readers.md"), dir+"/t", view))
	if r.Status != 0 || r.Out != "14 rows are the same\n" {
		t.Errorf("status %d: %s\n%s", r.Status, r.Out, r.Err[max(len(r.Err)-2000, 0):])
	}
}
