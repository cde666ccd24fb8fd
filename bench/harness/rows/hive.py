"""Table directories: a selective query, and tables of very many small parts."""

import datetime
import shutil
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from .. import peers, process
from ..data import save
from ..expected import Expected, render_csv
from ..figures import Figure, Row, Target, cost, duration, rate, speedup
from ..mounts import Hcfs
from ..scenarios import check, hcfs_text, printer
from ..session import Contender
from ..writers import write_orc, write_parquet

TITLE = "Hive tables"
NOTE = (
    "The query asks for three columns of the rows with status 500 in 10 of 100 daily partitions, which hold 1 GB "
    "of web log in all. The small parts are Parquet files of about 120 rows. `head` is a multiple of the time that "
    "`find` takes to stat every part. Ten times the parts run under `ulimit -n 256`."
)

DAYS = [str(datetime.date(2024, 1, 1) + datetime.timedelta(days)) for days in range(100)]
COLUMNS, SINCE, UNTIL, STATUS = "time,host,path", 40, 50, 500
WHERE = [("dt", ">=", DAYS[SINCE]), ("dt", "<", DAYS[UNTIL]), ("status", "=", str(STATUS))]


class Table(NamedTuple):
    path: Path
    expected: Expected
    parts: int


def slices(table, count):
    edges = [table.num_rows * i // count for i in range(count + 1)]
    return [table.slice(start, end - start) for start, end in zip(edges, edges[1:])]


def partitioned(session, file_format):
    """The web log four times over. Each part is compressed alone, so the repeats help nobody."""
    web = session.data("web")
    days = slices(web.table(), len(DAYS) // 4) * 4

    def write(path):
        for day, rows in zip(DAYS, days):
            (path / f"dt={day}").mkdir(parents=True)
            {"orc": write_orc, "parquet": write_parquet}[file_format](rows, path / f"dt={day}/part-0.{file_format}")

    answer = pa.concat_tables(days[SINCE:UNTIL]).filter(pc.field("status") == STATUS).select(COLUMNS.split(","))
    answer_path = web.file("answer.txt", lambda path: save(path, render_csv(answer)))
    return Table(web.file(f"days-{file_format}", write), Expected(answer_path, schema=answer.schema), len(DAYS))


def small_parts(session, times=1):
    web, count = session.data("web").repeated(times), session.scaled(10_000)

    def write(path):
        if times > 1:  # copies, since links to one inode could share an index
            for i in range(times):
                shutil.copytree(small_parts(session).path, path / f"load-{i:02}")
            return
        path.mkdir()
        for i, rows in enumerate(slices(web.table(), count)):
            write_parquet(rows, path / f"part-{i:06}.parquet")

    return Table(web.file("parts", write), web.text("csv"), count * times)


def query(file_format, session, table):
    flags = ["--cols", COLUMNS, *(word for term in WHERE for word in ("--where", "".join(term)))]
    if file_format == "orc":
        peer = peers.pyarrow("orc", table.path, COLUMNS, *(word for term in WHERE for word in term))
    else:
        condition = " AND ".join(f"{column} {op} '{value}'" for column, op, value in WHERE)
        files = f"read_parquet('{table.path}/*/*.parquet', hive_partitioning = true)"
        peer = peers.duckdb(f"SELECT {COLUMNS} FROM {files} WHERE {condition}")
    contenders = [hcfs_text(session, table.path, table.expected, *flags), printer(session, peer, table.expected, True)]
    return speedup(session.race(f"query {table.path}", [table.path], contenders), duration)


@cache
def stream_times(session, table):
    duckdb = peers.duckdb(f"FROM read_parquet('{table.path}/*.parquet')")
    contenders = [hcfs_text(session, table.path, table.expected), printer(session, duckdb, table.expected, True)]
    return session.race(f"stream {table.path}", [table.path], contenders)


def stream(session, table):
    return speedup(stream_times(session, table), rate(table.expected.size))


def head(session, table):
    hcfs = Hcfs(session, table.path)
    with open(table.expected.path, "rb") as file:
        want = b"".join(file.readline() for _ in range(10))

    def run_head():
        with hcfs.mount() as mount:
            session.touch_memory()
            seconds, printed = process.output(["head", mount.point / f"{table.path.name}.csv"])
        check("hcfs", "lines", printed, want)
        return seconds

    def run_stat():
        session.touch_memory()
        seconds, printed = process.output(["find", table.path, "-type", "f", "-printf", "%s\n"])
        check("find", "number of parts", printed.count(b"\n"), table.parts)
        return seconds

    run_head()  # stores the joined schema
    contenders = [Contender("hcfs", run_head), Contender("stat", run_stat, peer=True)]
    return cost(session.race(f"head {table.path}", [table.path], contenders))


@cache
def stream_many(session, table):
    """Returns the seconds taken and the peak of memory in KiB, with few descriptors allowed."""
    peaks = session.scratch / "peaks"
    wrapper = ["prlimit", "--nofile=256", "time", "--format=%M", "--append", f"--output={peaks}"]
    contender = hcfs_text(session, table.path, table.expected, wrapper=wrapper)
    seconds = session.race(f"stream {table.path}", [table.path], [contender]).hcfs
    return seconds, max(map(int, peaks.read_text().split()))


def time_per_part(session, many):
    few = small_parts(session)
    each, base = stream_many(session, many)[0] / many.parts, stream_times(session, few).hcfs / few.parts
    return Figure(each / base, each, f"{duration(each)} a part", f"{duration(base)} with {few.parts:,} parts")


def memory(session, many):
    peak = stream_many(session, many)[1]
    return Figure(peak / 1024, peak * 1024, f"{many.parts:,} parts")


def rows(session):
    for name, least in ("parquet", 1), ("orc", 2):
        yield Row(f"hive/query/{name}", Target(least=least), partial(partitioned, session, name), partial(query, name))
    few, many = partial(small_parts, session), partial(small_parts, session, 10)
    yield Row("hive/10k-parts/stream", Target(least=2), few, stream)
    yield Row("hive/10k-parts/head", Target(most=2), few, head)
    yield Row("hive/100k-parts/time-per-part", Target(most=1.5), many, time_per_part)
    yield Row("hive/100k-parts/memory", Target(" MiB", most=512), many, memory)
