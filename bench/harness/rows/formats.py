"""The other formats of a Hadoop lake, on the web log."""

from functools import partial

from ..figures import Row, Target
from ..writers import FORMATS
from .main import against_peers

TITLE = "Other formats"
NOTE = "A figure is the speed-up over the fastest peer. Where no peer reads a format, the rate stands alone."

NAMES = "zstd lz4 xz hadoop-deflate hadoop-snappy hadoop-lz4 framed-snappy rcfile avro orc-gzip".split()


def rows(session):
    for name in NAMES:
        source = partial(session.data("web").source, name)
        text_target = Target(least=1.3 if name == "zstd" else 1) if FORMATS[name].text_peers else Target()
        yield Row(f"scan/{name}/web", Target(), source, partial(against_peers, "scan"))
        yield Row(f"text/{name}/web", text_target, source, partial(against_peers, "text"))
