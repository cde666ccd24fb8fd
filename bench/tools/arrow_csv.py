"""The pyarrow peer: prints a table as CSV, reading and rendering on every core.

usage: arrow_csv.py FORMAT PATH [COLUMNS [COLUMN OP VALUE]...]
"""

import operator
import sys
from collections import deque
from concurrent.futures import ThreadPoolExecutor


class NoPandas:
    """Spares pyarrow the time that it spends importing pandas wherever that is installed."""

    @staticmethod
    def find_spec(name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)


sys.meta_path.insert(0, NoPandas)

import pyarrow as pa  # noqa: E402
import pyarrow.csv  # noqa: E402
import pyarrow.dataset as ds  # noqa: E402

OPERATORS = {"=": operator.eq, ">=": operator.ge, "<": operator.lt}


def render(batch, header):
    sink = pa.BufferOutputStream()
    pa.csv.write_csv(batch, sink, pa.csv.WriteOptions(include_header=header))
    return sink.getvalue()


def main(file_format, path, columns=None, *terms):
    table = ds.dataset(path, format=file_format, partitioning="hive")
    condition = None
    for column, op, value in zip(terms[::3], terms[1::3], terms[2::3]):
        term = OPERATORS[op](ds.field(column), pa.scalar(value).cast(table.schema.field(column).type))
        condition = term if condition is None else condition & term
    write(table.to_batches(columns=columns and columns.split(","), filter=condition, batch_size=1 << 14))


def write(batches):
    pending = deque()
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for number, batch in enumerate(batches):
            pending.append(pool.submit(render, batch, header=number == 0))
            if len(pending) > 2 * pa.cpu_count():
                sys.stdout.buffer.write(pending.popleft().result())
        for rendered in pending:
            sys.stdout.buffer.write(rendered.result())


if __name__ == "__main__":
    main(*sys.argv[1:])
