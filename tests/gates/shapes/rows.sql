-- every row sorted
select a, b, name from t union all select a, b, name from s order by b desc nulls first, a, name;

-- sorted by what is not selected
select name from t order by day desc, price, name;

-- sorted under a collation
select name, if(a % 2 = 0, upper(name), name) as mixed from t order by mixed collate nocase;

-- sorted on few values
select a % 2 as k, name from t order by 1;

-- offset alone
select name from t order by name offset 390;

-- limit without order
select name from t limit 5 offset 2;

-- limit past the end
select count(*) as n from (select a from t limit 100000 offset 10);

-- numbered in the order of a subquery
select name, row_number() over () as position from (select name from t order by a desc, name) qualify position % 50 = 0;

-- unnest
select name, unnest(range(a % 4)) as item from t where a < 30;

-- lateral unnest
select item, count(*) as n from t, unnest([a % 3, b % 3]) u(item) group by 1;

-- values and range
select v.label, count(*) as n from (values (1, 'one'), (2, 'two'), (null, 'none')) v(k, label) left join t on t.b % 3 = v.k, range(3) group by 1;

-- no table
select 1 + 1 as two, (select count(*) from range(10)) as ten;

-- samples
select (select count(*) from t using sample 17 rows) as some_rows, (select count(*) from s using sample 100 percent (bernoulli)) as every_row;

-- lambdas
select name, list_transform([a, b], lambda x: x + t.a) as shifted, list_filter(range(a % 5), lambda x: x % 2 = 0) as evens from t where a < 20;

-- structs, maps and JSON through an exchange
select x.packed, x.packed.a as a, x.pairs, x.document, x.document ->> 'name' as name
from (select b, {'a': a, 'days': [day]} as packed, map {name: price} as pairs, json_object('name', name) as document from t) x join d on x.b = d.k;

-- other types through an exchange
select x.* from (select b, name::blob as bytes, md5(name)::uuid as id, day + to_seconds(a) as moment, to_days(a) as span, time '01:02:03' + to_minutes(a) as clock,
  a::hugeint * 10000000000000000000 as huge, (a / 8)::float as single, a % 2 = 0 as even, [name, null] as names from t) x join d on x.b = d.k;

-- repeated and awkward column names
select t.a, s.a, t.b + 1, 'x' as "a ""quoted"" name" from t join s on t.a = s.b where t.a < 20;

-- recursion beside a distributed join
with recursive walk(node, hops) as (select 1, 0 union select s.b, hops + 1 from walk join s on s.a % 100 = node % 100 where hops < 3)
select hops, count(*) as n, sum(t.b) as total from walk join t on t.a = walk.node group by 1;
