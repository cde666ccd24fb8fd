"""Delta and Iceberg tables: one with deleted rows, and one of very many files."""

import os
from functools import cache, partial

import numpy as np
import pyarrow as pa

from .. import peers
from ..figures import Figure, Row, Target, duration, speedup
from ..lakes import KEY, File, write_delta, write_iceberg
from ..scenarios import hcfs_rows, rows_printer
from ..writers import write_parquet
from .hive import slices, small_parts

TITLE = "Delta and Iceberg"
NOTE = (
    "`deletes` prints 1 GB of web log in eight files, less a random 5% of its rows, which Delta has in deletion vectors "
    "and Iceberg as position deletes. `delete-cost` is that time as a multiple of the time with no deletes. `partition` "
    "prints one of 1,000 partitions of a table of 100,000 files. The peers are polars, and deltalake or pyiceberg."
)

FORMATS = {"delta": (write_delta, "deltalake"), "iceberg": (write_iceberg, "pyiceberg")}
FILES_A_DAY, DAY = 100, 3


def made(data, name, write):
    """Iceberg's paths are absolute, so a table is made where it stays, and a file says that it is whole."""
    path = data.root / f"{data.content}-{data.size}-{name}" / "table"

    def build(mark):
        path.mkdir(parents=True)
        write(path)
        mark.touch()

    data.file(f"{name}-made", build)
    return path


def halves(session):
    """Returns the two files that a table has four times over, each with its rows and the positions to delete."""
    web = session.data("web")
    rows = [part.cast(in_microseconds(part.schema)) for part in slices(web.table(), 2)]
    paths = [web.file(f"half-{i}.parquet", partial(write_parquet, part)) for i, part in enumerate(rows)]
    deleted = [np.flatnonzero(np.random.default_rng(i).random(len(part)) < 0.05) for i, part in enumerate(rows)]
    return list(zip(paths, rows, deleted)) * 4


def in_microseconds(schema):
    return schema.set(schema.get_field_index("time"), pa.field("time", pa.timestamp("us")))


def large(session, name, with_deletes):
    def write(path):
        files = []
        for i, (stored, rows, deleted) in enumerate(halves(session)):
            os.link(stored, path / f"part-{i}.parquet")
            files += [File(f"part-{i}.parquet", len(rows), stored.stat().st_size, None, deleted if with_deletes else None)]
        FORMATS[name][0](path, rows.schema, files)

    return made(session.data("web"), f"{name}-{'deletes' if with_deletes else 'whole'}", write)


def large_pair(session, name):
    return large(session, name, True), large(session, name, False)


def live_rows(session, with_deletes=True):
    def live(_, rows, deleted):
        return rows.take(np.delete(np.arange(len(rows)), deleted)) if with_deletes else rows

    return pa.concat_tables(live(*file) for file in halves(session))


@cache
def large_times(session, name, tables):
    path, whole = tables
    rows = partial(live_rows, session)
    contenders = [
        hcfs_rows(session, path, rows, "csv"),
        hcfs_rows(session, whole, partial(rows, False), "csv", name="whole"),
        rows_printer(session, peers.polars(path), rows, True),
        rows_printer(session, peers.lake_library(FORMATS[name][1], path), rows, True),
    ]
    return session.race(f"deletes {path}", [path], contenders)


def deletes(name, session, tables):
    return speedup(large_times(session, name, tables), duration)


def delete_cost(name, session, tables):
    times = large_times(session, name, tables)
    whole = times.own["whole"]
    return Figure(times.hcfs / whole, times.hcfs, duration(times.hcfs), f"no deletes {duration(whole)}")


def many_files(session, name):
    web, parts = session.data("web"), small_parts(session, 10)

    def write(path):
        (path / "data").symlink_to(parts.path)
        stored = sorted(parts.path.glob("*/*.parquet"))
        counts = [len(rows) for rows in slices(web.table(), len(stored) // 10)] * 10
        files = [
            File(f"data/{file.relative_to(parts.path)}", rows, file.stat().st_size, i // FILES_A_DAY)
            for i, (file, rows) in enumerate(zip(stored, counts))
        ]
        FORMATS[name][0](path, web.table().schema, files)

    return made(web, f"{name}-many", write)


@cache
def partition_times(session, name, path):
    """Returns the timings, and hcfs's peak of memory in KiB."""

    def rows():
        parts = slices(session.data("web").table(), session.scaled(10_000)) * 10
        day = pa.concat_tables(parts[DAY * FILES_A_DAY :][:FILES_A_DAY])
        return day.append_column(KEY, pa.repeat(pa.scalar(DAY, pa.int32()), len(day)))

    peaks = session.scratch / f"{name}-peaks"
    wrapper = ["time", "--format=%M", "--append", f"--output={peaks}"]
    contenders = [
        hcfs_rows(session, path, rows, "csv", "--where", f"{KEY}={DAY}", wrapper=wrapper),
        rows_printer(session, peers.polars(path, "csv", KEY, DAY), rows, True),
        rows_printer(session, peers.lake_library(FORMATS[name][1], path, KEY, DAY), rows, True),
    ]
    return session.race(f"partition {path}", [path], contenders), max(map(int, peaks.read_text().split()))


def partition(name, session, path):
    return speedup(partition_times(session, name, path)[0], duration)


def memory(name, session, path):
    peak = partition_times(session, name, path)[1]
    return Figure(peak / 1024, peak * 1024, f"{session.scaled(10_000) * 10:,} files")


def rows(session):
    for name in FORMATS:
        pair, many = partial(large_pair, session, name), partial(many_files, session, name)
        yield Row(f"{name}/deletes", Target(least=2), pair, partial(deletes, name))
        yield Row(f"{name}/delete-cost", Target(most=1.2), pair, partial(delete_cost, name))
        yield Row(f"{name}/partition", Target(least=2), many, partial(partition, name))
        yield Row(f"{name}/partition-memory", Target(" MiB", most=512), many, partial(memory, name))
