"""Results as lines for the terminal."""

import os
import platform
import re
from collections import Counter
from pathlib import Path

from .figures import number
from .peers import CORES

HEADINGS = ["row", "hcfs", "against", "figure", "target", "result"]


def hardware():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    kernel = re.match(r"\d+\.\d+", platform.release())[0]
    return f"{model[1] if model else platform.machine()}, {CORES} cores, {memory:.0f} GiB, Linux {kernel}"


def verdict(row, result):
    if result is None:
        return "not measured"
    return "FAILED" if "error" in result else row.target.verdict(result["value"])


def cells(row, result):
    known = result or {}
    figure = "" if known.get("value") is None else number(known["value"]) + row.target.unit
    return [row.name, known.get("hcfs", ""), known.get("against", ""), figure, str(row.target), verdict(row, result)]


def line(texts):
    return "{:<29} {:>26}  {:<30} {:>9}  {:<20} {}".format(*texts).rstrip()


def summary(rows, results):
    counts = Counter(verdict(row, results.get(row.name)).split(",")[0].lower() for row in rows)
    return ", ".join(f"{count} {name or 'with no verdict'}" for name, count in counts.most_common())


def conditions(size, results):
    machines = sorted({result["hardware"] for result in results})
    return f"Data sets of {size / 1e6:g} MB on {' and '.join(machines)}"
