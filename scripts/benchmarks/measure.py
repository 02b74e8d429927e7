"""Times several engines on the same queries, in turn, so that drift in the machine hits all alike."""
import statistics
import sys
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Iterable, Sequence

from harness import Oracle
from harness.oracle import Answer

from .engines import Engine, Rejected


@dataclass
class Timings:
    """One engine's medians by query. A query that it rejected has none."""

    wall: dict[str, float] = field(default_factory=dict)
    cpu: dict[str, float] = field(default_factory=dict)
    busiest: dict[str, float] = field(default_factory=dict)  # the CPU of the process that used most
    exchanged: dict[str, dict[str, int]] = field(default_factory=dict)
    rejected: dict[str, str] = field(default_factory=dict)
    peak_memory: int = 0

    def total(self, queries: Iterable[str] | None = None) -> float:
        return sum(self.wall[query] for query in (self.wall if queries is None else queries))

    def times(self, other: "Timings") -> float:
        """This total over the other's, on the queries that both answered."""
        both = self.wall.keys() & other.wall.keys()
        return self.total(both) / other.total(both) if both else float("nan")


def settle(engine: Engine) -> None:
    for _ in range(100):
        before = engine.cpu_seconds()
        time.sleep(0.2)
        if engine.cpu_seconds() - before < 0.02:
            return


class Race:
    def __init__(self, engines: Sequence[Engine], queries: dict[str, str], oracle: Oracle) -> None:
        self.engines = engines
        self.queries = queries
        self.answers: dict[str, Answer] = {name: oracle.query(sql) for name, sql in queries.items()}
        self.results = {engine.name: Timings() for engine in engines}
        self.samples: dict[tuple[str, str], list[tuple[float, float, float]]] = defaultdict(list)

    def run(self, repeats: int, restless_repeats: int = 1) -> dict[str, Timings]:
        """A first pass warms every engine and does not count. Restless engines take turns by the pass,
        the others by the query, with a different one first each time."""
        calm = [engine for engine in self.engines if not engine.restless]
        for lap in range(repeats + 1):
            for engine in self.engines:
                if engine.restless and lap <= restless_repeats:
                    self._pass([engine], lap)
                    settle(engine)
            self._pass(calm[lap % len(calm):] + calm[:lap % len(calm)], lap)
        for engine in self.engines:
            self._summarise(engine)
        return self.results

    def _pass(self, engines: Sequence[Engine], lap: int) -> None:
        for query, sql in self.queries.items():
            for engine in (engine for engine in engines if query not in self.results[engine.name].rejected):
                if sys.stderr.isatty():
                    print(f"pass {lap}, query {query}, {engine.name}\x1b[K", end="\r", file=sys.stderr)
                before = engine.cpu_by_process()
                try:
                    if lap == 0:
                        self.results[engine.name].exchanged[query] = engine.warm(sql, self.answers[query])
                    else:
                        wall = engine.run(sql, self.answers[query])
                        used = [now - then for now, then in zip(engine.cpu_by_process(), before)]
                        self.samples[engine.name, query].append((wall, sum(used), max(used)))
                except Rejected as reason:
                    self.results[engine.name].rejected[query] = str(reason)

    def _summarise(self, engine: Engine) -> None:
        timings = self.results[engine.name]
        timings.peak_memory = engine.peak_memory()
        for query in self.queries:
            if query not in timings.rejected:
                medians: list[float] = [statistics.median(each) for each in zip(*self.samples[engine.name, query])]
                timings.wall[query], timings.cpu[query], timings.busiest[query] = medians
