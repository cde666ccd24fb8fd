"""Two builds of hcfs side by side, to see whether a change has made any row worse."""

import copy
import dataclasses
import shutil
import statistics
from pathlib import Path

from . import Failure

NOISE = 1.1  # a smaller ratio between two medians says nothing
LINE = "{:<29} {:>28} {:>28} {:>6}  {}"


def sessions(session, binary, name):
    """Returns a session for each run of one build.

    They share the build's indexes and checks. They are separate because a session measures each scenario only once.
    """
    scratch = session.scratch / name
    scratch.mkdir()
    hcfs = Path(shutil.copy(binary, scratch / "hcfs"))
    first = dataclasses.replace(session, scratch=scratch, hcfs=hcfs, runs=1, with_peers=False)
    return [copy.copy(first) for _ in range(session.runs)]


def take_turns(row, data, these, others):
    """Returns each build's figures, best first. The builds swap places after each run, so that neither always leads."""
    ours, theirs = [], []
    for run, (this, other) in enumerate(zip(these, others)):
        turns = [(this, ours), (other, theirs)]
        for session, figures in reversed(turns) if run % 2 else turns:
            figures.append(row.measure(session, data))
    return [sorted(figures, key=lambda figure: figure.spent) for figures in (ours, theirs)]


def judge(ours, theirs):
    """Returns the ratio of the medians, and a verdict if it is past the noise and the runs do not overlap."""
    ratio = statistics.median(ours) / statistics.median(theirs)
    if ratio > NOISE and min(ours) > max(theirs):
        return ratio, "WORSE"
    if ratio < 1 / NOISE and max(ours) < min(theirs):
        return ratio, "better"
    return ratio, ""


def run(session, other, rows, inputs):
    """Prints a line for each row, and returns 1 if any failed or got worse."""
    these, others = sessions(session, session.hcfs, "this"), sessions(session, other, "other")
    bad = []
    print(LINE.format("row", "this build", "the other", "cost", "").rstrip())
    for row in rows:
        try:
            builds = take_turns(row, inputs[row.name], these, others)
        except (Failure, OSError) as error:
            print(f"{row.name} FAILED: {error}", flush=True)
            bad.append(row.name)
            continue
        ratio, verdict = judge(*([figure.spent for figure in figures] for figures in builds))
        middles = [figures[len(figures) // 2].hcfs for figures in builds]
        print(LINE.format(row.name, *middles, f"{ratio:.2f}x", verdict).rstrip(), flush=True)
        if verdict == "WORSE":
            bad.append(row.name)
    print(f"To measure the bad rows again: --only '^({'|'.join(bad)})$'" if bad else "No row is worse.")
    return int(bool(bad))
