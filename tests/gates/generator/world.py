"""Random tables, their placement, and the settings that a query runs under."""
import re
from dataclasses import dataclass
from pathlib import Path
from random import Random

from harness import Dataset
from harness.dataset import COPIED, PLACEMENTS
from harness.project import ROOT

# For each kind, the ways to make a value from the integer {n}. No table holds -0.0, which DuckDB 1.5's
# Parquet reader drops under the filter `= 0`; expressions make it instead.
COLUMN_FORMS = {
    "int": ["({n} % 120)::tinyint", "{n}::smallint", "{n}::integer", "{n}::integer", "{n}::bigint", "{n}::bigint"],
    "decimal": ["({n} * 0.5)::decimal(8, 1)", "({n} * 0.25)::decimal(15, 2)", "{n}::decimal(24, 4)"],
    "double": ["{n}::double / 2", "{n}::float::double", "(-{n})::double / 4"],
    "text": ["'s' || {n}", "if({n} % 2 = 0, 's', 'a string past twelve bytes ') || {n}"],
    "date": ["date '2000-02-27' + {n}::integer"],
    "bool": ["{n} % 2 = 0"],
    "list": ["range(abs({n}) % 3)::integer[]"],
}
SETTINGS: dict[str, list[object]] = {
    "partitions": [0, 0, 1, 1, 2, 5, 16],
    "join_strategy": ["auto", "auto", "broadcast", "shuffle", "shuffle"],
    "cte_mode": ["auto", "colocated", "colocated", "exchange", "inline"],
    "adaptive": ["on", "off"],
    "broadcast_threshold": ["1kB", "1kB", "8kB", "32MB"],
    "small_query_rows": [*[0] * 7, 1, 1, 5, 200, 1000000],
    "collect_distinct_counts": ["on", "on", "on", "off"],
    "runtime_filters": ["on", "on", "on", "off"],
    "aligned_scans": ["on", "on", "on", "off"],
    "scheduling": ["auto", "auto", "restless", "restless", "fixed"],
}
RULES = re.findall(r'\] = \{"(\w+)"', (ROOT / "planner/rules.c").read_text())
AUTOMATIC: dict[str, object] = {"partitions": 0, "join_strategy": "auto"}


@dataclass
class Table:
    name: str
    kinds: dict[str, str]
    rows: int
    select: str
    placement: str
    holders: list[int]


def random_column(random: Random, kind: str, rows: int) -> str:
    def draw(below: int) -> str:
        return f"(hash(i, {random.randrange(1 << 30)}) // 8 % {below})::bigint"

    number = f"{draw(random.choice([4, 12, 40, rows + 1, rows + 1]))} - 2"
    if random.random() < 0.2:
        number = f"if({draw(2)} = 0, 1, {number})"
    value = random.choice(COLUMN_FORMS[kind]).format(n=f"({number})")
    nulls = random.choices([0, 5, 30, 100], [10, 6, 3, 0.4])[0]
    return f"if({draw(100)} < {nulls}, null, {value})"


class World:
    """Every third world is like shared storage: all workers hold every table, and most are sorted on a key.
    Only there, and with automatic settings, does the planner align scans and carry filters across exchanges.
    Every fourth is analyzed."""

    def __init__(self, seed: int) -> None:
        random = Random(f"world {seed}")
        self.shared = seed % 3 == 1
        self.analyzed = seed % 4 == 1
        self.workers = random.choice([1, 2, 2, 3, 3, 3, 3, 4][self.shared:])
        self.threads = random.choice([1, 1, 2])
        sizes = [random.choice([0, 1, 3]), 12, 40, 90, 150, 300, random.choice([60, 500, 5000])]
        self.tables = [self._table(random, f"t{index}", rows) for index, rows in enumerate(sizes)]

    def _table(self, random: Random, name: str, rows: int) -> Table:
        kinds = dict(zip("abcdef", ["int", "int", *random.sample(list(COLUMN_FORMS), 4)]))
        columns = {column: random_column(random, kind, rows) for column, kind in kinds.items()}
        count = self.workers if self.shared or random.random() < 0.5 else random.randint(1, self.workers)
        placement = random.choice(COPIED if self.shared else PLACEMENTS)
        if random.random() < (0.8 if self.shared else 0.25):
            placement = "clustered" if self.shared else random.choice(["ranges", "clustered"])
            for column, kind in kinds.items():
                if column == "a" or kind in ("int", "date") and random.random() < 0.4:
                    ascending = f"(i * {random.choice([30, 100, 100, 110])} // {rows + 1} - 2)"
                    columns[column] = random.choice(COLUMN_FORMS[kind]).format(n=ascending)
        select = f"select {', '.join(f'{value} as {column}' for column, value in columns.items())}"
        holders = random.sample(range(self.workers), count)
        return Table(name, kinds, rows, f"{select} from range({rows}) r(i)", placement, holders)

    def write(self, root: Path) -> Dataset:
        data = Dataset.create(root, self.workers)
        for table in self.tables:
            data.add(table.name, table.select, table.placement, table.holders)
        return data

    def settings(self, seed: int) -> dict[str, object]:
        random = Random(f"settings {seed}")
        settings = {name: random.choice(choices) for name, choices in SETTINGS.items()}
        if random.random() < (0.8 if self.shared else 0.15):
            settings |= AUTOMATIC
        off = random.choice([0, 0, 0.1, 0.5])
        return settings | {"disabled_rules": ",".join(rule for rule in RULES if random.random() < off)}

    def __str__(self) -> str:
        return "\n".join(f"{t.name}: {t.rows} rows, {t.placement} on workers {t.holders}" for t in self.tables)
