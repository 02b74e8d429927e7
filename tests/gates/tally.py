"""Runs queries against the oracle and keeps the score of a gate."""
from dataclasses import dataclass, field

import psycopg

from harness import Cluster
from harness.oracle import Answer


@dataclass
class Tally:
    matched: int = 0
    empty: int = 0
    disputed: list[int] = field(default_factory=list)
    unsound: list[int] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        self.matched += other.matched
        self.empty += other.empty
        self.disputed += other.disputed
        self.unsound += other.unsound
        self.failures += other.failures

    def check(
        self, cluster: Cluster, sql: str, settings: dict[str, object], answer: Answer | None = None
    ) -> str | None:
        """Counts a match, or returns what went wrong. An error of DuckDB's own is raised."""
        assert cluster.oracle
        answer = answer or cluster.oracle.query(sql)
        try:
            cluster.session.verify(sql, answer, cluster.session.execute(sql, **settings))
        except (AssertionError, psycopg.Error) as error:
            return f"{type(error).__name__}: {str(error).removesuffix(sql).strip()}"
        self.matched += 1
        self.empty += answer.trivial
        return None

    def __str__(self) -> str:
        total = self.matched + len(self.failures)
        text = f"{self.matched} of {total} match; {self.empty} of those are empty, or only NULLs and zeros"
        if self.disputed:
            text += f"; for seeds {self.disputed} DuckDB gives Skein's answer only with its optimiser off"
        if self.unsound:
            text += f"; seeds {self.unsound} take the fallback, since DuckDB's plan is unsound"
        return text
