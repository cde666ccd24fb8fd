"""Options, and the loop over the rows."""

import argparse
import os
import re
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from . import REPO, Failure, compare, page, report
from .expected import digest
from .rows import SECTIONS
from .session import FULL_SIZE, Session, Store


def byte_count(text):
    match = re.fullmatch(r"([\d.]+) *([MG]?)B?", text, re.IGNORECASE)
    size = int(float(match[1]) * (1e9 if match[2].upper() == "G" else 1e6)) if match else 0
    if not 1e6 <= size <= 1e9:
        raise argparse.ArgumentTypeError("give a size from 1MB to 1GB")
    return size


def options():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Measures hcfs beside its peers, which are found on PATH, and prints each figure by its target.",
        epilog="The status is 1 if a run failed or gave wrong bytes, or if --against finds a row worse. "
        "A figure short of its target is not a failure.",
    )
    add = parser.add_argument
    add("--only", metavar="REGEX", type=re.compile, default="", help="measure the rows whose names match")
    add("--runs", type=int, default=3, help="runs of each fast command (default 3)")
    add("--size", type=byte_count, default=FULL_SIZE, help="of a data set; the rest scales with it (default 256MB)")
    add("--work", metavar="DIR", type=Path, default=cache / "hcfs-bench", help="for data and results (%(default)s)")
    add("--hcfs", metavar="PATH", type=Path, help="the binary to measure (default: build ./cmd/hcfs)")
    add("--no-peers", action="store_true", help="time hcfs alone, against the peers' last times, and store no result")
    add("--write-docs", action="store_true", help="put the stored results in docs/, and keep the other figures there")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--prepare", action="store_true", help="make the data, and measure nothing")
    mode("--show", action="store_true", help="print the stored results, and measure nothing")
    mode("--against", metavar="PATH", type=Path, help="compare with another build of hcfs, without the peers")
    args = parser.parse_args()
    if args.against and args.write_docs:
        parser.error("--against stores no results for --write-docs")
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    return args


def measure(session, rows, inputs, results):
    """Measures and prints each row. Returns the new results, which go into the store too if the peers ran."""
    fresh = {}
    origin = {"hardware": report.hardware(), "build": digest([session.hcfs.read_bytes()])[:12]}
    for row in rows:
        start = time.monotonic()
        try:
            result = row.measure(session, inputs[row.name])._asdict()
        except (Failure, OSError) as error:
            result = {"error": str(error)}
        fresh[row.name] = {**result, **origin, "took": round(time.monotonic() - start, 1)}
        if session.with_peers:
            results.put(row.name, fresh[row.name])
        show(row, result)
    return fresh


def show(row, result):
    print(report.line(report.cells(row, result)), flush=True)
    if result and "error" in result:
        print(f"    {result['error']}", flush=True)


def run(args, session):
    sections = {section: list(section.rows(session)) for section in SECTIONS}
    chosen = [row for rows in sections.values() for row in rows if args.only.search(row.name)]
    if not chosen:
        raise Failure("no row matches --only; --show lists them")
    shown = results = Store(session.root / "results.json")

    if args.show:
        print(report.line(report.HEADINGS))
        for row in chosen:
            show(row, results.get(row.name))
    else:
        inputs = {row.name: row.data() for row in chosen}
        if args.prepare:
            print(f"The data is ready in {session.root}")
            return 0
        # A copy, so that a build made meanwhile cannot change what is being measured.
        session.hcfs = (
            Path(shutil.copy(args.hcfs, session.scratch / "hcfs")) if args.hcfs else session.build("./cmd/hcfs")
        )
        os.sync()  # or new data would be written back during the timings
        if args.against:
            return compare.run(session, args.against, chosen, inputs)
        print(report.line(report.HEADINGS))
        shown = measure(session, chosen, inputs, results)
    print(report.summary(chosen, shown))

    if args.write_docs:
        from . import chart  # matplotlib is slow to load

        if not results:
            raise Failure("there are no stored results to write")
        page.write(REPO / "docs/performance.md", sections, results, args.size)
        if all(name in results for name in chart.ROWS):
            drawn = [results[name] for name in chart.ROWS]
            chart.draw(REPO / "docs/speed.svg", results, report.conditions(args.size, drawn))
        else:
            print("docs/speed.svg is left as it is, since some of its rows have no stored result")
    return int(any("error" in shown.get(row.name, {}) for row in chosen))


def main():
    args = options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwinds, and so unmounts
    root = args.work.resolve() / f"{args.size / 1e6:g}MB"
    root.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix="run-", dir=root, ignore_cleanup_errors=True) as scratch:
            return run(args, Session(root, Path(scratch), args.size, args.runs, with_peers=not args.no_peers))
    except (Failure, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
