"""Parquet tables unlike a log: very wide, all floats, nested, with huge cells, and TPC-H's largest."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from .. import peers, process
from ..data import built
from ..figures import Row, Target, duration, speedup
from ..scenarios import hcfs_rows, rows_printer
from ..session import FULL_SIZE

TITLE = "Shapes of tables"
NOTE = (
    "`hcfs text` on Parquet that pyarrow wrote with its defaults. `columns` is 20 million integers in so many columns. "
    "`doubles` is 16 columns of a million random doubles. `float-lists` is 50,000 lists of 384 floats and `struct-lists` "
    "a million lists of about four structs, both as JSON lines. `large-cells` is 1,000 strings of 90 KB. `lineitem` is "
    "TPC-H's at scale 1, as tpchgen writes it. The peers are polars and DuckDB."
)


def integers(columns, session, rng):
    count = session.scaled(20_000_000 // columns)
    return {f"c{i}": rng.integers(0, 10**6, count) for i in range(columns)}


def doubles(session, rng):
    return {f"c{i}": rng.standard_normal(session.scaled(1_000_000)) for i in range(16)}


def float_lists(session, rng):
    count, length = session.scaled(50_000), 384
    floats = rng.standard_normal(count * length, np.float32)
    return {"id": np.arange(count), "embedding": pa.ListArray.from_arrays(np.arange(count + 1) * length, floats)}


def struct_lists(session, rng):
    count = session.scaled(1_000_000)
    offsets = np.concatenate([[0], rng.integers(0, 9, count).cumsum()])
    items = offsets[-1]
    names = pa.array([f"article {i}" for i in range(5000)]).take(rng.integers(0, 5000, items))
    fields = {"name": names, "count": rng.integers(1, 100, items), "price": rng.integers(1, 10**5, items) / 100}
    structs = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    return {"id": np.arange(count), "items": pa.ListArray.from_arrays(offsets, structs)}


def large_cells(session, rng):
    count, letters = session.scaled(1000), np.frombuffer(b"abcdefghijklmnopqrstuvwxyz     ", np.uint8)
    return {"id": np.arange(count), "body": [rng.choice(letters, 90_000).tobytes().decode() for _ in range(count)]}


SHAPES = {
    "20-columns": (partial(integers, 20), "csv"),
    "2000-columns": (partial(integers, 2000), "csv"),
    "20000-columns": (partial(integers, 20_000), "csv"),
    "doubles": (doubles, "csv"),
    "float-lists": (float_lists, "json"),
    "struct-lists": (struct_lists, "json"),
    "large-cells": (large_cells, "csv"),
}


def shaped(session, name):
    def write(draft):
        columns = SHAPES[name][0](session, np.random.default_rng(1))
        pa.parquet.write_table(pa.table(columns), draft / "t.parquet")

    return built(session.root / f"shape-{name}", write) / "t.parquet"


def lineitem(session):
    def write(draft):
        scale = session.size / FULL_SIZE
        process.run(["tpchgen-cli", "parquet", "-s", scale, "--tables=lineitem", "--output-dir", draft], timeout=None)

    return built(session.root / "shape-lineitem", write) / "lineitem.parquet"


def read(path):
    """tpchgen asks for string views, which pyarrow cannot read from CSV."""
    table = pa.parquet.read_table(path)
    return table.cast(pa.schema(f.with_type(pa.string()) if f.type == pa.string_view() else f for f in table.schema))


def text(dialect, session, path):
    rows = partial(read, path)
    contenders = [
        hcfs_rows(session, path, rows, dialect),
        rows_printer(session, peers.polars(path, dialect), rows, True),
        rows_printer(session, peers.duckdb(f"FROM read_parquet('{path}')", dialect), rows, True),
    ]
    return speedup(session.race(f"text {path}", [path], contenders), duration)


def rows(session):
    for name, (_, dialect) in SHAPES.items():
        yield Row(f"shape/{name}", Target(least=2), partial(shaped, session, name), partial(text, dialect))
    yield Row("shape/lineitem", Target(least=3), partial(lineitem, session), partial(text, "csv"))
