"""The polars peer: prints a Parquet file, or a Delta or Iceberg table, with its streaming engine.

usage: polars_text.py PATH csv|json [COLUMN NUMBER]
"""

import sys
from pathlib import Path

import polars as pl

path, dialect, *where = Path(sys.argv[1]), *sys.argv[2:]
if (path / "_delta_log").exists():
    rows = pl.scan_delta(str(path))
elif path.is_dir():
    rows = pl.scan_iceberg(str(max(path.glob("metadata/*.metadata.json"))))
else:
    rows = pl.scan_parquet(path)
if where:
    rows = rows.filter(pl.col(where[0]) == int(where[1]))
(rows.sink_csv if dialect == "csv" else rows.sink_ndjson)(sys.stdout.buffer)
