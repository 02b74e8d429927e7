"""Queries written by hand, in the .sql files of this folder, and the tables that they read."""
import re
from pathlib import Path


def rows_of(name: str, count: int, step: int) -> str:
    return f"""
        select (i * 7 % 501)::integer as a, if(i % 23 = 0, null, i * {step} % 307)::integer as b,
               '{name}' || i as name, (i % 97 * 0.5)::decimal(9, 2) as price,
               date '2023-12-20' + (i % 31)::integer as day
        from range({count}) r(i)"""


TABLES = {
    "t": rows_of("t", 400, 13),
    "s": rows_of("s", 250, 11),
    "d": "select i::integer as k, 'label ' || i % 4 as label from range(12) r(i)",
    "nothing": rows_of("nothing", 0, 1),
}


def load(*families: str) -> dict[str, str]:
    """Each query of those files, under the comment that heads it."""
    shapes: dict[str, str] = {}
    for family in families:
        text = Path(__file__).with_name(f"{family}.sql").read_text()
        shapes |= {f"{family}: {name}": sql for name, sql in re.findall(r"(?ms)^-- (.*?)\n(.*?);$", text)}
    return shapes
