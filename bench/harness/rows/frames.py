"""One zstd frame and one xz block, which is what those tools write unless they are told otherwise."""

import os
import time
from functools import partial

from ..figures import Row, Target, duration, per_read, speedup
from ..mounts import Hcfs, Ratarmount
from ..scenarios import READ_SIZE, READS, check, on_indexed_mount, random_reads
from .growth import index_size, tenfold
from .main import against_peers

PEER_READS = 8

TITLE = "One frame or block"
NOTE = (
    "The zstd frame holds 1 GB of web log, and the xz block 128 MB, at the tools' default levels. ratarmount decodes "
    f"either from its start, so it gets only the first {PEER_READS} of the reads. `tail` is the first read on a mount that has "
    "the index, at the view's end. `10x` is a multiple of the seek time in a tenth of the text; there the block is by `xz -1`."
)


def race(name, action, session, source):
    filesystems = Hcfs(session, source.path), Ratarmount(session, source.path)
    contenders = [on_indexed_mount(session, fs, source, partial(action, fs, source.expected)) for fs in filesystems]
    return session.race(f"{name} {source.path}", [source.path], contenders)


def reads(filesystem, expected, view):
    count = PEER_READS if filesystem.peer else READS
    return random_reads(filesystem.name, view, expected, count) * READS / count


def last_read(filesystem, expected, view):
    offset = expected.size - READ_SIZE
    with open(view, "rb", buffering=0) as file:
        start = time.perf_counter()
        data = os.pread(file.fileno(), READ_SIZE, offset)
        seconds = time.perf_counter() - start
    check(filesystem.name, "last bytes", data, expected.read(offset, READ_SIZE))
    return seconds


def seek(session, source):
    return speedup(race("seek", reads, session, source), per_read)


def tail(session, source):
    return speedup(race("tail", last_read, session, source), duration)


def pair(data, name):
    return data.source(name), data.repeated(10).source(name)


def rows(session):
    web, half = session.data("web"), session.data("web", 0.5)
    frame, block = partial(web.repeated(4).source, "zstd"), partial(half.source, "xz-block")
    tenfolds = {"zstd": partial(pair, web, "zstd-alone"), "xz": partial(pair, half, "xz-fast-block")}
    for name, source, least in ("zstd", frame, 50), ("xz", block, 5):
        yield Row(f"frame/seek/{name}", Target(least=least), source, seek)
        yield Row(f"frame/tail/{name}", Target(least=least), source, tail)
        yield Row(f"frame/10x/{name}", Target(most=1.5), tenfolds[name], partial(tenfold, "seek"))
        yield Row(f"frame/index-size/{name}", Target("%", most=3), source, index_size)
    yield Row("frame/text/xz", Target(least=1), block, partial(against_peers, "text"))
