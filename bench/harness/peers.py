"""The command line of each peer, with the flags that make it fastest."""

import importlib.util
import os
import sys
from pathlib import Path
from typing import NamedTuple

from . import TOOLS, Failure

CORES = len(os.sched_getaffinity(0))


class Command(NamedTuple):
    name: str
    argv: list
    dialect: str | None = None  # "csv" or "json", if it lays a table out in its own way


def java():
    """Java with the Hadoop and Hive jars that pyspark ships, and none of Spark's hundreds of others."""
    spark = importlib.util.find_spec("pyspark")
    if spark is None:
        raise Failure("pyspark, whose jars hold Hadoop, is not installed: see bench/install-peers")
    folder = Path(spark.origin).parent / "jars"
    wanted = "hadoop-client hive-exec hive-serde hive-common hive-shims hive-storage snappy-java lz4-java slf4j-api"
    wanted += " jcl-over-slf4j commons-lang guava compress-lzf"
    jars = [str(jar) for prefix in wanted.split() for jar in sorted(folder.glob(f"{prefix}*.jar"))]
    return ["java", "-cp", ":".join([str(TOOLS / "hadoop-conf"), *jars])]


def hadoop(uri, dialect=None):
    return Command("hadoop fs -text", [*java(), "org.apache.hadoop.fs.FsShell", "-text", uri], dialect)


def duckdb(select, dialect="csv"):
    return Command("DuckDB", ["duckdb", "-c", f"COPY ({select}) TO '/dev/stdout' (FORMAT {dialect})"], dialect)


def pyarrow(file_format, path, *query):
    return Command("pyarrow", [sys.executable, TOOLS / "arrow_csv.py", file_format, path, *query], "csv")


def polars(path, dialect="csv", *where):
    """Prints a Parquet file, or a Delta or Iceberg table."""
    return Command("polars", [sys.executable, TOOLS / "polars_text.py", path, dialect, *where], dialect)


def lake_library(name, path, *where):
    return Command(name, [sys.executable, TOOLS / "lake_csv.py", name, path, *where], "csv")


def tool(name, *flags, dialect=None):
    return lambda path: Command(name, [name, *flags, path], dialect)


# From a file's path to the command that prints it as text.
TEXT = {
    "igzip": tool("igzip", "-dc"),
    "rapidgzip": tool("rapidgzip", "-dc", "-P", "0"),
    "pigz": lambda path: Command("pigz", ["pigz", "-dc", "-S", path.suffix, path]),
    "lbzip2": tool("lbzip2", "-dc", "-n", CORES),
    "lzop": tool("lzop", "-dc"),
    "zstd": tool("zstd", "-dc"),
    "lz4": tool("lz4", "-dc"),
    "xz": tool("xz", "-dc", "-T0"),
    "lzma": tool("lzma", "-dc"),
    "brotli": tool("brotli", "-dc"),
    "compress": tool("compress", "-dc"),
    "gzip": tool("gzip", "-dc"),
    "spark": lambda path: Command("Spark's codec", [*java(), TOOLS / "SparkCodec.java", "read", path]),
    "orc-contents": tool("orc-contents", dialect="json"),
    "hadoop": lambda path: hadoop(f"file://{path}"),
    "hadoop-json": lambda path: hadoop(f"file://{path}", "json"),
    "duckdb": lambda path: duckdb(f"FROM read_parquet('{path}')"),
    "polars": polars,
    "pyarrow": lambda path: pyarrow(path.suffix[1:], path),
}
