package cluster

import (
	"testing"

	"hcfs/integration/rig"
)

func TestLoggedTablesReadAsFromDisk(t *testing.T) {
	onEach(t, "hdfs s3", func(t *testing.T, l lake) {
		h := rig.Released(t)
		for _, name := range []string{"delta/mapping_vectors_checkpoint", "iceberg/v3_deletion_vectors", "hudi/v8_mor_logs", "stream/partitioned_orc_sink"} {
			dir, _ := rig.CopyLoggedTable(t, name)
			l.upload(name, dir)
			same(t, name, []byte(h.Output("text", l.uri(name))), []byte(h.Output("text", dir)))
		}
	})
}
