"""The bytes that a view must have, worked out from the generated table and never by hcfs."""

import hashlib
import re
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.json

from . import Failure


def strings(column):
    if isinstance(column, str):
        return column
    if isinstance(column, np.ndarray):
        column = pa.array(column)
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("s"))  # refuses a fraction, which would need trimming
    return column.cast(pa.string())


def join(*columns, separator=""):
    return pc.binary_join_element_wise(*map(strings, columns), separator)


def csv_lines(batch):
    def field(column):
        if not pa.types.is_string(column.type):
            return column
        quoted = join('"', pc.replace_substring(column, '"', '""'), '"')
        return pc.if_else(pc.match_substring_regex(column, '^$|[,"\r\n]'), quoted, column)

    return join(*map(field, batch.columns), separator=",")


def render(table, lines):
    """Yields the table as text, in pieces, given the function that makes a batch's lines."""
    for batch in table.to_batches(1 << 16):
        if batch.num_rows:
            text = join(lines(batch), "\n")
            yield text.buffers()[2][: pc.sum(pc.binary_length(text)).as_py()]


def render_csv(table):
    yield (",".join(table.column_names) + "\n").encode()
    yield from render(table, csv_lines)


def chunks(file):
    buffer = memoryview(bytearray(1 << 20))
    while count := file.readinto(buffer):
        yield buffer[:count]


def digest(pieces):
    sha = hashlib.sha256()
    for piece in pieces:
        sha.update(piece)
    return sha.hexdigest()


def row_digest(table):
    """Is equal for two tables that have the same rows in any order."""
    return table.num_rows, int(polars.from_arrow(table).hash_rows().to_numpy().sum())


def parse(path, dialect, schema):
    """Reads back what a peer printed in its own dialect of "csv" or "json"."""
    # Peers print a time as a number or as text of any precision, so its type is left to inference.
    known = pa.schema(field for field in schema if not pa.types.is_timestamp(field.type))
    block = 1 << 24  # must hold the longest row, and generated code has lines of over 1 MB
    try:
        if dialect == "csv":
            rows = pa.csv.read_csv(
                path, pa.csv.ReadOptions(block_size=block), convert_options=pa.csv.ConvertOptions(column_types=known)
            )
        else:
            # orc-contents leaves control characters unescaped.
            text = re.sub(rb"[\0-\t\v-\x1f]", lambda m: b"\\u%04x" % m[0][0], path.read_bytes())
            rows = pa.json.read_json(
                pa.BufferReader(text), pa.json.ReadOptions(block_size=block), pa.json.ParseOptions(explicit_schema=known)
            )
        return rows.select(schema.names).cast(schema)
    except (pa.ArrowInvalid, KeyError) as error:
        raise Failure(f"a peer printed a table that cannot be read back: {error}") from error


@dataclass(frozen=True)
class Expected:
    """A file's bytes, some times over. A table has a schema, and its header line comes only once."""

    path: Path
    times: int = 1
    schema: pa.Schema | None = None

    @cached_property
    def header(self):
        with open(self.path, "rb") as file:
            return file.readline() if self.schema else b""

    @cached_property
    def period(self):
        return self.path.stat().st_size - len(self.header)

    @property
    def size(self):
        return len(self.header) + self.times * self.period

    def pieces(self):
        yield self.header
        with open(self.path, "rb", buffering=0) as file:
            for _ in range(self.times):
                file.seek(len(self.header))
                yield from chunks(file)

    @property
    def digest(self):
        stored = self.path.with_name(f".{self.path.name}.{self.times}.sha256")
        if not stored.exists():
            stored.write_text(digest(self.pieces()))
        return stored.read_text()

    def read(self, offset, length):
        data = b""
        with open(self.path, "rb") as file:
            while len(data) < length:
                at = offset + len(data)
                if at >= len(self.header):
                    at = len(self.header) + (at - len(self.header)) % self.period
                data += os.pread(file.fileno(), length - len(data), at)
        return data
