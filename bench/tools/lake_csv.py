"""The deltalake and pyiceberg peers: each reads its table, and pyarrow writes the CSV on every core.

usage: lake_csv.py deltalake|pyiceberg PATH [COLUMN NUMBER]
"""

import sys
from pathlib import Path

import pyarrow as pa
from arrow_csv import write


def deltalake(path, condition):
    """Only its SQL engine applies deletion vectors."""
    from deltalake import DeltaTable, QueryBuilder

    query = QueryBuilder().register("t", DeltaTable(path)).execute(f"SELECT * FROM t WHERE {condition}")
    for batch in pa.RecordBatchReader.from_stream(query):
        # The CSV writer does not take string views.
        yield batch.cast(pa.schema(f.with_type(pa.string()) if f.type == pa.string_view() else f for f in batch.schema))


def pyiceberg(path, condition):
    from pyiceberg.table import StaticTable

    table = StaticTable.from_metadata(str(max(path.glob("metadata/*.metadata.json"))))
    return table.scan(row_filter=condition).to_arrow_batch_reader()


name, path, *where = sys.argv[1:]
write({"deltalake": deltalake, "pyiceberg": pyiceberg}[name](Path(path), " = ".join(where) or "true"))
