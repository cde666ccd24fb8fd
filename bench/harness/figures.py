"""What a row of the results is: a name, a target, and a way to measure one figure."""

from collections.abc import Callable
from typing import NamedTuple

from .scenarios import READS


class Target(NamedTuple):
    unit: str = "x"
    least: float | None = None
    most: float | None = None
    floor: float | None = None  # a lower bar, worth knowing about when `least` is missed

    def __str__(self):
        if self.most is not None:
            return f"≤ {self.most:g}{self.unit}"
        if self.least is None:
            return ""
        return f"≥ {self.least:g}{self.unit}" + (f" (floor {self.floor:g}{self.unit})" if self.floor else "")

    def verdict(self, value):
        if value is None or not str(self):
            return ""
        if value <= self.most if self.most is not None else value >= self.least:
            return "met"
        return "SHORT, floor met" if self.floor and value >= self.floor else "SHORT"


class Figure(NamedTuple):
    value: float | None  # in the target's unit; None if there is nothing to compare with
    spent: float  # what hcfs alone took, in seconds, bytes or requests; two builds are compared by it
    hcfs: str
    against: str = ""


class Row(NamedTuple):
    name: str
    target: Target
    data: Callable[[], object]  # makes the files that the row reads
    measure: Callable[..., Figure]  # is given the session and what data() returned


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds):
    return f"{number(seconds)} s" if seconds >= 1 else f"{number(seconds * 1000)} ms"


def rate(size):
    return lambda seconds: f"{number(size / seconds / 1e6)} MB/s"


def per_read(seconds):
    return duration(seconds / READS)


def display(scenario, source):
    """Returns the function that puts a scenario's seconds into words."""
    return per_read if scenario == "seek" else rate(source.expected.size)


def speedup(timings, show):
    """How many times faster hcfs is than the fastest peer."""
    if not timings.peers:
        return Figure(None, timings.hcfs, show(timings.hcfs))
    name, seconds = min(timings.peers.items(), key=lambda item: item[1])
    return Figure(seconds / timings.hcfs, timings.hcfs, show(timings.hcfs), f"{name} {show(seconds)}")


def cost(timings):
    """How many times longer hcfs takes than the fastest peer."""
    figure = speedup(timings, duration)
    return figure._replace(value=figure.value and 1 / figure.value)
