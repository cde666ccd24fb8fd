"""Writes field_ids.{parquet,orc,avro}: columns with ids, as Iceberg's writers store them."""
import fastavro, pyarrow as pa, pyarrow.orc as orc, pyarrow.parquet as pq


def table(key):
    inner = pa.struct([pa.field("b", pa.int64(), metadata={key: "7"})])
    fields = [pa.field("a", pa.int64(), metadata={key: "0"}), pa.field("s", inner, metadata={key: "5"}), pa.field("none", pa.int64())]
    return pa.table([[1], [{"b": 2}], [3]], schema=pa.schema(fields))


pq.write_table(table("PARQUET:field_id"), "field_ids.parquet", store_schema=False)
orc.write_table(table("iceberg.id"), "field_ids.orc")
inner = {"type": "record", "name": "s", "fields": [{"name": "b", "type": "long", "field-id": 7}]}
fields = [{"name": "a", "type": "long", "field-id": 0}, {"name": "s", "type": inner, "field-id": 5}, {"name": "none", "type": "long"}]
with open("field_ids.avro", "wb") as out:
    fastavro.writer(out, {"type": "record", "name": "r", "fields": fields}, [{"a": 1, "s": {"b": 2}, "none": 3}])
