"""The six main formats, in the four scenarios, on the three data sets."""

from functools import partial

from ..corpus import CONTENTS
from ..figures import Figure, Row, Target, display, speedup
from ..scenarios import READS, SCENARIOS

TITLE = "Other data"
NOTE = (
    "The same measurements on the other two data sets. For `--only`, a cell here or above has a name such as "
    "`scan/gzip/web` or `seek/seq/postal`."
)

FORMATS = ["gzip", "bzip2", "lzo", "seq", "orc", "parquet"]
LABELS = {"lzo": "lzop", "seq": "SequenceFile", "orc": "ORC", "parquet": "Parquet"}

# The target and, where there is one, the floor.
SPEEDUPS = {
    "gzip": {"first": (4, None), "scan": (3, 2), "seek": (3, 1.5), "text": (1.5, None)},
    "bzip2": {"first": (5, None), "scan": (3, 1.5), "seek": (5, 2), "text": (2.5, None)},
    "lzo": {"first": (4, None), "scan": (2, 1.5), "seek": (100, 20), "text": (2, None)},
    "seq": {"text": (15, 8)},
    "orc": {"text": (3, 2)},
    "parquet": {"text": (2, None)},
}
# No peer mounts the other formats. Their first and scan are a share of their own text rate, and a seek of a scan.
SHARES = {"first": Target("%", least=50), "scan": Target("%", least=70), "seek": Target("%", most=1)}


def against_peers(scenario, session, source):
    return speedup(SCENARIOS[scenario](session, source), display(scenario, source))


def against_itself(scenario, session, source):
    other = "scan" if scenario == "seek" else "text"
    seconds, base = (SCENARIOS[name](session, source).hcfs for name in (scenario, other))
    share = seconds / READS / base if scenario == "seek" else base / seconds
    against = f"own {other} {display(other, source)(base)}"
    return Figure(100 * share, seconds, display(scenario, source)(seconds), against)


def rows(session):
    for content in CONTENTS:
        for name in FORMATS:
            source = partial(session.data(content).source, name)
            for scenario in SCENARIOS:
                if scenario in SPEEDUPS[name]:
                    least, floor = SPEEDUPS[name][scenario]
                    target, measure = Target(least=least, floor=floor), against_peers
                else:
                    target, measure = SHARES[scenario], against_itself
                yield Row(f"{scenario}/{name}/{content}", target, source, partial(measure, scenario))
