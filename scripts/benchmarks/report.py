"""What a run found: Markdown tables as it goes, charts and JSON in a folder, and the targets at the end."""
import dataclasses
import json
import os
import re
import statistics
from pathlib import Path
from typing import Callable, Sequence

from .chart import chart
from .measure import Timings


@dataclasses.dataclass
class Figure:
    measure: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    def row(self) -> list[str]:
        target = met = ""
        if self.at_most is not None:
            target, met = f"at most {self.at_most:g}", "yes" if self.value <= self.at_most else "NO"
        if self.at_least is not None:
            target, met = f"at least {self.at_least:g}", "yes" if self.value >= self.at_least else "NO"
        return [self.measure, f"{self.value:.2f} {self.unit}", target, met]


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in [rows[0], rule, *rows[1:]]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.{0 if seconds >= 0.01 else 2}f}"


def timings_table(results: dict[str, Timings]) -> str:
    """The first engine is held against the second. Totals cover the queries that every engine answered."""
    first, second = [*results.values(), *results.values()][:2]
    common = [query for query in first.wall if all(query in timings.wall for timings in results.values())]

    def row(label: str, queries: list[str], combine: Callable[[list[float]], float] = sum) -> list[str]:
        cells = [label]
        for times in (times for timings in results.values() for times in (timings.wall, timings.cpu)):
            cells.append(milliseconds(combine([times[q] for q in queries])) if times.keys() >= set(queries) else "-")
        ratio = combine([first.wall[q] for q in queries]) / combine([second.wall.get(q, float("nan")) for q in queries])
        exchanged = sum(size for query in queries for size in first.exchanged[query].values())
        return [*cells, f"{ratio:.2f}", f"{exchanged / 1e6:.1f}" if combine is sum else ""]

    header = ["Query", *(cell for name in results for cell in (f"{name} ms", "CPU ms")), "Ratio", "Exchanged MB"]
    rows = [header, *(row(query, [query]) for query in first.wall)]
    if len(common) > 1:
        rows += [row(f"Total of {len(common)}", common), row("Geometric mean", common, statistics.geometric_mean)]
    peaks = [cell for timings in results.values() for cell in (f"{timings.peak_memory / 1e6:.0f} MB", "")]
    return table([*rows, ["Peak memory", *peaks, "", ""]])


def machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2 ** 30
    cores = len(os.sched_getaffinity(0))
    return f"{models[0]}, {cores} cores, {gigabytes:.0f} GiB; load average {os.getloadavg()[0]:.1f}"


class Report:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.machine = machine()
        self.figures: list[Figure] = []
        self.timings: dict[str, dict[str, Timings]] = {}
        folder.mkdir(parents=True, exist_ok=True)
        print(f"Machine: {self.machine}", flush=True)

    def add_timings(self, title: str, results: dict[str, Timings]) -> None:
        self.timings[title] = results
        print(f"\n## {title}\n\n{timings_table(results)}", flush=True)
        for name, timings in results.items():
            for query, reason in timings.rejected.items():
                print(f"\n{name} is left out of query {query}: {' '.join(reason.split())}")
        if len(next(iter(results.values())).wall) > 1:
            (self.folder / (re.sub(r"[^a-z0-9.]+", "-", title.lower()) + ".svg")).write_text(chart(title, results))
        self._save()

    def add(self, measure: str, value: float, unit: str, **target: float | None) -> None:
        self.figures.append(Figure(measure, value, unit, **target))
        self._save()

    def add_worst(self, title: str, skein: Timings, duckdb: Timings) -> None:
        shares = {query: skein.wall[query] / (1.5 * seconds + 0.02) for query, seconds in duckdb.wall.items()}
        worst = max(shares, key=shares.__getitem__)
        self.add(f"{title}: worst query ({worst})", shares[worst], "x (1.5 x DuckDB + 20 ms)", at_most=1)

    def finish(self) -> None:
        rows = [["Measure", "Result", "Target", "Met"], *(figure.row() for figure in self.figures)]
        print(f"\n## Summary\n\n{table(rows)}\n\nCharts and results.json are in {self.folder}")

    def _save(self) -> None:
        results = {"version": 1, "machine": self.machine, "figures": self.figures, "timings": self.timings}
        (self.folder / "results.json").write_text(json.dumps(results, indent=1, default=dataclasses.asdict))
