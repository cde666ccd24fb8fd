"""The figures of docs/performance.md. A row with no stored result stays as the page has it."""

import re

from . import Failure
from .figures import number
from .report import HEADINGS, cells, conditions
from .rows import main

BEGIN, END = "<!-- bench:begin -->", "<!-- bench:end -->"
SCENARIO_HEADINGS = {"text": "`hcfs text`", "first": "first `cat`", "scan": "later `cat`", "seek": "random read"}
CHART = "![Speed-ups over the fastest peer](speed.svg)"

# The conditions of the first table hold for the whole page, except for rows that a line like the second names.
CONDITIONS = re.compile(r"^(Data sets of .*)\.$", re.MULTILINE)
APART = re.compile(r"^Measured apart(?: \((.*?)\))?\. (Data sets of .*)\.$", re.MULTILINE)


def overview_names(content):
    return [f"{scenario}/{name}/{content}" for name in main.FORMATS for scenario in SCENARIO_HEADINGS]


def table(headings, body):
    lines = [headings, ["---"] + ["--:"] * (len(headings) - 1), *body]
    return "\n".join(f"| {' | '.join(texts)} |" for texts in lines)


def parse_tables(text):
    """Returns the cells that each row has in the tables of a text."""
    formats = {main.LABELS.get(name, name): name for name in main.FORMATS}
    found = {}
    for lines in re.findall(r"(?:^\|.*\n?)+", text, re.MULTILINE):
        headings, _, *body = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines.splitlines())
        for label, *texts in body:
            if headings[0] == HEADINGS[0]:
                found[label] = texts
                continue
            content = headings[0].removesuffix(" data")
            for scenario, cell in zip(SCENARIO_HEADINGS, texts):
                found[f"{scenario}/{formats.get(label)}/{content}"] = [cell]
    return found


class Page:
    """What the page says now, and the results that are to go into it."""

    def __init__(self, text, results, size):
        self.results, self.size = results, size
        head, *rest = re.split(r"^## (.*)\n", text, flags=re.MULTILINE)
        self.sections = {title: body.strip() for title, body in zip(rest[::2], rest[1::2])}
        self.cells = parse_tables(text)
        self.apart = {}  # the conditions of rows that were measured apart
        for body in head, *self.sections.values():
            for listed, stated in APART.findall(body):
                self.apart.update(dict.fromkeys(re.findall("`(.*?)`", listed) or parse_tables(body), stated))

        stated = CONDITIONS.search(head)
        self.old_conditions = self.conditions = stated[1] if stated else None
        first = [results[name] for name in overview_names("web") if name in results]
        self.whole = len(first) == len(overview_names("web"))
        if self.whole or not stated:
            self.conditions = conditions(size, first or results.values())

    def own_conditions(self, name):
        """Returns None for a row to which the page's conditions apply."""
        if name in self.results:
            own = conditions(self.size, [self.results[name]])
            return None if self.whole and own == self.conditions else own
        if name in self.cells and self.old_conditions != self.conditions:
            return self.apart.get(name, self.old_conditions)
        return self.apart.get(name)

    def apart_lines(self, names):
        groups = {}
        for name in names:
            if own := self.own_conditions(name):
                groups.setdefault(own, []).append(name)
        for own, group in groups.items():
            listed = "" if group == names else f" ({', '.join(f'`{name}`' for name in group)})"
            yield f"Measured apart{listed}. {own}."

    def overview_cell(self, scenario, name, content):
        row = f"{scenario}/{name}/{content}"
        result = self.results.get(row)
        if result is None:
            return self.cells.get(row, ["not measured"])[0]
        if "error" in result:
            return "failed"
        if scenario not in main.SPEEDUPS[name]:
            return result["hcfs"]
        peer = result["against"].rsplit(" ", 2)[0]  # without its figure and unit
        return f"{result['hcfs']} ({number(result['value'])}x {peer})"

    def overview(self, content):
        """The main formats on one data set, with a column for each scenario."""
        body = [
            [main.LABELS.get(name, name), *(self.overview_cell(s, name, content) for s in SCENARIO_HEADINGS)]
            for name in main.FORMATS
        ]
        return table([f"{content} data", *SCENARIO_HEADINGS.values()], body)

    def detail(self, row):
        """Says why there is no figure, so that a failed row cannot pass for an empty one."""
        result = self.results.get(row.name)
        if result is None:
            return [row.name, *self.cells.get(row.name, ["not measured", "", ""])]
        name, hcfs, against, figure, *_ = cells(row, result)
        return [name, "failed" if "error" in result else hcfs, against, figure]

    def section(self, section, rows):
        """Returns its blocks of text, or none if it has never been measured."""
        if section is main:
            names = overview_names("postal") + overview_names("source")
            tables = [self.overview("postal"), self.overview("source")]
        else:
            names = [row.name for row in rows]
            tables = [table(HEADINGS[:4], map(self.detail, rows))]
        if any(name in self.results for name in names):
            return [f"## {section.TITLE}", section.NOTE, *tables, *self.apart_lines(names)]
        if old := self.sections.get(section.TITLE):
            return [f"## {section.TITLE}", APART.sub("", old).strip(), *self.apart_lines(list(parse_tables(old)))]
        return []

    def markdown(self, sections):
        """Targets and verdicts are for whoever tunes hcfs, so only the terminal shows them."""
        blocks = [self.overview("web"), f"{self.conditions}.", *self.apart_lines(overview_names("web"))]
        builds = len({result["build"] for result in self.results.values()})
        if self.whole and builds > 1:
            blocks += [f"The rows were measured on {builds} builds of hcfs."]
        blocks += [CHART]
        for section, rows in sections.items():
            blocks += self.section(section, rows)
        return "\n\n".join(blocks)


def write(path, sections, results, size):
    before, begin, rest = path.read_text().partition(BEGIN)
    old, end, after = rest.partition(END)
    if not (begin and end):
        raise Failure(f"{path} needs the lines {BEGIN} and {END}")
    path.write_text(f"{before}{BEGIN}\n{Page(old, results, size).markdown(sections)}\n{END}{after}")
