"""Results as lines for the terminal and as tables for docs/performance.md."""

import os
import platform
import re
from collections import Counter
from pathlib import Path

from . import Failure
from .figures import number
from .peers import CORES
from .rows import main

BEGIN, END = "<!-- bench:begin -->", "<!-- bench:end -->"
HEADINGS = ["row", "hcfs", "against", "figure", "target", "result"]
SCENARIO_HEADINGS = {"text": "`hcfs text`", "first": "first `cat`", "scan": "later `cat`", "seek": "random read"}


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
    machines = sorted({result["hardware"] for result in results.values()})
    return f"Data sets of {size / 1e6:g} MB on {' and '.join(machines)}"


def table(headings, body):
    lines = [headings, ["---"] + ["--:"] * (len(headings) - 1), *body]
    return "\n".join(f"| {' | '.join(texts)} |" for texts in lines)


def absence(result):
    """Says why there is no figure, so that a failed row cannot pass for an empty one."""
    if result is None:
        return "not measured"
    return "failed" if "error" in result else ""


def overview_cell(scenario, name, result):
    if absence(result):
        return absence(result)
    if scenario not in main.SPEEDUPS[name]:
        return result["hcfs"]
    peer = result["against"].rsplit(" ", 2)[0]  # without its figure and unit
    return f"{result['hcfs']} ({number(result['value'])}x {peer})"


def overview(content, results):
    """The main formats on one data set, with a column for each scenario."""
    body = []
    for name in main.FORMATS:
        texts = [overview_cell(s, name, results.get(f"{s}/{name}/{content}")) for s in SCENARIO_HEADINGS]
        body.append([main.LABELS.get(name, name), *texts])
    return table([f"{content} data", *SCENARIO_HEADINGS.values()], body)


def details(rows, results):
    body = []
    for row in rows:
        result = results.get(row.name)
        name, hcfs, against, figure, *_ = cells(row, result)
        body.append([name, absence(result) or hcfs, against, figure])
    return table(HEADINGS[:4], body)


def markdown(sections, results, size):
    """The page's figures. Targets and verdicts are for whoever tunes hcfs, so only the terminal shows them."""
    builds = len({result["build"] for result in results.values()})
    mixed = f" The rows were measured on {builds} builds of hcfs." if builds > 1 else ""
    blocks = [overview("web", results), f"{conditions(size, results)}.{mixed}"]
    blocks += ["![Speed-ups over the fastest peer](speed.svg)"]
    for section, rows in sections.items():
        blocks += [f"## {section.TITLE}", section.NOTE]
        if section is main:
            blocks += [overview("postal", results), overview("source", results)]
        else:
            blocks += [details(rows, results)]
    return "\n\n".join(blocks)


def splice(page, text):
    before, begin, rest = page.read_text().partition(BEGIN)
    _, end, after = rest.partition(END)
    if not (begin and end):
        raise Failure(f"{page} needs the lines {BEGIN} and {END}")
    page.write_text(f"{before}{BEGIN}\n{text}\n{END}{after}")
