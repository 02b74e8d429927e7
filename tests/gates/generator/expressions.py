"""Random scalar expressions that cannot overflow, fail or depend on the order of evaluation.

Doubles stay multiples of 1/4, so their sums are exact in any order and may serve as keys.
"""
import re
from dataclasses import dataclass
from random import Random

KINDS = ("int", "int", "int", "int", "decimal", "double", "text", "text", "date", "bool", "list")
NUMERIC = ("int", "decimal", "double")

LITERALS = {
    "int": ["0", "1", "2", "3", "-1", "7", "20", "5::bigint", "null::integer"],
    "decimal": ["0.0", "1.5", "2.00", "-0.25", "10.125"],
    "double": ["0::double", "1::double", "2.5::double", "-0.75::double"],
    "text": ["''", "'s1'", "'s2'", "'it''s'", "'a string past twelve bytes 3'", "null::varchar"],
    "date": ["date '2000-02-27'", "date '2000-03-01'", "date '1969-12-31'"],
    "bool": ["true", "false", "null::boolean"],
    "list": ["[1, 2]", "[0]", "[]::integer[]"],
}

# <kind> stands for an operand of that kind.
FORMS = {
    "int": [
        "(<int>::bigint + <int>)", "(<int>::bigint - <int>)", "(<int> % 5)", "(<int> // 3)", "(-<int>::bigint)",
        "((<int> % 10)::integer * (<int> % 10))", "abs(<int>::bigint)", "length(<text>)", "day(<date>)",
        "<bool>::integer", "len(<list>)", "(<list>)[1]", "floor(<decimal>)::bigint",
    ],
    "decimal": ["(<decimal> + <decimal>)", "(<int> % 1000)::decimal(12, 1)", "round(<decimal>, 1)", "(-<decimal>)"],
    "double": ["(<double> + <double>)", "(<int> % 1000)::double", "(<double> * -1)", "floor(<double>)"],
    "text": ["left(<text> || <text>, 40)", "upper(<text>)", "right(<text>, 2)", "<int>::varchar", "<date>::varchar"],
    "date": ["(<date> + (<int> % 40)::integer)", "last_day(<date>)"],
    "bool": [
        "(<bool> and <bool>)", "(<bool> or <bool>)", "(<bool> or <bool>)", "(not <bool>)", "(<text> like '%1%')",
        "(<int> between -2 and 9)", "(<int> in (0, 1, 2, 5, 8, 13, 21))", "(<int> not in (1, 4))",
        "(<int> % 2 = 0)", "list_contains(<list>, 1)",
    ],
    "list": ["[coalesce(<int> % 3, 0)::integer]", "list_sort(<list>)", "(<list>)[:1]"],
}
GENERIC_FORMS = ["coalesce(<>, <>)", "case when <bool> then <> else <> end", "nullif(<>, <>)", "greatest(<>, <>)"]
COMPARISONS = ["<", "<=", ">", ">=", "<>", "<>", "is distinct from", "="]


@dataclass(frozen=True)
class Value:
    sql: str
    kind: str


class Expressions:
    def __init__(self, random: Random, columns: list[Value]) -> None:
        self.random = random
        self.columns = columns

    def of(self, kind: str, depth: int = 1) -> str:
        """Mostly a plain column, since partitioning is tracked through those."""
        matching = [column.sql for column in self.columns if column.kind == kind]
        if matching and (depth <= 0 or self.random.random() < 0.6):
            return self.random.choice(matching)
        if depth <= 0:
            return f"({self.random.choice(LITERALS[kind])})"
        form = self.random.choice(FORMS[kind] if self.random.random() < 0.75 else GENERIC_FORMS)
        return re.sub(r"<([a-z]*)>", lambda slot: self.of(slot[1] or kind, depth - 1), form)

    def any(self) -> Value:
        if self.random.random() < 0.7:
            return self.random.choice(self.columns)
        kind = self.random.choice(self.columns).kind if self.random.random() < 0.7 else self.random.choice(KINDS)
        return Value(self.of(kind, 2), kind)

    def predicate(self) -> str:
        column = self.random.choice(self.columns)
        roll = self.random.random()
        if roll < 0.15:
            return f"{column.sql} is {self.random.choice(['not null', 'not null', 'null'])}"
        if roll < 0.4 or column.kind == "list":
            return self.of("bool", 2)
        other = Expressions(self.random, [c for c in self.columns if c != column]).of(column.kind)
        return f"{column.sql} {self.random.choice(COMPARISONS)} {other}"

    def pair(self, other: "Expressions") -> tuple[str, str]:
        """Two comparable keys, one over each side; often of different numeric types."""
        shared = [c.kind for c in self.columns if c.kind != "list" and any(o.kind == c.kind for o in other.columns)]
        kind = self.random.choice(shared or ["int"])
        others = [c.kind for c in other.columns if c.kind in NUMERIC]
        mixed = kind in NUMERIC and others and self.random.random() < 0.25
        depth = int(not shared or self.random.random() < 0.3)
        return self.of(kind, depth), other.of(self.random.choice(others) if mixed else kind, depth)
