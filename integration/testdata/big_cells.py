"""Writes big_cells_*: files that decompress to thousands of times their size. Each page, dictionary or block has 20 MB."""
import fastavro, pyarrow as pa, pyarrow.orc as orc, pyarrow.parquet as pq

cells = [("%07d " % i) * 12500 for i in range(200)]
table = pa.table({"s": cells * 3})
pq.write_table(table, "big_cells_dictionary.parquet", row_group_size=200, compression="zstd")
pq.write_table(table, "big_cells_plain.parquet", row_group_size=200, compression="zstd", use_dictionary=False)
# A stripe with few rows is never worth a split, so these are filled up with NULLs.
options = {"compression": "zstd", "dictionary_key_size_threshold": 1.0, "stripe_size": 1}
orc.write_table(pa.table({"s": cells}), "big_cells_one_stripe.orc", **options)
orc.write_table(pa.table({"s": (cells + [None] * 149_800) * 3}), "big_cells_stripes.orc", batch_size=150_000, row_index_stride=150_000, **options)
schema = {"type": "record", "name": "r", "fields": [{"name": "s", "type": "string"}]}
with open("big_cells_block.avro", "wb") as out:
    fastavro.writer(out, schema, ({"s": s} for s in cells), codec="deflate", sync_interval=30_000_000)
