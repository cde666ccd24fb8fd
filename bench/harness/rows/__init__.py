"""Every figure that the benchmark prints.

A module of rows has a TITLE, a NOTE that explains its figures, and rows(session), which yields
figures.Row without doing any work. To add one, list it here. Data is made in this order too.
"""

from . import (
    archives,
    firstread,
    formats,
    frames,
    growth,
    hive,
    lakehouse,
    main,
    query,
    readers,
    remote,
    shapes,
    small,
    streams,
    texttables,
)

SECTIONS = [
    main,
    firstread,
    formats,
    frames,
    shapes,
    streams,
    hive,
    texttables,
    lakehouse,
    small,
    archives,
    readers,
    query,
    growth,
    remote,
]
