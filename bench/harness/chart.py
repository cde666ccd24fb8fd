"""The chart: hcfs's speed-up over the fastest peer, a panel for each scenario."""

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from .figures import number
from .rows.main import LABELS, SPEEDUPS

PANELS = {
    "first": "First read: mount, then cat, against ratarmount",
    "scan": "Scan: cat with an index, against ratarmount",
    "seek": "Random 4 KiB read, against ratarmount",
    "text": "hcfs text, against the fastest tool",
}
CONTENTS = {"web": ("web log", "#0072b2"), "postal": ("postal codes", "#e69f00"), "source": ("source code", "#009e73")}
ROWS = [f"{scenario}/{name}/{content}" for name in SPEEDUPS for scenario in SPEEDUPS[name] for content in CONTENTS]
BAR = 0.27
PEER = {"color": "#777777", "linewidth": 1}


def panel(axes, scenario, results, right):
    """Bars grow from 1x on a log scale, so one that is slower than its peer points left."""
    formats = [name for name in SPEEDUPS if scenario in SPEEDUPS[name]]
    left = 0.8
    for y, name in enumerate(formats):
        for i, (content, (_, colour)) in enumerate(CONTENTS.items()):
            if value := results.get(f"{scenario}/{name}/{content}", {}).get("value"):
                at, left = y + (i - 1) * BAR, min(left, value * 0.8)
                axes.barh(at, value - 1, BAR * 0.9, left=1, color=colour)
                backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.3}
                axes.text(max(value, 1) * 1.06, at, f"{number(value)}x", va="center", size=8, bbox=backing)
    axes.axvline(1, **PEER)
    axes.set_xscale("log")
    axes.minorticks_off()
    ticks = [1, 10, 100, 1000] if right > 100 else [1, 2, 5, 10, 20, 50]
    axes.set_xticks(ticks, [f"{tick}x" for tick in ticks])
    axes.set_yticks(range(len(formats)), [LABELS.get(name, name) for name in formats])
    axes.set(xlim=(left, right), ylim=(len(formats) - 0.5, -0.5))
    axes.set_title(PANELS[scenario], loc="left", size=10, weight="bold")
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)


def draw(path, results, conditions):
    figure = Figure(figsize=(10, 7), layout="constrained", facecolor="white")
    panels = figure.subplot_mosaic([["first", "text"], ["scan", "text"], ["seek", "text"]])
    for scenario, axes in panels.items():
        formats = [name for name in SPEEDUPS if scenario in SPEEDUPS[name]]
        rows = [f"{scenario}/{name}/{content}" for name in formats for content in CONTENTS]
        largest = max(results.get(row, {}).get("value") or 1 for row in rows)
        panel(axes, scenario, results, right=1.5 * largest**1.1)
    keys = [Patch(color=colour, label=label) for label, colour in CONTENTS.values()]
    keys += [Line2D([], [], label="fastest peer", **PEER)]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    figure.suptitle(f"How many times faster hcfs is than the fastest peer (log scale)\n{conditions}", size=11)
    with matplotlib.rc_context({"svg.hashsalt": "hcfs"}):  # the same results give the same file
        figure.savefig(path, metadata={"Date": None})
