"""Each format's real writer. A writer takes a data.DataSet and the path to make."""

import subprocess
from collections.abc import Callable
from typing import NamedTuple

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet

from . import TOOLS, Failure, peers, process


def piped(*argv):
    def write(data, path):
        with open(path, "wb") as out, subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=out) as tool:
            tool.stdin.writelines(data.text().pieces())
        if tool.returncode:
            raise Failure(f"{argv[0]} could not write {path}")

    return write


def joined(format_name, write_one):
    """Repeats by joining whole streams, where compressing each repeat would take minutes."""

    def write(data, path):
        if data.times == 1:
            return write_one(data, path)
        stream = data.repeated(1).source(format_name).path.read_bytes()
        with open(path, "wb") as out:
            out.writelines([stream] * data.times)

    return write


def hadoop(layout="plain"):
    def write(data, path):
        argv = [*peers.java(), TOOLS / "HadoopWriter.java", data.text(layout).path, data.times, path]
        process.run(argv, timeout=None)

    return write


def spark(data, path):
    process.run([*peers.java(), TOOLS / "SparkCodec.java", "write", path, data.text().path], timeout=None)


def write_orc(table, path, compression="zlib"):
    """Writes with Hive's defaults for dictionaries and for the size of a compressed chunk."""
    pa.orc.write_table(
        table, path, compression=compression, compression_block_size=256 << 10, dictionary_key_size_threshold=0.8
    )


def write_parquet(table, path):
    """Writes row groups of DuckDB's default size, which lets the peers use every core."""
    pa.parquet.write_table(table, path, compression="snappy", row_group_size=122_880)


def whole(write_table):
    return lambda data, path: write_table(pa.concat_tables([data.table()] * data.times), path)


def write_wrapped_orc(table, path):
    write_orc(table, path.with_suffix(""), "uncompressed")
    process.run(["pigz", path.with_suffix("")], timeout=None)


def write_avro(table, path):
    time = {"type": "long", "logicalType": "local-timestamp-millis"}
    types = {pa.string(): "string", pa.int32(): "int", pa.int64(): "long", pa.timestamp("ms"): time}
    schema = {
        "type": "record",
        "name": "row",
        "fields": [{"name": f.name, "type": types[f.type]} for f in table.schema],
    }
    numeric = pa.schema(f.with_type(pa.int64()) if types[f.type] is time else f for f in table.schema)
    rows = (row for batch in table.cast(numeric).to_batches(1 << 14) for row in batch.to_pylist())
    with open(path, "wb") as out:
        fastavro.writer(out, schema, rows, codec="deflate", sync_interval=64_000)  # Avro's default in Java


class Format(NamedTuple):
    suffix: str
    write: Callable
    layout: str = "plain"  # of its view: see DataSet.text
    text_peers: tuple[str, ...] = ()  # see peers.TEXT
    mountable: bool = False  # by ratarmount


FORMATS = {
    "plain": Format("", piped("cat")),
    "gzip": Format(".gz", piped("pigz", "-6"), text_peers=("igzip", "rapidgzip"), mountable=True),
    "gzip-members": Format(".gz", joined("gzip", piped("pigz", "-6"))),
    "bzip2": Format(".bz2", joined("bzip2", piped("lbzip2", "-9")), text_peers=("lbzip2",), mountable=True),
    "lzo": Format(".lzo", piped("lzop"), text_peers=("lzop",), mountable=True),
    "seq": Format(".seq", hadoop(), "keyed", ("hadoop",)),
    "orc": Format(".orc", whole(write_orc), "csv", ("pyarrow", "orc-contents")),
    "parquet": Format(".parquet", whole(write_parquet), "csv", ("duckdb", "pyarrow", "polars")),
    "zstd": Format(".zst", piped("zstd", "-T0"), text_peers=("zstd",), mountable=True),
    "lz4": Format(".lz4", piped("lz4"), text_peers=("lz4",), mountable=True),
    "xz": Format(".xz", piped("xz", "-T0", "-3"), text_peers=("xz",), mountable=True),
    "zstd-alone": Format(".zst", piped("zstd", "-T0")),
    "xz-block": Format(".xz", piped("xz", "-T1"), text_peers=("xz",)),
    "xz-fast-block": Format(".xz", piped("xz", "-T1", "-1")),
    "hadoop-deflate": Format(".deflate", hadoop(), text_peers=("pigz", "hadoop")),
    "hadoop-snappy": Format(".snappy", hadoop(), text_peers=("hadoop",)),
    "hadoop-lz4": Format(".lz4", hadoop(), text_peers=("hadoop",)),
    "framed-snappy": Format(".sz", hadoop()),
    "lz4-java": Format(".lz4", joined("lz4-java", spark), text_peers=("spark",)),
    "lzf": Format(".lzf", joined("lzf", spark), text_peers=("spark",)),
    "compress": Format(".Z", piped("compress", "-c"), text_peers=("compress", "gzip")),
    "lzma": Format(".lzma", piped("lzma", "-1"), text_peers=("lzma",)),
    "brotli": Format(".br", piped("brotli", "-q", "4"), text_peers=("brotli",)),
    "rcfile": Format(".rc", hadoop("cells"), "cells"),
    "avro": Format(".avro", whole(write_avro), "csv", ("hadoop-json",)),
    "orc-gzip": Format(".orc.gz", whole(write_wrapped_orc), "csv"),
}
