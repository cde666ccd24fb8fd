"""What happens as files grow: rates and seeks at ten times the size, and the weight of an index."""

from functools import partial

from .. import process
from ..corpus import CONTENTS
from ..figures import Figure, Row, Target, display, number
from ..mounts import Hcfs
from ..scenarios import READ_SIZE, SCENARIOS, check
from .main import FORMATS

TITLE = "Growth"
NOTE = (
    "`10x` compares the web log ten times over with the web log: a share of its rate, or a multiple of its seek "
    "time. `index-size` is a share of the view. `open-25GB` is the share of the index that a mount loads (the "
    "larger of bytes read and memory gained) to open a gzip view of 100 members and read once from its middle."
)


def pair(session, name):
    web = session.data("web")
    return web.source(name), web.repeated(10).source(name)


def tenfold(scenario, session, sources):
    small, large = sources
    base, seconds = (SCENARIOS[scenario](session, source).hcfs for source in sources)
    value = (
        seconds / base if scenario == "seek" else 100 * (large.expected.size / seconds) / (small.expected.size / base)
    )
    return Figure(value, seconds, display(scenario, large)(seconds), f"at 1x {display(scenario, small)(base)}")


def megabytes(size):
    return f"{number(size / 1e6)} MB"


def index_size(session, source):
    hcfs = Hcfs(session, source.path)
    hcfs.index()
    index, view = hcfs.index_size(), source.expected.size
    return Figure(100 * index / view, index, megabytes(index), f"view {megabytes(view)}")


def open_huge(session, source):
    hcfs, middle = Hcfs(session, source.path), source.expected.size // 2
    hcfs.index()
    with hcfs.mount() as mount:

        def usage():
            return process.proc_field(mount.pid, "io", "rchar"), 1024 * process.proc_field(mount.pid, "status", "VmHWM")

        before, view = usage(), hcfs.view(mount, source)
        check("hcfs", "size", view.stat().st_size, source.expected.size)
        with open(view, "rb", buffering=0) as file:
            file.seek(middle)
            check("hcfs", "bytes", file.read(READ_SIZE), source.expected.read(middle, READ_SIZE))
        loaded = max(now - then for now, then in zip(usage(), before))
    return Figure(100 * loaded / hcfs.index_size(), loaded, megabytes(loaded), f"index {megabytes(hcfs.index_size())}")


def rows(session):
    for content in CONTENTS:
        source = partial(session.data(content).source, "gzip")
        yield Row(f"index-size/gzip/{content}", Target("%", most=2), source, index_size)
    for name in FORMATS:
        for scenario in SCENARIOS:
            target = Target(most=1.5) if scenario == "seek" else Target("%", least=85)
            yield Row(f"10x/{scenario}/{name}", target, partial(pair, session, name), partial(tenfold, scenario))
    huge = partial(session.data("web").repeated(100).source, "gzip-members")
    yield Row("open-25GB", Target("%", most=25), huge, open_huge)
