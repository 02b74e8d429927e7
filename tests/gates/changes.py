"""Random changes, DDL and transactions, run on a cluster and on one DuckDB: the counts and the tables must agree."""
import copy
import random
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

import psycopg

from harness import Cluster, Dataset, Mismatch, OracleError

STEPS_A_SEED = 100
KEYS = 60
# Each type, with an expression of that type over an integer.
TYPES = {
    "integer": "({} % 7)::integer",
    "bigint": "{}::bigint * 1000000007",
    "varchar": "'v' || {} % 5",
    "decimal(9,2)": "({} / 4)::decimal(9,2)",
    "date": "date '2024-01-01' + ({} % 4)::integer",
    "hugeint": "{}::hugeint << 80",
    "interval": "to_microseconds({})",
    "integer[]": "[{}::integer, null]",
    "struct(n hugeint, s varchar)": "{{'n': {0}::hugeint, 's': 'it''s ' || {0}}}",
}
LITERALS = {"integer": ["1", "'2'", "2.5"], "varchar": ["'007'", "8", "2.50"], "decimal(9,2)": ["1.005", "2e0", "'3'"]}
DIVIDING = ["integer", "varchar", "date"]


@dataclass
class Table:
    columns: dict[str, str]  # all but the key k, by name
    pinned: set[str] = field(default_factory=set)  # part of its layout


@dataclass
class Step:
    sql: str
    counted: bool = False
    oracle_sql: str = ""  # where DuckDB's differs


class World:
    """Writes the steps of one seed. `tables` is what exists if the last step succeeded."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.tables: dict[str, Table] = {}
        self.names = 0

    def step(self) -> Step:
        kinds: list[tuple[Callable[[str], Step], int]] = [
            (self.insert_values, 4), (self.insert_query, 4), (self.delete, 3), (self.update, 5), (self.merge, 5),
            (self.alter, 3), (self.rename, 1), (self.replace, 1), (self.empty, 1), (self.fail, 1),
        ]
        if len(self.tables) < 2 or (len(self.tables) < 4 and self.random.random() < 0.05):
            return self.create()
        [write] = self.random.choices([kind for kind, _ in kinds], [weight for _, weight in kinds])
        return write(self.any_table())

    def any_table(self) -> str:
        return self.random.choice(sorted(self.tables))

    def new_name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def some(self, names: list[str]) -> list[str]:
        return self.random.sample(names, self.random.randint(1, len(names)))

    def value(self, kind: str, of: str) -> str:
        value = TYPES[kind].format(f"({of} + {self.random.randrange(9)})")
        return self.random.choice([value, value, f"case when {of} % 3 > 0 then {value} end"])

    def condition(self, table: str, alias: str) -> str:
        column = self.random.choice(sorted(self.tables[table].columns))
        number = self.random.randrange(KEYS)
        return self.random.choice([
            f"{alias}.k = {number}", f"{alias}.k % 5 = {number % 5}", f"{alias}.k between {number} and {number + 9}",
            f"{alias}.{column} is null",
            f"{alias}.{column} = {TYPES[self.tables[table].columns[column]].format(number)}",
            f"{alias}.k in (select k + 1 from {self.any_table()} where k % 3 = 0)",
            f"not exists (select 1 from {self.any_table()} o where o.k = {alias}.k + 2) and {alias}.k < {number}",
        ])

    def keys(self) -> str:
        """A source in which each key appears once."""
        first = self.random.randrange(KEYS)
        return self.random.choice([
            f"(select a as n from numbers where a between {first} and {first + self.random.randrange(20)})",
            f"(select distinct (k + {first}) % {KEYS} as n from {self.any_table()} where k % 2 = 0)",
        ])

    def create(self) -> Step:
        name = self.random.choice(["", "side."]) + self.new_name("t")
        table = self.tables[name] = Table({self.new_name("c"): kind for kind in self.some(list(TYPES))[:4]})
        columns = [f"{column} {kind}" + self.default(kind) for column, kind in table.columns.items()]
        keys = [column for column, kind in table.columns.items() if kind in DIVIDING][:1]
        layouts = ["order by (k)", "clustered by (k) into 3 buckets", *(f"partition by ({key})" for key in keys)]
        layout = [part for part in layouts if self.random.random() < 0.3]
        table.pinned = set(keys)
        sql = f"create table {name} (k integer not null, {', '.join(columns)})"
        return Step(f"{sql} {' '.join(layout)}", oracle_sql=sql)

    def default(self, kind: str) -> str:
        return self.random.choice(["", f" default ({TYPES[kind].format(3)})"])

    def insert_values(self, table: str) -> Step:
        columns = self.tables[table].columns
        listed = self.some(sorted(columns))

        def row() -> str:
            key = str(self.random.randrange(KEYS))
            cells = [self.random.choice(["null", "default", self.value(columns[column], key),
                                         *LITERALS.get(columns[column], [])]) for column in listed]
            return f"({', '.join([*cells, key])})"

        rows = ", ".join(row() for _ in range(self.random.randint(1, 4)))
        return Step(f"insert into {table} ({', '.join(listed)}, k) values {rows}", True)

    def insert_query(self, table: str) -> Step:
        values = ", ".join(self.value(kind, "n") for kind in self.tables[table].columns.values())
        return Step(f"insert into {table} select n, {values} from {self.keys()}", True)

    def delete(self, table: str) -> Step:
        if self.random.random() < 0.3:
            return Step(f"delete from {table} t using {self.any_table()} u where t.k = u.k + 1 and u.k % 2 = 0", True)
        return Step(f"delete from {table} t where {self.condition(table, 't')}", True)

    def assignments(self, table: str, of: str) -> str:
        columns = self.tables[table].columns
        pairs = [f"{column} = {self.value(columns[column], of)}" for column in self.some(sorted(columns))]
        return ", ".join(pairs + [f"k = ({of} * 7) % {KEYS}"] * (self.random.random() < 0.2))

    def update(self, table: str) -> Step:
        if self.random.random() < 0.4:
            return Step(f"update {table} t set {self.assignments(table, 'n')} from {self.keys()} s where k = n", True)
        return Step(f"update {table} t set {self.assignments(table, 'k')} where {self.condition(table, 't')}", True)

    def merge(self, table: str) -> Step:
        column, kind = self.random.choice(sorted(self.tables[table].columns.items()))
        clauses = [
            f"when matched and t.k % 4 = {self.random.randrange(4)} "
            f"then {self.random.choice(['delete', 'do nothing'])}",
            f"when matched then update set {self.assignments(table, 'n')}",
            "when not matched and n % 3 = 0 then insert (k) values (n)",
            f"when not matched then insert (k, {column}) values (n, {self.value(kind, 'n')})",
            "when not matched by source and t.k % 9 = 0 then delete",
            f"when not matched by source and t.k % 2 = 0 then update set {self.assignments(table, 't.k')}",
        ]
        chosen = sorted(self.some(clauses), key=clauses.index)
        return Step(f"merge into {table} t using {self.keys()} s on t.k = s.n {' '.join(chosen)}", True)

    def alter(self, table: str) -> Step:
        columns = self.tables[table].columns
        column, draw = self.random.choice(sorted(columns)), self.random.random()
        if draw < 0.3 and len(columns) > 1 and column not in self.tables[table].pinned:
            del columns[column]
            return Step(f"alter table {table} drop column {column}")
        if draw < 0.6 and column not in self.tables[table].pinned:
            name = self.new_name("c")
            self.tables[table].columns = {name if old == column else old: kind for old, kind in columns.items()}
            return Step(f"alter table {table} rename column {column} to {name}")
        if len(columns) > 5:
            return Step(f"alter table {table} alter column {column} set default {TYPES[columns[column]].format(5)}")
        # A name that the table may have had before.
        name = next(name for name in (f"c{number}" for number in range(99)) if name not in columns)
        columns[name] = self.random.choice(list(TYPES))
        return Step(f"alter table {table} add column {name} {columns[name]}{self.default(columns[name])}")

    def rename(self, table: str) -> Step:
        name = self.new_name("t")
        self.tables["".join(table.rpartition(".")[:2]) + name] = self.tables.pop(table)
        return Step(f"alter table {table} rename to {name}")

    def replace(self, table: str) -> Step:
        return Step(f"create or replace table {table} as select * from {table} t "
                    f"where not ({self.condition(table, 't')})")

    def empty(self, table: str) -> Step:
        if self.random.random() < 0.5:
            return Step(f"truncate {table}")
        del self.tables[table]
        return Step(f"drop table {table}")

    def fail(self, table: str) -> Step:
        return Step(self.random.choice([
            f"update {table} set k = case when k < {KEYS // 2} then k + 1 end",
            f"insert into {table} (k) select case when a < 50 then a else error('late') end from numbers",
        ]))


class Run:
    """DuckDB has no savepoints, so rolling back to one runs the transaction again up to there."""

    def __init__(self, cluster: Cluster, seed: int) -> None:
        assert cluster.oracle
        self.session, self.oracle, self.world = cluster.session, cluster.oracle, World(seed)
        self.log: list[str] = []
        self.applied: list[str] = []  # to DuckDB, in the open transaction
        self.marks: list[tuple[int, dict[str, Table]]] = []  # its start, and each savepoint

    def send(self, sql: str) -> int:
        self.log.append(sql)
        return self.session.execute(sql).command_tuples or 0

    def mark(self) -> None:
        self.send(f"savepoint s{len(self.marks)}" if self.marks else "begin")
        if not self.marks:
            self.oracle.execute("begin")
            self.applied = []
        self.marks.append((len(self.applied), copy.deepcopy(self.world.tables)))

    def roll_back(self) -> None:
        depth = self.world.random.randrange(len(self.marks))
        kept, tables = self.marks[depth]
        self.send(f"rollback to s{depth}" if depth else "rollback")
        self.world.tables, self.applied = copy.deepcopy(tables), self.applied[:kept]
        self.marks = self.marks[:depth + 1] if depth else []
        self.oracle.execute("; ".join(["rollback", *(["begin", *self.applied] if depth else [])]))

    def commit(self) -> None:
        """DuckDB cannot commit a change to a table that was then altered, so it takes the statements one by one."""
        self.send("commit")
        for sql in ["rollback", *self.applied]:
            self.oracle.execute(sql)
        self.marks = []

    def change(self) -> None:
        before, step = copy.deepcopy(self.world.tables), self.world.step()
        oracle_sql = step.oracle_sql or step.sql
        try:
            expected = self.oracle.changed_rows(oracle_sql)
        except OracleError as error:
            self.world.tables = before
            self.expect_failure(step, error)
            return
        count = self.send(step.sql)
        self.applied.append(oracle_sql)
        if step.counted and count != expected:
            raise Mismatch(f"{count} rows were changed, and {expected} in DuckDB")

    def expect_failure(self, step: Step, cause: OracleError) -> None:
        try:
            self.send(step.sql)
        except (psycopg.DataError, psycopg.IntegrityError):
            if self.marks:
                self.roll_back()
            return
        raise Mismatch(f"DuckDB fails with {cause}")

    def step(self) -> None:
        draw = self.world.random.random()
        if draw < 0.08:
            self.mark()
        elif draw < 0.2 and self.marks:
            self.commit() if draw < 0.15 else self.roll_back()
        elif draw < 0.11:
            self.send("vacuum")
        else:
            self.change()
        for table in self.world.tables:
            self.session.check(f"select columns(*)::varchar from {table}")


def run_seed(seed: int, steps: int = STEPS_A_SEED) -> str:
    """What went wrong, with the statements that led to it; or nothing."""
    choose = random.Random(seed).choice
    with tempfile.TemporaryDirectory() as folder:
        workers, shared = choose([1, 2, 3]), choose([False, True])
        data = Dataset.create(Path(folder), 1 if shared else workers)
        data.add("numbers", f"select i::integer as a from range({KEYS}) r(i)", "even")
        settings = {"fallback": "error", "small_query_rows": choose([0, 0, 100000]), "write_copies": choose([1, 2])}
        folders = [*data.folders] * (workers if shared else 1)
        with Cluster(Dataset(folders, data.oracle), ["--merge-seconds", 1], settings=settings) as cluster:
            run = Run(cluster, seed)
            run.send("create schema side")
            data.oracle.execute("create schema side")
            try:
                for _ in range(steps):
                    run.step()
            except (Mismatch, psycopg.Error) as error:
                return ";\n".join([*run.log, f"seed {seed}: {error}"])
            finally:
                cluster.session.close()
    return ""
