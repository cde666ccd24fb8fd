"""Spark's event logs, and the older and rarer compressed streams, on the web log."""

from functools import partial

from ..figures import Row, Target
from .main import against_peers

TITLE = "More streams"
NOTE = (
    "A figure is the speed-up over the fastest peer. Where no peer mounts a format, the rate stands alone. "
    "The time of Spark's codecs includes starting Java and compiling a few lines."
)

NAMES = "lz4-java lzf compress lzma brotli".split()


def rows(session):
    for name in NAMES:
        source = partial(session.data("web").source, name)
        for scenario in "scan", "text":
            yield Row(f"{scenario}/{name}/web", Target(), source, partial(against_peers, scenario))
