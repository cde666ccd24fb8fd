"""Views that have never been seen: how soon their first line comes, and what the first pass costs."""

from functools import partial

from .. import process
from ..figures import Figure, Row, Target, cost, display
from ..mounts import Hcfs
from ..scenarios import check, first, scan
from ..session import Contender
from .hive import small_parts
from .main import FORMATS

TITLE = "First reads"
NOTE = (
    "`first-line` times `cat VIEW | head -n 1` on a running mount with no index, on the web log ten times over. Its "
    "figure is a multiple of the time that the format's own tool takes, as in `zcat FILE | head -n 1`. For the "
    "table of 10,000 parts, only the note of its columns is stored. `first-share` is the rate of the first `cat` as "
    "a share of a later one's, on the web log and on ten times that."
)

TOOLS = {"gzip": ["zcat"], "bzip2": ["bzcat"], "lzo": ["lzop", "-dc"]}


def time_first_line(who, argv, expected):
    seconds, printed = process.output(["sh", "-c", '"$@" | head -n 1', "sh", *argv])
    check(who, "line", printed, expected.read(0, 1 << 16).partition(b"\n")[0] + b"\n")
    return seconds


def through_mount(session, hcfs, name, expected):
    with hcfs.mount() as mount:
        session.touch_memory()
        return time_first_line("hcfs", ["cat", mount.point / name], expected)


def first_line(name, session, source):
    hcfs = Hcfs(session, source.path)
    hcfs.index_dir = session.scratch / "no-index"

    def run():
        hcfs.forget()
        return through_mount(session, hcfs, source.view, source.expected)

    contenders = [Contender("hcfs", run)]
    if tool := TOOLS.get(name):
        run_tool = partial(time_first_line, tool[0], [*tool, source.path], source.expected)
        contenders += [Contender(tool[0], run_tool, peer=True)]
    return cost(session.race(f"first line {source.path}", [source.path], contenders))


def first_line_of_table(session, table):
    hcfs = Hcfs(session, table.path)
    hcfs.index_dir = session.scratch / "only-note"
    run = partial(through_mount, session, hcfs, f"{table.path.name}.csv", table.expected)
    run()  # stores the note
    return cost(session.race(f"first line {table.path}", [table.path], [Contender("hcfs", run)]))


def first_share(session, source):
    cold, warm = (scenario(session, source, alone=True).hcfs for scenario in (first, scan))
    show = display("scan", source)
    return Figure(100 * warm / cold, cold, show(cold), f"later {show(warm)}")


def rows(session):
    web = session.data("web")
    for name in FORMATS:
        yield Row(f"first-line/{name}", Target(), partial(web.repeated(10).source, name), partial(first_line, name))
    yield Row("first-line/10k-parts", Target(), partial(small_parts, session), first_line_of_table)
    for label, data in ("1x", web), ("10x", web.repeated(10)):
        for name in FORMATS:
            yield Row(f"first-share/{label}/{name}", Target("%", least=85), partial(data.source, name), first_share)
