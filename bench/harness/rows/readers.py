"""Using every core: for one gzip member, for eight readers, and for a reader beside a scan."""

import os
import statistics
import time
from functools import partial

from .. import Failure, process
from ..corpus import CONTENTS
from ..figures import Figure, Row, Target, per_read, rate
from ..mounts import Hcfs
from ..peers import CORES
from ..scenarios import READS, check, on_indexed_mount, random_reads, scanner, seek
from ..session import Contender
from .main import FORMATS

TITLE = "Cores and concurrency"
NOTE = (
    "`gzip-cores` compares `hcfs verify` on one member with the same under `GOMAXPROCS=1`. Eight readers take "
    "an eighth of the view each. `seek-beside-scan` reads a gzip view while the mount first scans a bzip2 file."
)


def gain(session, source):
    cpu_log = session.scratch / f"{source.path.parent.name}.cpu"
    verify = Hcfs(session, source.path).command("verify", source.path)

    def run(*wrapper):
        session.touch_memory()
        return process.output([*wrapper, *verify])[0]  # it succeeds only if the member's CRC and length hold

    contenders = [
        Contender("serial", partial(run, "env", "GOMAXPROCS=1")),
        Contender("hcfs", partial(run, "time", "--format=%U %S", "--append", f"--output={cpu_log}")),
    ]
    times = session.race("first pass", [source.path], contenders).own
    cpu = statistics.median(sum(map(float, line.split())) for line in cpu_log.read_text().splitlines())
    serial, parallel = times["serial"], times["hcfs"]
    show = rate(source.expected.size)
    shown = f"{show(parallel)}, {cpu / parallel:.1f} of {CORES} cores"
    return Figure(serial / parallel, parallel, shown, f"one {show(serial)}")


def eight_readers(session, source):
    hcfs, size = Hcfs(session, source.path), source.expected.size
    share = -(-size // 8)

    def read(view):
        dd = ["dd", f"if={view}", "bs=128K", "iflag=skip_bytes,count_bytes", "status=none", f"count={share}"]
        seconds, total = process.discard(*([*dd, f"skip={i * share}"] for i in range(8)))
        check("hcfs", "size", total, size)
        random_reads("hcfs", view, source.expected)  # samples the pages that the readers were given
        return seconds

    contenders = [on_indexed_mount(session, hcfs, source, read), scanner(session, hcfs, source, "one")]
    times = session.race("eight readers", [source.path], contenders).own
    show = rate(size)
    eight, one = times["hcfs"], times["one"]
    return Figure(100 * one / eight, eight, show(eight), f"one reader {show(one)}")


def two_files(session):
    web = session.data("web")
    sources = web.source("gzip"), web.repeated(10).source("bzip2")

    def write(path):
        path.mkdir()
        for source in sources:
            os.link(source.path, path / source.path.name)

    return web.file("two-files", write), *sources


def seek_beside_scan(session, files):
    folder, read, scanned = files
    hcfs = Hcfs(session, folder / read.path.name)

    def run():
        hcfs.forget()
        hcfs.index()
        session.touch_memory()
        with hcfs.mount() as mount, process.started(["cat", mount.point / scanned.view]) as scan:
            time.sleep(min(0.2, session.size / 1e9))  # lets the scan take every core
            seconds = random_reads("hcfs", mount.point / read.view, read.expected)
            if scan.poll() is not None:
                raise scan.failure() if scan.returncode else Failure("the scan ended before the reads did")
        return seconds

    busy = session.race("seek beside scan", [folder], [Contender("hcfs", run)]).hcfs
    return Figure(1000 * busy / READS, busy, per_read(busy), f"idle {per_read(seek(session, read).hcfs)}")


def rows(session):
    for content in CONTENTS:
        source = partial(session.data(content).source, "gzip")
        yield Row(f"gzip-cores/all/{content}", Target(least=1), source, gain)
    for name in FORMATS:
        source = partial(session.data("web").source, name)
        yield Row(f"eight-readers/{name}", Target("%", least=80), source, eight_readers)
    yield Row("seek-beside-scan", Target(" ms", most=10), partial(two_files, session), seek_beside_scan)
