"""Costs that large files hide: many small files, start-up, and passing a file through."""

import gzip
import time
from functools import partial

from .. import process
from ..figures import Figure, Row, Target, cost, duration, rate, speedup
from ..mounts import Hcfs, mounted
from ..scenarios import cat, check
from ..session import Contender

TITLE = "Small things"
NOTE = (
    "`grep -r` searches 10,000 gzip files of 20 KB of text, and its time includes starting a mount with no index. "
    "The tiny file holds 1 KB, and its figure is a multiple of zcat's time. The FUSE ceiling is `bench/ceiling`, "
    "which serves the same file from memory."
)

PATTERN = b'" 500 '


def small_files(session):
    web = session.data("web")

    def write(path):
        with open(web.text().path, "rb") as log, open(path.with_name("matches"), "wb") as matches:
            for i in range(session.scaled(10_000)):
                lines = log.readlines(20_000)
                file = path / "logs" / f"{i // 100:03}" / f"access-{i:05}.log.gz"
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(gzip.compress(b"".join(lines), 6))
                matches.writelines(line for line in lines if PATTERN in line)

    return web.file("small-files", write)


def grep(session, folder):
    hcfs = Hcfs(session, folder / "logs")
    want = sorted(folder.with_name("matches").read_bytes().splitlines())

    def search(*argv):
        seconds, printed = process.output(argv)
        check(argv[0], "lines", sorted(printed.splitlines()), want)
        return seconds

    def run_grep():
        hcfs.forget()
        session.touch_memory()
        start = time.perf_counter()
        with hcfs.mount() as mount:
            mounting = time.perf_counter() - start
            return mounting + search("grep", "-rhF", PATTERN.decode(), mount.point)

    def run_rg():
        session.touch_memory()
        return search("rg", "-zFIN", "--no-ignore", PATTERN.decode(), folder)

    contenders = [Contender("hcfs", run_grep), Contender("rg -z", run_rg, peer=True)]
    return speedup(session.race("grep", [folder], contenders), duration)


def tiny_file(session):
    web = session.data("web")
    return web.file("tiny.gz", lambda path: path.write_bytes(gzip.compress(web.text().read(0, 1000))))


def start_up(session, path):
    hcfs, want = Hcfs(session, path), session.data("web").text().read(0, 1000)

    def run(*argv):
        hcfs.forget()
        seconds, printed = process.output(argv)
        check(argv[0], "bytes", printed, want)
        return seconds

    contenders = [
        Contender("hcfs", partial(run, *hcfs.command("text", path))),
        Contender("zcat", partial(run, "zcat", path), peer=True),
    ]
    return cost(session.race("tiny", [path], contenders, runs=20 * session.runs))


class Ceiling:
    name, peer = "ceiling", False

    def __init__(self, session, path):
        self.mount = partial(mounted, session, [session.build("./bench/ceiling"), path])


def pass_through(session, source):
    def run(filesystem):
        with filesystem.mount() as mount:
            session.touch_memory()
            return cat(session, "pass-through", filesystem, mount.point / source.view, source.expected)

    filesystems = Hcfs(session, source.path), Ceiling(session, source.path)
    contenders = [Contender(filesystem.name, partial(run, filesystem)) for filesystem in filesystems]
    times = session.race("pass-through", [source.path], contenders).own
    show = rate(source.expected.size)
    hcfs, ceiling = times["hcfs"], times["ceiling"]
    return Figure(100 * ceiling / hcfs, hcfs, show(hcfs), f"ceiling {show(ceiling)}")


def rows(session):
    yield Row("small/grep-r", Target(least=2), partial(small_files, session), grep)
    yield Row("small/tiny-file", Target(most=5), partial(tiny_file, session), start_up)
    yield Row("small/pass-through", Target("%", least=70), partial(session.data("web").source, "plain"), pass_through)
