"""Random nested queries, each with exactly one right multiset of rows.

Whatever picks among rows (LIMIT, DISTINCT ON, row_number, a ROWS frame) orders by every column, so rows
that tie are identical. Inexact aggregates appear only in the outermost select list.
"""
import itertools
from dataclasses import dataclass
from random import Random
from typing import Callable

from .expressions import NUMERIC, Expressions, Value
from .world import Table

# Past this many rows, as roughly guessed, a relation is cut down before anything else reads it.
MOST_ROWS = 6000

# Form, the kinds that it takes (empty for any), and the kind that it gives (empty for the same).
AGGREGATES: list[tuple[str, tuple[str, ...], str]] = [
    ("count(*)", (), "int"), ("count({})", (), "int"), ("count(distinct {})", (), "int"),
    ("min({})", (), ""), ("max({})", (), ""), ("sum({})", NUMERIC, ""), ("sum({})", NUMERIC, ""),
    ("sum(distinct {})", NUMERIC, ""), ("bool_or({})", ("bool",), ""), ("bit_xor({})", ("int",), ""),
    ("quantile_disc({}, 0.25)", NUMERIC, ""), ("sum({}) % 7", ("int",), ""), ("sum({}) // 3", ("int",), ""),
    ("approx_count_distinct({})", ("int", "text", "date"), "int"), ("arg_max({0}, {0})", ("int", "text", "date"), ""),
    ("cardinality(histogram({}))", ("int", "text"), "int"), ("count_if({})", ("bool",), "int"),
    ("string_agg(distinct left({0}, 2) order by left({0}, 2))", ("text",), ""),
]
INEXACT_AGGREGATES = ["avg({})", "avg({})", "avg(distinct {})", "stddev_samp({})", "var_pop({})", "median({})",
                      "quantile_cont({}, 0.3)", "covar_samp({0}, {0} % 3)", "regr_sxx({0}, {0} % 5)"]
SET_OPERATORS = ["union all"] * 10 + ["union", "intersect", "except", "intersect all", "except all"]
PEER_FRAMES = ["", "range between current row and unbounded following", "groups between 1 preceding and 1 following",
               "range between unbounded preceding and current row exclude group"]
ROW_FRAMES = ["rows between 2 preceding and current row", "rows between 1 following and 3 following",
              "rows unbounded preceding",
              "rows between unbounded preceding and unbounded following exclude current row"]


@dataclass
class Relation:
    """`sql` is a query, or when `named`, the name of a table or CTE."""

    sql: str
    kinds: dict[str, str]
    rows: int
    named: bool = False

    @property
    def query(self) -> str:
        return f"select * from {self.sql}" if self.named else self.sql


class Source(Expressions):
    """A relation in a FROM clause."""

    def __init__(self, random: Random, relation: Relation, alias: str) -> None:
        super().__init__(random, [Value(f"{alias}.{name}", kind) for name, kind in relation.kinds.items()])
        self.sql = f"{relation.sql} {alias}" if relation.named else f"({relation.sql}) {alias}"
        self.rows = relation.rows


class Query:
    """`sql` is the query; `parts` are its subqueries as queries of their own, to narrow a failure down."""

    def __init__(self, seed: int, tables: list[Table]) -> None:
        self.random = Random(f"query {seed}")
        self.tables = [Relation(table.name, table.kinds, table.rows, named=True) for table in tables]
        self.parts: list[str] = []
        self._numbers = itertools.count(1)
        self._ctes: list[tuple[Relation, str]] = []
        self._operators: dict[Callable[[int], Relation], float] = {
            self.join: 7, self.aggregate: 3.5, self.set_operation: 4.5, self.filter: 2, self.subquery: 3.5,
            self.window: 2, self.distinct: 1, self.top: 1, self.with_clause: 1, self.unnest: 0.4, self.asof: 0.4,
            self.join_totals: 0.6, self.moving_window: 0.6, self.ranked: 0.4, self.lateral: 0.4, self.recursion: 0.3,
            self.several_totals: 0.5,
        }
        depth = self.random.choice([1, 2, 2, 3, 3, 4])
        for _ in range(self.random.choice([0, 0, 1, 1, 2])):
            self.define_cte(self.random.choice([1, 1, 2]))
        self.sql = self.in_scope(self.outermost(depth))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def in_scope(self, sql: str) -> str:
        definitions = ",\n".join(definition for _, definition in self._ctes)
        if definitions and sql.startswith("with"):
            sql = f"select * from ({sql})"
        return f"with {definitions}\n{sql}" if definitions else sql

    def select(self, outputs: list[Value], rest: str, rows: int, prefix: str = "") -> Relation:
        named = {self.name("c"): output for output in outputs}
        columns = ", ".join(f"{output.sql} as {name}" for name, output in named.items())
        return Relation(f"select {prefix}{columns} {rest}", {name: o.kind for name, o in named.items()}, rows)

    def some(self, scope: Expressions, low: int = 1, high: int = 3) -> list[Value]:
        return list(dict.fromkeys(scope.any() for _ in range(self.random.randint(low, high))))

    def keys(self, scope: Expressions, low: int, high: int) -> list[Value]:
        """Not constants, which GROUP BY and ORDER BY would take for positions."""
        return [value for value in self.some(scope, low, high) if any(c.sql in value.sql for c in scope.columns)]

    def where(self, scope: Expressions, probability: float = 0.25) -> str:
        return f" where {scope.predicate()}" if self.chance(probability) else ""

    def ordering(self, keys: list[str]) -> str:
        directions = ["", "", " desc", " nulls first", " desc nulls first"]
        return ", ".join(key + self.random.choice(directions) for key in self.random.sample(keys, len(keys)))

    def relation(self, depth: int) -> Relation:
        if depth <= 0:
            return self.leaf()
        relation = self.random.choices(list(self._operators), list(self._operators.values()))[0](depth - 1)
        self.parts.append(self.in_scope(relation.sql))
        return self.limited(relation, 300) if relation.rows > MOST_ROWS else relation

    def source(self, depth: int, most_rows: int = MOST_ROWS) -> Source:
        relation = self.relation(depth if self.chance(0.7) else depth - 1)
        if relation.rows > most_rows:
            relation = self.limited(relation, most_rows)
        return Source(self.random, relation, self.name("x"))

    def leaf(self) -> Relation:
        if self._ctes and self.chance(0.6):
            return self.random.choice(self._ctes)[0]
        if self.chance(0.03):
            return Relation("select * from (values (1, 's1'), (2, null), (null, 's2')) v(a, b)",
                            {"a": "int", "b": "text"}, 3)
        if self.chance(0.03):
            return Relation("select range as a from range(-1, 9)", {"a": "int"}, 10)
        return self.random.choices(self.tables, [0.5] + [1] * (len(self.tables) - 1))[0]

    def limited(self, relation: Relation, count: int, offset: int = 0) -> Relation:
        clauses = f"order by {self.ordering(list(relation.kinds))} limit {count}" + f" offset {offset}" * (offset > 0)
        return Relation(f"select * from ({relation.query}) {clauses}", relation.kinds, min(relation.rows, count))

    def define_cte(self, depth: int) -> None:
        body = self.set_operation(depth - 1) if self.chance(0.4) else self.relation(depth)
        name, hint = self.name("w"), self.random.choice(["", "", "materialized ", "materialized ", "not materialized "])
        self._ctes.append((Relation(name, body.kinds, body.rows, named=True), f"{name} as {hint}({body.query})"))

    def with_clause(self, depth: int) -> Relation:
        self.define_cte(max(depth, 1))
        body = self.random.choice([self.join, self.set_operation, self.subquery])(min(depth, 1))
        return Relation(f"with {self._ctes.pop()[1]} {body.sql}", body.kinds, body.rows)

    def filter(self, depth: int) -> Relation:
        source = self.source(depth)
        return self.select(self.some(source, 2, 4), f"from {source.sql}{self.where(source, 0.8)}", source.rows)

    def top(self, depth: int) -> Relation:
        return self.limited(self.relation(depth), self.random.choice([1, 5, 30, 200]), self.random.choice([0, 0, 3]))

    def distinct(self, depth: int) -> Relation:
        source = self.source(depth)
        if self.chance(0.6):
            return self.select(self.some(source), f"from {source.sql}", source.rows, "distinct ")
        order = self.ordering([column.sql for column in source.columns])
        prefix = f"distinct on ({self.random.choice(source.columns).sql}) "
        return self.select(self.some(source, 2, 4), f"from {source.sql} order by {order}", source.rows, prefix)

    def unnest(self, depth: int) -> Relation:
        source = self.source(depth)
        outputs = [*self.some(source), Value(f"unnest({source.of('list')})", "int")]
        return self.select(outputs, f"from {source.sql}", source.rows * 2)

    def condition(self, left: Source, right: Source, inequality: float) -> str:
        if self.chance(inequality):
            return f" {self.random.choice(['<', '>=', '<>'])} ".join(left.pair(right))
        terms = [
            (" is not distinct from " if self.chance(0.15) else " = ").join(f"({key})" for key in left.pair(right))
            for _ in range(self.random.choice([1, 1, 1, 1, 2]))
        ]
        if self.chance(0.2):
            terms.append(Expressions(self.random, left.columns + right.columns).predicate())
        return (" or " if self.chance(inequality / 3) else " and ").join(f"({term})" for term in terms)

    def join(self, depth: int) -> Relation:
        left = self.source(depth)
        right = self.source(depth, max(150_000 // (left.rows + 1), 1))
        kind = self.random.choice(["inner"] * 5 + ["left"] * 3 + ["right", "full", "full", "semi", "anti"])
        pairs = left.rows * right.rows
        if pairs < 2000 and self.chance(0.15):
            clause, rows = f"cross join {right.sql}", pairs
        else:
            clause = f"{kind} join {right.sql} on {self.condition(left, right, 0.25 * (pairs < 5000))}"
            rows = left.rows if kind in ("semi", "anti") else left.rows + right.rows + pairs // 8
        scope = Expressions(self.random, left.columns + ([] if kind in ("semi", "anti") else right.columns))
        # Join keys as outputs let the operator above reuse, or wrongly trust, the join's partitioning.
        keys = [column for column in scope.columns if column.sql in clause.rpartition(" on ")[2] and self.chance(0.6)]
        return self.select(keys[:2] + self.some(scope), f"from {left.sql} {clause}{self.where(scope, 0.15)}", rows)

    def asof(self, depth: int) -> Relation:
        left, inner = self.source(depth), self.source(depth)
        pair = [Value(inner.of("int"), "int"), Value(inner.of("int"), "int")]
        unique = self.select(pair, f"from {inner.sql}", inner.rows, "distinct ")
        right = Source(self.random, unique, self.name("x"))
        key, time = right.columns
        # DuckDB 1.5 itself matches some left rows whose ordering key is NULL, depending on the rows beside them.
        condition = f"coalesce({left.of('int', 0)}, 3) {self.random.choice(['>=', '<'])} {time.sql}"
        outputs = [*self.some(left), time]
        if self.chance(0.7):
            condition += f" and {left.of('int', 0)} = {key.sql}"
        kind = self.random.choice(["", "left "])
        return self.select(outputs, f"from {left.sql} asof {kind}join {right.sql} on {condition}", left.rows)

    def lateral(self, depth: int) -> Relation:
        outer, inner = self.source(depth, 500), self.source(depth, 500)
        rest = f"from {inner.sql} where {self.condition(outer, inner, 0.2)}"
        if self.chance(0.5):
            body = self.select([self.aggregate_call(inner)], rest, 1)
        else:
            body = self.select(self.some(inner), rest + " order by all limit 2", 2)
        right = Source(self.random, body, self.name("x"))
        return self.select(self.some(outer) + right.columns, f"from {outer.sql}, lateral {right.sql}", outer.rows * 2)

    def recursion(self, depth: int) -> Relation:
        """The step reads a plain table, since DuckDB 1.5 corrupts its heap on some steps that read a CTE."""
        seed, name = self.source(depth, 20), self.name("r")
        step = Source(self.random, self.random.choice(self.tables[:-1]), self.name("x"))
        first = f"select ({seed.of('int')})::hugeint as k, 0 as d from {seed.sql}"
        again = f"select distinct {step.of('int', 0)}, d + 1 from {name} join {step.sql} on k = {step.of('int', 0)}"
        body = f"{first} union {self.random.choice(['all', 'all', ''])} ({again} where d < 3)"
        return Relation(f"select * from (with recursive {name} as ({body}) from {name})", {"k": "int", "d": "int"}, 900)

    def subquery(self, depth: int) -> Relation:
        outer, inner = self.source(depth, 1000), self.source(depth, 500)
        probe, output = outer.pair(inner)
        correlated = f"from {inner.sql} where {self.condition(outer, inner, 0.2)}"
        rest = correlated if self.chance(0.4) else f"from {inner.sql}{self.where(inner, 0.5)}"
        negation, operator = self.random.choice(["", "not "]), self.random.choice(["<", ">=", "<>", "="])
        test = self.random.choice([
            f"{negation}exists (select 1 {correlated})",
            f"({probe}) {negation}in (select {output} {rest})",
            f"({probe}) {negation}in (select {output} {rest})",
            f"({probe}) {operator} {self.random.choice(['any', 'all'])} (select {output} {rest})",
            f"({probe}) {operator} (select max({output}) {rest})",
        ])
        outputs = self.some(outer, 1, 3)
        if self.chance(0.2):
            call = self.aggregate_call(inner)
            scalar = Value(f"(select {call.sql} {rest})", call.kind)
            return self.select([*outputs, scalar], f"from {outer.sql}", outer.rows)
        if self.chance(0.3):
            return self.select([*outputs, Value(f"({test})", "bool")], f"from {outer.sql}", outer.rows)
        alternative = f" or {outer.predicate()}" if self.chance(0.2) else ""
        return self.select(outputs, f"from {outer.sql} where {test}{alternative}", outer.rows)

    def aggregate_call(self, source: Expressions, windowed: bool = False) -> Value:
        argument = source.any()
        forms = [(form, gives) for form, takes, gives in AGGREGATES if not takes or argument.kind in takes]
        plain = [pair for pair in forms if pair[0].endswith(")")]
        keep = f" filter ({source.predicate()})" if self.chance(0.12) else ""
        form, gives = self.random.choice([
            pair for pair in (plain if windowed or keep else forms) if not (windowed and "order" in pair[0])
        ])
        return Value(form.format(argument.sql) + keep, gives or argument.kind)

    def aggregate(self, depth: int, inexact: bool = False) -> Relation:
        source = self.source(depth)
        keys = [] if self.chance(0.2) else self.keys(source, 1, 2)
        calls = [self.aggregate_call(source) for _ in range(self.random.randint(0 if keys else 1, 3))]
        if inexact:
            calls.append(Value(self.random.choice(INEXACT_AGGREGATES).format(source.of("int")), "double"))
        listed, rest = ", ".join(key.sql for key in keys), f"from {source.sql}{self.where(source)}"
        if keys and self.chance(0.2):
            sets = f"grouping sets (({listed}), ({keys[-1].sql}), ())"
            rest += f" group by {self.random.choice([f'rollup ({listed})', f'cube ({listed})', sets])}"
            calls += [Value(f"grouping({listed})", "int")] * self.chance(0.5)
        elif keys:
            rest += f" group by {listed}"
        having = f" having count(*) {self.random.choice(['> 1', '< 9'])}" if self.chance(0.12) else ""
        return self.select(keys + calls, rest + having, source.rows // 2 + 1 if keys else 1)

    def window_call(self, source: Source, total_order: bool) -> Value:
        keys = self.keys(source, 0, self.random.choice([1, 2]))
        window = f"partition by {', '.join(key.sql for key in keys)} " if keys else ""
        call, column = self.aggregate_call(source, windowed=True), self.random.choice(source.columns)
        if total_order:
            window += f"order by {self.ordering([column.sql for column in source.columns])}"
            forms = [("row_number()", "int", ""), ("ntile(3)", "int", ""), (f"lag({column.sql})", column.kind, ""),
                     (f"first_value({column.sql} ignore nulls)", column.kind, ROW_FRAMES[0]),
                     (call.sql, call.kind, self.random.choice(ROW_FRAMES))]
        elif self.chance(0.35):
            forms = [(call.sql, call.kind, "")]
        else:
            window += f"order by {self.ordering([column.sql])}"
            forms = [("rank()", "int", ""), ("dense_rank()", "int", ""),
                     (call.sql, call.kind, self.random.choice(PEER_FRAMES))]
        function, kind, frame = self.random.choice(forms)
        return Value(f"{function} over ({window} {frame})", kind)

    def window(self, depth: int) -> Relation:
        source = self.source(depth, 1500)
        calls = [self.window_call(source, self.chance(0.5))]
        rest = f"from {source.sql}"
        if self.chance(0.3):
            calls.append(self.window_call(source, False))
        if calls[0].kind == "int" and self.chance(0.25):
            return self.select(self.some(source) + calls[1:], f"{rest} qualify {calls[0].sql} <= 2", source.rows)
        return self.select(self.some(source) + calls, rest, source.rows)

    def large_table(self) -> Source:
        return Source(self.random, self.random.choice(self.tables[-2:]), self.name("x"))

    def join_totals(self, depth: int) -> Relation:
        """Aggregates of a large table's bare columns, by those of what it is joined to."""
        facts, other = self.large_table(), self.source(min(depth, 1), 40)
        kind = self.random.choice(["inner", "inner", "left", "right", "full"])
        keys = self.random.sample(other.columns, self.random.randint(0, 1))
        forms = ["count(*)", "count({})", "sum({})", "min({})", "max({})", "count(distinct {})"]
        calls = [Value(form.format(self.random.choice([facts, facts, facts, other]).of("int", 0)), "int")
                 for form in self.random.sample(forms, 2)]
        rest = f"from {facts.sql} {kind} join {other.sql} on {facts.of('int', 0)} = {other.of('int', 0)} group by all"
        return self.select(keys + calls, rest, 40)

    def several_totals(self, depth: int) -> Relation:
        """Aggregates of one large table, each under a filter of its own."""
        table, totals = self.random.choice(self.tables[-2:]), []
        for _ in range(self.random.randint(2, 4)):
            source = Source(self.random, table, self.name("x"))
            call = self.random.choice(["count(*)", "count({})", "sum({})", "max({})"]).format(source.of("int", 0))
            plain = f" where {source.of('int', 0)} {self.random.choice(['<', '>', '<>'])} {self.random.randrange(9)}"
            where = plain if self.chance(0.6) else self.where(source, 0.7)
            totals.append(Value(f"(select {call} from {source.sql}{where})", "int"))
        outer = self.source(depth, 40)
        return self.select([*self.some(outer), *totals], f"from {outer.sql}", outer.rows)

    def moving_window(self, depth: int) -> Relation:
        """A RANGE frame with offsets. Its partitions may be one large one among many."""
        source = self.source(depth, 1500)
        if not any(column.kind == "int" for column in source.columns):
            return self.select(self.some(source), f"from {source.sql}", source.rows)
        key = source.of("int", 0)
        partition = self.random.choice(["", "", f"partition by {key} % 2", f"partition by if({key} % 5 = 0, {key}, 1)"])
        bounds = ["9 preceding", "2 preceding", "current row", "1 following", "30 following"]
        start, end = (bounds[index] for index in sorted(self.random.sample(range(len(bounds)), 2)))
        order = self.ordering([source.of("int", 0)])
        call = self.aggregate_call(source, windowed=True)
        window = f"{call.sql} over ({partition} order by {order} range between {start} and {end})"
        return self.select([*self.some(source), Value(window, call.kind)], f"from {source.sql}", source.rows)

    def ranked(self, depth: int) -> Relation:
        """The first rows of a large table's groups."""
        source = self.large_table()
        order = self.ordering([source.of("int", 0)]) + ", " + self.ordering([column.sql for column in source.columns])
        function = self.random.choice(["row_number", "rank"])
        rank = f"{function}() over (partition by {source.of('bool')} order by {order})"
        return self.select(self.some(source), f"from {source.sql} qualify {rank} <= {self.random.randint(1, 2)}", 6)

    def set_operation(self, depth: int) -> Relation:
        operator = self.random.choice(SET_OPERATORS)
        source = self.source(depth)
        first = self.select(self.some(source, 2, 3), f"from {source.sql}{self.where(source)}", source.rows)
        if not operator.startswith("union") and self.chance(0.7):
            first = self.select(self.some(source, 1, 1), f"from {source.sql}", source.rows)
        branches = [first]
        for _ in range(self.random.choice([1, 1, 1, 2, 3])):
            source = self.source(depth - (len(branches) > 1))
            outputs = [Value(source.of(kind), kind) for kind in first.kinds.values()]
            branches.append(self.select(outputs, f"from {source.sql}{self.where(source)}", source.rows))
        sql = f" {operator} ".join(f"({branch.sql})" for branch in branches)
        return Relation(sql, first.kinds, sum(branch.rows for branch in branches))

    def outermost(self, depth: int) -> str:
        if self.chance(0.12):
            return self.aggregate(depth - 1, inexact=True).sql
        relation = self.relation(depth)
        names = list(relation.kinds)
        if relation.rows > 400 and self.chance(0.8):
            return f"select count(*) as n, sum(hash({', '.join(names)})) as digest from ({relation.sql})"
        if self.chance(0.6):
            return relation.sql
        order = self.ordering(self.random.sample(names, self.random.randint(1, len(names))))
        limit = self.random.choice(["", "", " limit 10", " limit 25 offset 2", " offset 4"])
        return f"select * from ({relation.sql}) order by {order}{limit}"
