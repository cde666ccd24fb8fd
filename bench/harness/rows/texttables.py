"""A selective query on a classic Hive table, whose parts are compressed text or SequenceFiles."""

import shutil
import sys
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from .. import TOOLS, peers, process
from ..data import save
from ..expected import Expected, join, render, render_csv
from ..figures import Row, Target, duration, speedup
from ..scenarios import hcfs_text, printer
from .hive import Table
from .query import postal

TITLE = "Text as tables"
NOTE = (
    "The query asks for three of 15 columns, in about one row of 50, from 1.6 GB of postal codes in Hive's delimited "
    "text. There are ten parts, as gzip or as SequenceFiles in zlib blocks. All are given the schema. Spark runs in "
    "local mode, and its time includes its start."
)

COLUMNS, FLAG = "code,prefecture,town", "split"


def types(session, string, integer):
    return [(f.name, string if f.type == pa.string() else integer) for f in postal(session).table().schema]


def parts(session, suffix):
    """Each part is compressed alone, so the repeats help nobody."""
    data = postal(session)
    rows, lines = data.table(), lambda batch: join(*batch.columns, separator="\x01")

    def write(path):
        path.mkdir()
        text, first = path / "000000_0", path / f"000000_0{suffix}"
        save(text, render(rows, lines))
        if suffix == ".gz":
            process.run(["pigz", "-6", text], timeout=None)
        else:
            process.run([*peers.java(), TOOLS / "HadoopWriter.java", text, 1, first], timeout=None)
            first = first.replace(text)
        for i in range(1, data.times):
            shutil.copy(first, path / f"{i:06}_0{first.suffix}")

    answer = pa.concat_tables([rows.filter(pc.field(FLAG) == 1).select(COLUMNS.split(","))] * data.times)
    answer_path = data.file("answer.txt", lambda path: save(path, render_csv(answer)))
    return Table(data.file(f"hive-{suffix[1:]}", write), Expected(answer_path, schema=answer.schema), data.times)


def ddl(session):
    return ",".join(f"{name} {kind}" for name, kind in types(session, "string", "int"))


def duckdb(session, path):
    columns = dict(types(session, "VARCHAR", "INTEGER"))
    options = f"columns = {columns}, delim = chr(1), quote = '', escape = '', header = false, auto_detect = false"
    return peers.duckdb(f"SELECT {COLUMNS} FROM read_csv('{path}/*.gz', {options}) WHERE {FLAG} = 1")


def spark(session, path):
    select = f"SELECT {COLUMNS} FROM t WHERE {FLAG} = 1"
    return peers.Command("Spark", [sys.executable, TOOLS / "spark_select.py", path, ddl(session), select], "csv")


def query(peer, session, table):
    flags = ["--schema", ddl(session), "--cols", COLUMNS, "--where", f"{FLAG}=1"]
    contenders = [
        hcfs_text(session, table.path, table.expected, *flags),
        printer(session, peer(session, table.path), table.expected, True),
    ]
    return speedup(session.race(f"query {table.path}", [table.path], contenders), duration)


def rows(session):
    yield Row("text-table/gzip", Target(least=2), partial(parts, session, ".gz"), partial(query, duckdb))
    yield Row("text-table/seq", Target(least=10), partial(parts, session, ".hiveseq"), partial(query, spark))
