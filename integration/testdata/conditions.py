"""Usage: conditions.py DIR

Writes one seeded table into DIR as t.orc, t.parquet and the partitioned parts/, and
cases.json: random conditions, each with the ids that DuckDB selects for it.
"""

import datetime
import decimal
import json
import random
import sys
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import orc, parquet

ROWS, CASES = 1200, 120
WORDS = sorted(["", "50%", "O'Brien", "a AND b", "a_b", "miso", "rice", "salt, fine", "tea", "teal", "é", "東京"])
CITIES = ["Lyon", "Osaka", "Oslo", "Porto"]
rng = random.Random(14)


def sometimes(value, share=0.1):
    return None if rng.random() < share else value


def row(i):
    """Most columns rise with i, so that statistics rule rows out. NULLs come in runs too."""
    return {
        "id": i,
        "n": None if 300 <= i < 450 else sometimes(i // 10 + rng.randrange(3), 0.1 * (i > 800)),
        "x": sometimes(i / 4 - 100),
        "price": sometimes(decimal.Decimal(i * 7 + rng.randrange(50)) / 100),
        "word": sometimes(WORDS[min(i // 110 + rng.randrange(2), len(WORDS) - 1)], 0.1 * (i < 600)),
        "code": f"k{i:04d}",
        "day": sometimes(datetime.date(2024, 2, 1) + datetime.timedelta(days=i // 30)),
        "seen": sometimes(datetime.datetime(2024, 1, 1) + datetime.timedelta(hours=7 * i)),
        "paid": sometimes(i > 500),
        "addr": sometimes({"city": sometimes(rng.choice(CITIES)), "zip": sometimes(rng.randrange(20))}),
        "dt": f"2024-03-0{1 + i // 400}",
        "region": ["north", "south", None][i // 134 % 3],
    }


def write(table, directory):
    def as_orc(t, path):
        orc.write_table(t, path, row_index_stride=50, stripe_size=1024, batch_size=300)

    def as_parquet(t, path):
        parquet.write_table(t, path, row_group_size=400, data_page_size=300, write_batch_size=20, write_page_index=True)

    as_orc(table, directory / "t.orc")
    as_parquet(table, directory / "t.parquet")
    keys = sorted({(r["dt"], r["region"] or "") for r in rows})
    for i, (dt, region) in enumerate(keys):
        part = table.filter((pc.field("dt") == dt) & (pc.field("region") == region if region else pc.field("region").is_null()))
        where = directory / "parts" / f"dt={dt}" / f"region={region or '__HIVE_DEFAULT_PARTITION__'}"
        where.mkdir(parents=True)
        writer, name = (as_orc, "0.orc") if i % 2 else (as_parquet, "0.parquet")
        writer(part.drop_columns(["dt", "region"]), where / name)


# The functions below return a pair: what hcfs is given, and the same in strict SQL.


def join(*pieces):
    return tuple("".join(p if isinstance(p, str) else p[side] for p in pieces) for side in (0, 1))


def keyword(word):
    return rng.choice([f" {word} ", f" {word.lower()} ", f"  {word}\t"]), f" {word} "


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def pick(column):
    value = None
    while value is None:
        value = rng.choice(rows)
        for name in column.split("."):
            value = value and value[name]
    return value


def constant(column):
    value = pick(column)
    if isinstance(value, bool):
        return str(value).lower(), str(value)
    if isinstance(value, (int, float, decimal.Decimal)):
        text = f"{value}.5" if isinstance(value, int) and rng.random() < 0.2 else str(value)
        return text, text
    text = str(value)
    plain = text and all(c.isalnum() or c in "-:" for c in text.replace(" ", "")) and " AND " not in text
    return rng.choice([quoted(text), f'"{text}"'] + [text] * bool(plain)), quoted(text)


def pattern(column):
    text = pick(column)
    cut = rng.randrange(len(text) + 1)
    head, tail = (s.replace("%", "!%").replace("_", "!_") for s in (text[:cut], text[cut + 1 :]))
    return quoted(rng.choice([head + "%", "%" + tail, head + "_" + tail, "%" + head + "%", head + "%" + tail, head + "_%"])) + " ESCAPE '!'"


def test():
    texts = ["word", "code", "addr.city", "dt", "region"]
    column = rng.choice(texts + ["id", "n", "x", "price", "day", "seen", "paid", "addr.zip"])
    name = rng.choice([column, column.upper(), ".".join(f"`{part}`" for part in column.split("."))]), column
    negation = keyword("NOT") if rng.random() < 0.3 else ""
    kind = rng.choice(["compare", "compare", "in", "between", "null"] + ["like"] * (column in texts))
    if kind == "compare":
        space = rng.choice(["", " "])
        return join(name, space, rng.choice(["=", "==", "!=", "<>", "<", "<=", ">", ">="]), (space, " "), constant(column))
    if kind == "in":
        members = [join(", ", "NULL" if rng.random() < 0.03 else constant(column)) for _ in range(rng.randrange(7))]
        return join(name, negation, keyword("IN"), "(", constant(column), *members, ")")
    if kind == "between":
        return join(name, negation, keyword("BETWEEN"), constant(column), keyword("AND"), constant(column))
    if kind == "like":
        return join(name, negation, keyword("LIKE"), pattern(column))
    return join(name, keyword("IS"), negation, "NULL")


def condition(depth):
    if depth == 0 or rng.random() < 0.2:
        return test()
    if rng.random() < 0.2:
        return join(keyword("NOT"), condition(depth - 1))
    both = join(condition(depth - 1), keyword(rng.choice(["AND", "OR"])), condition(depth - 1))
    return join("(", both, ")") if rng.random() < 0.6 else both


rows = [row(i) for i in range(ROWS)]
source = pa.Table.from_pylist(rows)
write(source, Path(sys.argv[1]))
duckdb.sql("CREATE TABLE t AS FROM source")
cases = []
for _ in range(CASES):
    typed, sql = condition(rng.randrange(4))
    cases.append({"Where": typed, "IDs": [i for (i,) in duckdb.sql(f"SELECT id FROM t WHERE {sql} ORDER BY id").fetchall()]})
(Path(sys.argv[1]) / "cases.json").write_text(json.dumps(cases))
