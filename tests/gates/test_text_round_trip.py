"""Random tables, written across several files in random dialects, come back exactly or name what is unclear."""
import datetime
import gzip
import json
import random
import re
from dataclasses import dataclass

import psycopg
import pytest

from harness import Cluster

WORDS = ["a", "Zoë", "x,y", "p;q", "r|s", "t\tu", '"', "5\" disk", "it's", "\n", "\r\n", "\\", "#", "1", " "]
# Each is an ambiguity that the files really have, and each message names the option that settles it.
UNCLEAR = re.compile(r'set "(decimal|delimiter|header|skip|footer)"|"date_order"')


def text(chance):
    return "w" + "".join(chance.choices(WORDS, k=chance.randrange(4))) + "z"


KINDS = {
    "integer": lambda chance: chance.randint(-10 ** chance.randrange(1, 12), 10 ** chance.randrange(1, 12)),
    "fraction": lambda chance: round(chance.uniform(-9, 10 ** chance.randrange(1, 8)), chance.randrange(1, 5)),
    "flag": lambda chance: chance.random() < 0.5,
    "date": lambda chance: datetime.date(2020, 1, 1) + datetime.timedelta(chance.randrange(2000)),
    "time": lambda chance: datetime.datetime(2020, 1, 1) + datetime.timedelta(0, chance.randrange(10 ** 8)),
    "text": text,
}


@dataclass
class Habits:
    """How one table's writer spells values."""

    mark: str
    group: str
    date: str
    time: str
    flags: tuple

    @classmethod
    def draw(cls, chance):
        mark = chance.choice("..,")
        return cls(
            mark,
            chance.choice(["", "", "," if mark == "." else "."]),
            chance.choice(["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%-m/%-d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%B %-d, %Y"]),
            chance.choice([" %H:%M:%S", " %-I:%M:%S %p"]),
            chance.choice([("false", "true"), ("FALSE", "TRUE"), ("f", "t")]),
        )

    def spell(self, value):
        if isinstance(value, bool):
            return self.flags[value]
        if isinstance(value, float):
            return f"{value:,}".translate({ord(","): self.group, ord("."): self.mark})
        if isinstance(value, datetime.date):
            return value.strftime(self.date + (self.time if isinstance(value, datetime.datetime) else ""))
        return "" if value is None else str(value)


def as_csv(chance, habits, names, rows):
    delimiter, ending = chance.choice(",,;\t|"), chance.choice(["\n", "\n", "\r\n", "\r"])
    always = chance.random() < 0.3
    # Backslashes before quotes can be told from RFC 4180 only where they break it.
    texts = [value for row in rows for value in row if isinstance(value, str)]
    spark = chance.random() < 0.5 and any(re.search(r'(?<![\\"])"[a-z]', value) for value in texts)

    def field(value):
        if not (always or set(value) & {delimiter, '"', "\n", "\r"}):
            return value
        return '"' + (re.sub(r'(["\\])', r"\\\1", value) if spark else value.replace('"', '""')) + '"'

    lines = [delimiter.join(map(field, line)) for line in [names, *([habits.spell(v) for v in row] for row in rows)]]
    if rows and chance.random() < 0.2:
        lines.insert(0, chance.choice(["Sales report", "Sales report" + delimiter * (len(names) - 1), "# by Ann"]))
    if chance.random() < 0.2:
        lines.insert(chance.randrange(len(lines)), chance.choice(["", delimiter * (len(names) - 1)]))
    return ".tsv" if delimiter == "\t" else ".csv", ending.join(lines) + chance.choice(["", ending])


def as_json(chance, habits, names, rows):
    keeps_nulls, indent = chance.random() < 0.5, chance.choice([None, None, 2])
    objects = [{name: value for name, value in zip(names, row) if keeps_nulls or value is not None} for row in rows]
    options = {"default": habits.spell, "ensure_ascii": chance.random() < 0.5, "indent": indent}
    if chance.random() < 0.3:
        return ".json", json.dumps(objects, **options)
    return ".jsonl", chance.choice(["\n", "\r\n"]).join(json.dumps(each, **options) for each in objects)


def write_table(chance, folders, table):
    kinds = chance.choices(list(KINDS), k=chance.randint(1, 5))
    names = ["id", *(f"{kind}_{index}" for index, kind in enumerate(kinds))]
    habits, everything = Habits.draw(chance), []
    for number in range(chance.randint(1, 4)):
        columns = [(KINDS[kind], chance.choice([0, 0, 0.3, 1]) if number else 0) for kind in kinds]
        rows = [
            (len(everything) + index, *(None if chance.random() < nulls else draw(chance) for draw, nulls in columns))
            for index in range(chance.choice([1, 2, 5, 30] + [0] * (number > 0)))
        ]
        everything += rows
        order = chance.sample(range(len(names)), len(names))
        form = chance.choice([as_csv, as_csv, as_json])
        extension, content = form(chance, habits, [names[i] for i in order], [[row[i] for i in order] for row in rows])
        encoded = content.encode(chance.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]))
        packed = chance.random() < 0.2
        path = chance.choice(folders) / table / f"{number}{extension}{'.gz' * packed}"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(encoded) if packed else encoded)
    return names, everything


@pytest.mark.parametrize("seed, count", [(0, 60), pytest.param(1, 600, marks=pytest.mark.full)])
def test_tables_come_back(tmp_path_factory, seed, count):
    folders = [tmp_path_factory.mktemp("w0"), tmp_path_factory.mktemp("w1")]
    tables = {f"t{n}": write_table(random.Random(f"{seed} {n}"), folders, f"t{n}") for n in range(count)}
    wrong, unclear = {}, 0
    with Cluster(folders) as cluster:
        for table, (names, rows) in tables.items():
            try:
                found = cluster.rows(f"select {', '.join(names)} from {table} order by id")
            except psycopg.Error as error:
                unclear += 1
                if not UNCLEAR.search(str(error)):
                    wrong[table] = str(error)
            else:
                if found != rows:
                    wrong[table] = next((pair for pair in zip(found, rows) if pair[0] != pair[1]), "rows are missing")
    assert not wrong, f"in {folders}"
    assert unclear <= count * 0.15
