"""The four scenarios: first, scan, seek and text.

Every timed run has its size checked, and the bytes are compared once, outside the timing.
Each scenario is measured once a session, however many figures use it.
"""

import os
import random
import subprocess
import time
from functools import cache

from . import Failure, peers, process
from .expected import chunks, digest, parse, render_csv, row_digest
from .mounts import Hcfs, Ratarmount
from .session import Contender

READS, READ_SIZE = 80, 4096


def check(who, what, got, want):
    if got != want:
        raise Failure(f"{who} gave the wrong {what}: {got!r:.80}, not {want!r:.80}")


def cat(session, key, filesystem, view, expected):
    """Times `cat view`. The hash is then taken on the same mount, mostly from the pages that cat was given."""

    def compare():
        with open(view, "rb", buffering=0) as file:
            check(filesystem.name, "hash", digest(chunks(file)), expected.digest)

    seconds, size = process.discard(["cat", view])
    check(filesystem.name, "size", size, expected.size)
    session.once(f"{key} {filesystem.name}", filesystem.peer, compare)
    return seconds


def random_reads(who, view, expected, count=READS):
    """Returns the seconds that the random reads take in all, and checks each."""
    offsets = random.Random(3).sample(range(expected.size - READ_SIZE), count)
    with open(view, "rb", buffering=0) as file:
        start = time.perf_counter()
        reads = [os.pread(file.fileno(), READ_SIZE, offset) for offset in offsets]
        seconds = time.perf_counter() - start
    for offset, data in zip(offsets, reads):
        check(who, f"bytes at {offset}", data, expected.read(offset, READ_SIZE))
    return seconds


def on_indexed_mount(session, filesystem, source, action, name=None):
    """A contender that times action(view) on a fresh mount that has the index."""
    index = cache(filesystem.index)

    def run():
        index()
        with filesystem.mount() as mount:
            view = filesystem.view(mount, source)
            session.touch_memory(source.expected.size)
            return action(view)

    return Contender(name or filesystem.name, run, filesystem.peer)


def scanner(session, filesystem, source, name=None):
    def action(view):
        return cat(session, f"scan {source.path}", filesystem, view, source.expected)

    return on_indexed_mount(session, filesystem, source, action, name)


def printer(session, command, expected, peer, before=lambda: None):
    """A contender that times `command | cat`."""

    def compare():
        """Returns the size of an output that has proved right."""
        before()
        if command.dialect is None:
            with process.started(command.argv, stdout=subprocess.PIPE, bufsize=0) as child:
                got = digest(chunks(child.stdout))
                child.finish()
            check(command.name, "hash", got, expected.digest)
            return expected.size
        printed = session.scratch / "printed"
        with open(printed, "wb") as out:
            process.run(command.argv, stdout=out)
        rows = parse(printed, command.dialect, expected.schema)
        check(command.name, "rows", digest(render_csv(rows)), expected.digest)
        size = printed.stat().st_size
        printed.unlink()
        return size

    return timed_printer(session, command, compare, peer, before)


def timed_printer(session, command, compare, peer, before):
    def run():
        want = session.once(" ".join(map(str, command.argv)), peer, compare)
        before()
        session.touch_memory()
        seconds, size = process.through_cat(command.argv)
        check(command.name, "size", size, want)
        return seconds

    return Contender(command.name, run, peer)


def rows_printer(session, command, rows, peer, before=lambda: None):
    """printer, for a table whose text cannot be worked out, or whose order is free. rows() returns it."""

    def compare():
        printed, want = session.scratch / "printed", rows()
        before()
        with open(printed, "wb") as out:
            process.run(command.argv, stdout=out)
        check(command.name, "rows", row_digest(parse(printed, command.dialect, want.schema)), row_digest(want))
        size = printed.stat().st_size
        printed.unlink()
        return size

    return timed_printer(session, command, compare, peer, before)


def hcfs_rows(session, path, rows, dialect, *flags, name="hcfs", wrapper=()):
    """hcfs_text, checked as by rows_printer."""
    hcfs = Hcfs(session, path)
    hcfs.index_dir = session.scratch / "no-index"
    form = {"csv": "csv", "json": "jsonl"}[dialect]
    command = peers.Command(name, [*wrapper, *hcfs.command("text", "--format", form, *flags, path)], dialect)
    return rows_printer(session, command, rows, peer=False, before=hcfs.forget)


def hcfs_text(session, path, expected, *flags, name="hcfs", wrapper=()):
    """A contender that times `hcfs text` with no index."""
    hcfs = Hcfs(session, path)
    hcfs.index_dir = session.scratch / "no-index"
    command = peers.Command(name, [*wrapper, *hcfs.command("text", *flags, path)])
    return printer(session, command, expected, peer=False, before=hcfs.forget)


def has_peers(source):
    return source.expected.times == 1  # a repeated data set is for comparing hcfs with itself


def filesystems(session, source, *ratarmount_flags, alone=False):
    yield Hcfs(session, source.path)
    if source.format.mountable and has_peers(source) and not alone:
        yield Ratarmount(session, source.path, *ratarmount_flags)


@cache
def first(session, source, alone=False):
    key = f"first {source.path}"

    def contender(filesystem):
        def run():
            filesystem.forget()
            session.touch_memory(source.expected.size)
            start = time.perf_counter()
            with filesystem.mount() as mount:
                view = filesystem.view(mount, source)
                mounting = time.perf_counter() - start
                return mounting + cat(session, key, filesystem, view, source.expected)

        return Contender(filesystem.name, run, filesystem.peer)

    return session.race(key, [source.path], [contender(fs) for fs in filesystems(session, source, alone=alone)])


@cache
def scan(session, source, alone=False):
    contenders = [scanner(session, fs, source) for fs in filesystems(session, source, alone=alone)]
    return session.race(f"scan {source.path}", [source.path], contenders)


@cache
def seek(session, source):
    """The timings are of all READS reads."""

    def contender(fs):
        return on_indexed_mount(session, fs, source, lambda view: random_reads(fs.name, view, source.expected))

    contenders = [contender(fs) for fs in filesystems(session, source, "-gs", "1")]
    return session.race(f"seek {source.path}", [source.path], contenders)


@cache
def text(session, source):
    contenders = [hcfs_text(session, source.path, source.expected)]
    if has_peers(source):
        commands = [peers.TEXT[name](source.path) for name in source.format.text_peers]
        contenders += [printer(session, command, source.expected, peer=True) for command in commands]
    return session.race(f"text {source.path}", [source.path], contenders)


SCENARIOS = {"first": first, "scan": scan, "seek": seek, "text": text}
