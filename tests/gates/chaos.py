"""TPC queries on three workers, with a seeded fault during each one."""
import contextlib
import random
import re
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Callable, Iterator, Sequence

from harness import Cluster, Dataset, faults
from harness.process import Process
from harness.tpc import Suite

from .tally import Tally

WORKER_HOOKS = (
    "task.receive", "task.start", "task.rows", "task.finish", "task.reported", "cte.sink_register", "cte.sink_finish",
    "cte.source_register", "cte.source_ready", "cte.release", "fetch.serve", "fetch.receive", "link.receive",
)
# A frozen worker takes five seconds to notice, so that fault is the rarest.
WEIGHTS = {"kill": 6, "kill two": 1, "freeze": 1, "cut": 3, "cut peers": 3, "hook": 8, "slow": 3}
LAYOUTS: dict[str, Callable[[Suite], Dataset]] = {
    "shared": lambda suite: suite.shared(3),
    "replicated": lambda suite: suite.replicated(3),
    "node-local": lambda suite: suite.node_local([1, 1, 1]),
}
# How a query must fail when the last holder of some file is gone, or cannot be reached for a while.
UNREADABLE = re.compile(r"cannot be read: .* is only on|gave up after 5 runs")


@dataclass
class Outcome:
    tally: Tally = field(default_factory=Tally)
    dealt: Counter[str] = field(default_factory=Counter)
    remedies: Counter[str] = field(default_factory=Counter)
    unreadable: int = 0

    def __str__(self) -> str:
        refused = f"; {self.unreadable} more failed clearly, having lost a file's last holder" * bool(self.unreadable)
        return f"{self.tally}{refused}\nFaults: {dict(self.dealt)}\nRemedies: {dict(self.remedies)}"


@contextlib.contextmanager
def meanwhile(delay: float, action: Callable[[], object]) -> Iterator[None]:
    timer = threading.Timer(delay, action)
    timer.start()
    try:
        yield
    finally:
        timer.join()


class Chaos:
    def __init__(self, suite: Suite, layout: str, overrides: dict[str, object], stack: contextlib.ExitStack) -> None:
        self.layout, self.overrides = layout, overrides
        self.queries = suite.queries()
        self.cluster = cluster = Cluster(LAYOUTS[layout](suite))
        self.uplinks = {w: stack.enter_context(faults.relay_to_coordinator(cluster, w)) for w in cluster.workers}
        self.inlets = {w: stack.enter_context(faults.relay_from_peers(w)) for w in cluster.workers}
        self.seconds: dict[int, float] = {}
        stack.enter_context(cluster)

    def play(self, seed: int, outcome: Outcome, kind: str = "") -> None:
        dice = random.Random(seed)
        number = dice.choice(sorted(self.queries))
        settings = {
            "join_strategy": dice.choice(["auto", "shuffle"]),
            "cte_mode": dice.choice(["auto", "colocated", "colocated", "exchange", "inline"]),
            "adaptive": dice.choice(["on", "off"]),
            "partitions": dice.choice([0, 16]),
            "scheduling": dice.choice(["auto", "restless"]),
        } | self.overrides
        kind = kind or dice.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
        victims = dice.sample(self.cluster.workers, 2 if kind == "kill two" else 1)
        hook = f"{dice.choice(WORKER_HOOKS)}={dice.choice(['kill', 'kill', 'fail'])}@{dice.choice([1, 1, 2, 3])}"
        if hook.startswith("link"):  # the first messages are those of joining
            hook = f"link.receive=fail@{dice.randrange(3, 12)}"
        delay = dice.random() * self._duration(number)

        if kind == "hook":
            faults.restart(self.cluster, victims[0], hook)
        with faults.stuttering(victims[0]) if kind == "slow" else meanwhile(delay, lambda: self._strike(kind, victims)):
            problem = outcome.tally.check(self.cluster, self.queries[number], settings)
        holders = {"shared": 3, "replicated": 2, "node-local": 1}[self.layout]
        if problem and kind != "slow" and len(victims) >= holders and UNREADABLE.search(problem):
            outcome.unreadable += 1
        elif problem:
            fault = f"{hook if kind == 'hook' else kind} on {[victim.name for victim in victims]}"
            outcome.tally.failures.append(f"seed {seed}: query {number}, {fault}, {settings}: {problem[:600]}")
        outcome.dealt[kind] += 1
        outcome.remedies.update(line.split()[0] for line in faults.last_retries(self.cluster).splitlines())
        self._heal(kind, victims)

    def _duration(self, number: int) -> float:
        """Of an undisturbed run, so that the fault can be aimed inside it."""
        if number not in self.seconds:
            began = time.monotonic()
            self.cluster.session.execute(self.queries[number])
            self.seconds[number] = time.monotonic() - began
        return self.seconds[number]

    def _strike(self, kind: str, victims: Sequence[Process]) -> None:
        for victim in victims:
            strikes = {"kill": victim.kill, "kill two": victim.kill, "freeze": victim.freeze,
                       "cut": self.uplinks[victim].cut, "cut peers": self.inlets[victim].cut}
            if kind in strikes:
                strikes[kind]()

    def _heal(self, kind: str, victims: Sequence[Process]) -> None:
        for victim in victims:
            if kind == "freeze":
                victim.thaw()
            elif kind not in ("cut", "cut peers", "slow"):
                faults.restart(self.cluster, victim)
        self.cluster.wait_ready()
        self.cluster.assert_idle()


def run_chaos(
    suite: Suite, seeds: range, kinds: Sequence[str] = ("",), layout: str = "shared", overrides: dict[str, object] = {}
) -> Outcome:
    """The seed fixes the query, its settings, the fault and its moment. `kinds`, in turn, override the fault."""
    outcome = Outcome()
    with contextlib.ExitStack() as stack:
        chaos = Chaos(suite, layout, overrides, stack)
        for seed in seeds:
            chaos.play(seed, outcome, kinds[seed % len(kinds)])
    return outcome
