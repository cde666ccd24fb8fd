"""Compressed should cost nothing: a GROUP BY in awk through an indexed mount."""

from functools import cache, partial

import pyarrow.compute as pc

from .. import process
from ..figures import Figure, Row, Target, duration
from ..mounts import Hcfs
from ..scenarios import check, on_indexed_mount, scan
from ..session import Contender

TITLE = "A query in awk"
NOTE = (
    "gawk counts the rows of each prefecture in 1.6 GB of postal codes. For gzip and lzo the figure is a multiple "
    "of its time on the plain file; for the others, of that time plus an indexed scan."
)

GROUP_BY = '{ n[$7]++ } END { delete n["prefecture"]; for (name in n) print name, n[name] }'  # less a CSV's header


def postal(session):
    return session.data("postal", 0.625).repeated(10)


@cache
def answer(data):
    counts = pc.value_counts(data.table()["prefecture"]).to_pylist()
    return sorted(f"{count['values']} {count['counts'] * data.times}" for count in counts)


def awk(session, path):
    seconds, printed = process.output(["env", "LC_ALL=C", "gawk", "-F,", GROUP_BY, path])
    check("gawk", "counts", sorted(printed.decode(errors="replace").splitlines()), answer(postal(session)))
    return seconds


def sources(session, name):
    return postal(session).source("plain"), postal(session).source(name)


def group_by(plus_scan, session, files):
    plain, source = files

    def on_plain():
        session.touch_memory()
        return awk(session, plain.path)

    mounted = on_indexed_mount(session, Hcfs(session, source.path), source, partial(awk, session))
    times = session.race("awk", [plain.path, source.path], [mounted, Contender("plain", on_plain)]).own
    allowed, against = times["plain"], f"plain {duration(times['plain'])}"
    if plus_scan:
        scanning = scan(session, source).hcfs
        allowed, against = allowed + scanning, f"{against} + scan {duration(scanning)}"
    return Figure(times["hcfs"] / allowed, times["hcfs"], duration(times["hcfs"]), against)


def rows(session):
    for name in "gzip", "lzo":
        yield Row(f"awk/{name}", Target(most=1.1), partial(sources, session, name), partial(group_by, False))
    for name in "bzip2", "seq", "orc":
        yield Row(f"awk/{name}", Target(most=1), partial(sources, session, name), partial(group_by, True))
