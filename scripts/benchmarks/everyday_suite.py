"""Thirty queries of the kind that analysts run all day, and a web shop's events for them to read.

Events arrive in time order with random keys, so no table is clustered on a join or group key.
"""
import os
import shutil
from pathlib import Path

from harness import CACHE, Dataset, Oracle
from harness.oracle import literal
from harness.project import locked

EVENTS_AT_SCALE_1 = 8_000_000

TABLES = {
    "events": """
        select i as id, timestamp '2025-01-01' + to_seconds(i * 31536000 // {events}) as ts,
               (hash(i, 1) % {users})::bigint as user_id, (pow(hash(i, 2) % 1000 / 1000, 3) * 5000)::int as item_id,
               ['view', 'view', 'view', 'view', 'click', 'click', 'cart', 'buy'][1 + (hash(i, 3) % 8)::int] as kind,
               'https://shop.example/' || (pow(hash(i, 4) % 100000 / 100000, 4) * {events} / 2)::bigint as url,
               'c' || hash(i, 5) % 60 as country, (hash(i, 6) % 100000) / 100 as amount,
               (hash(i, 7) % 3000)::int as millis,
               if(hash(i, 8) % 2 = 0, 0, hash(i, 9) % {users})::bigint as referrer_id
        from range({events}) r(i)""",
    "users": """
        select i as user_id, 'user ' || md5(i::varchar) as name, 's' || hash(i, 1) % 12 as segment,
               date '2020-01-01' + (hash(i, 2) % 1800)::int as joined, case when i > 0 then i // 4 end as parent_id
        from range({users}) r(i) order by hash(i, 3)""",
    "items": "select i::int as item_id, 'g' || i % 40 as category, (i % 97)::int as weight from range(5000) r(i)",
}

QUERIES = {
    "count-all": "select count(*), min(ts), max(ts) from events",
    "point-in-time": "select count(*) from events where ts between '2025-03-03 10:00' and '2025-03-03 11:00'",
    "latest-rows": "select * from events order by ts desc, id desc limit 10",
    "wide-top-n": "select * from events where url like '%77%' order by amount desc, id limit 10",
    "group-small": "select country, kind, count(*), avg(amount) from events group by all",
    "group-users": "select user_id, count(*) n from events group by all order by n desc, user_id limit 10",
    "group-urls": "select url, count(*) n from events group by all order by n desc, url limit 10",
    "group-unique":
        "select id, user_id, count(*) n, sum(millis) s from events group by all order by s desc, id limit 10",
    "distinct-global": "select count(distinct user_id), count(distinct url) from events",
    "distinct-by-day": "select ts::date, count(distinct user_id), count(*) from events group by all",
    "distinct-approximate": "select approx_count_distinct(url) > 0 from events",
    "median-global": "select median(amount), quantile_cont(millis, 0.99) from events",
    "median-by-kind": "select kind, median(amount), quantile_disc(millis, 0.95) from events group by all",
    "quantile-approximate": "select approx_quantile(amount, 0.5) > 0 from events",
    "correlation": "select round(corr(amount, millis), 6), round(regr_slope(amount, millis), 6) from events",
    "arg-max": "select country, arg_max(url, id), mode(kind) from events group by all",
    "cube": "select country, kind, item_id % 10, sum(millis) from events group by cube (country, kind, item_id % 10)",
    "running-total": "select max(total), sum(total % 7) from (select sum(millis) over (order by id) total from events)",
    "global-rank": "select sum(r * millis) from (select millis, rank() over (order by amount) r from events)",
    "share-of-total": "select max(share) from (select millis / sum(millis) over () as share from events)",
    "top-per-group":
        "select country, id from events qualify row_number() over (partition by country order by amount desc, id) <= 3",
    "latest-per-user":
        """select count(*), sum(millis)
           from (from events qualify row_number() over (partition by user_id order by id desc) = 1)""",
    "sessions": """select count(*) filter (gap is null or gap > interval 30 day) from
                   (select ts - lag(ts) over (partition by user_id order by id) gap from events)""",
    "join-then-group": "select segment, count(*), sum(millis) from events join users using (user_id) group by all",
    "join-small-then-group":
        "select category, sum(millis * weight) from events join items using (item_id) group by all",
    "join-hot-key": "select segment, count(*) from events e join users u on e.referrer_id = u.user_id group by all",
    "funnel": """with v as (select user_id, min(ts) t from events where kind = 'view' group by all)
                 select count(distinct v.user_id), count(distinct b.user_id)
                 from v left join events b on b.user_id = v.user_id and b.kind = 'buy' and b.ts > v.t""",
    "retention": """with m as (select distinct user_id, date_trunc('month', ts) m from events)
                    select a.m, count(b.user_id), count(*) from m a
                    left join m b on a.user_id = b.user_id and b.m = a.m + interval 1 month group by all""",
    "as-of": """select count(*), sum(v.millis) from (from events where kind = 'buy') b
                asof join (from events where kind = 'view') v on b.user_id = v.user_id and b.id > v.id""",
    "hierarchy": """with recursive up as (select user_id, 0 depth from users where parent_id is null
                    union all select u.user_id, depth + 1 from users u join up on u.parent_id = up.user_id)
                    select depth, count(*) from up group by all""",
}


def dataset(scale: float, workers: int) -> Dataset:
    """One folder that every worker reads, written on first use and kept beside the TPC data."""
    directory = Path(os.environ.get("SKEIN_TPC_DATA", CACHE / "data")) / f"everyday-{scale:g}"
    events = int(EVENTS_AT_SCALE_1 * scale)
    with locked(directory):
        if not (directory / "data").exists():
            partial = directory / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            for table, select in TABLES.items():
                rows = select.format(events=events, users=events // 8)
                Oracle(threads=2).execute(f"copy ({rows}) to {literal(partial / f'{table}.parquet')}")
            partial.rename(directory / "data")
    oracle = Oracle(threads=2)
    oracle.add_views(directory / "data")
    return Dataset([directory / "data"] * workers, oracle)
