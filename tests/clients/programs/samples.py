"""What the Python programs share. Each is given a port, and prints what its client made of that server."""
import datetime as dt
import sys
import uuid
from decimal import Decimal

PORT = int(sys.argv[1])
URL = f"postgresql://postgres@127.0.0.1:{PORT}/postgres"

# The first row of the table `every`.
VALUES = {
    "flag": True, "small": -32768, "whole": 2147483647, "big": -9007199254740993, "money": Decimal("-12345.0670"),
    "single": 1.5, "wide": 0.1 + 0.2, "words": "it's \\ \"ünï\"", "bytes": b"\0\xff'AB",
    "day": dt.date(1999, 12, 31), "clock": dt.time(23, 59, 58, 250000),
    "moment": dt.datetime(1969, 7, 20, 20, 17, 40, 1),
    "instant": dt.datetime(2024, 2, 29, 12, tzinfo=dt.timezone(dt.timedelta(hours=2))),
    "span": dt.timedelta(days=3, seconds=14706.5), "key": uuid.UUID("f47ac10b-58cc-4372-a567-0e02b2c3d479"),
    "numbers": [1, None, 3], "labels": ["a,b", "NULL", "", 'q"\\', None], "prices": [Decimal("1.50"), Decimal("22.25")],
}
TABLES = "select table_name, table_type from information_schema.tables where table_schema = 'public' order by 1"
