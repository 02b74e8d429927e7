-- inner on two keys
select t.name, s.name from t join s on t.a % 50 = s.a % 50 and t.b = s.b;

-- left with a residual
select count(*) as n, count(s.a) as matched from t left join s on t.a = s.b and t.b < s.a;

-- right from a small side
select d.k, count(t.a) as n from t right join d on t.a = d.k * 70 group by 1;

-- full, grouped by each key
select t.a is null as no_left, s.b is null as no_right, count(*) as n from t full join s on t.a = s.b group by all;

-- full joins in a chain
select count(*) as n, count(t.a) as t, count(s.a) as s, count(k) as d from t full join s on t.a = s.b full join d on s.b is not distinct from d.k;

-- full on an inequality
select count(*) as n, count(x.k) as left_rows, count(t.a) as right_rows from d x full join t on x.k > t.a + 3;

-- semi and anti
select 'semi' as kind, count(*) as n from t semi join s on t.a = s.b union all select 'anti', count(*) from t anti join s on t.a = s.b;

-- semi and anti from a small side
select k, 'semi' as kind from d semi join t on d.k * 30 = t.b union all select k, 'anti' from d anti join t on nullif(d.k, 3) * 30 = t.b;

-- semi and anti from a small side, with a residual
select k, 'semi' as kind from d semi join t on d.k = t.b % 20 and t.a < d.k * 3 union all select k, 'anti' from d anti join t on d.k = t.b % 20 and t.a + d.k < 20;

-- null-safe
select count(*) as n from t join s on t.b is not distinct from s.b;

-- inequality
select count(*) as n, sum(t.a - s.a) as total from t join s on t.a between s.a and s.a + 1;

-- disjunction
select count(*) as n from t left join d on t.a = d.k or t.b = d.k;

-- cross
select count(*) as n, sum(t.a * d.k) as total from t, d;

-- keys of different types
select count(*) as n from t join s on -t.a = -s.price join d on d.k::double = t.b % 12;

-- asof
select t.name, p.day from t asof join (select distinct day from s) p on t.day >= p.day where t.a < 30;

-- asof left with a key
select t.name, p.day from t asof left join (select distinct b % 5 as k, day from s) p on t.b % 5 = p.k and t.day > p.day where t.a < 30;

-- not in with a null in the subquery
select count(*) as n from t where a not in (select b from s);

-- not in with nulls in the probe
select count(*) as n from t where b not in (select b from s where b is not null);

-- not in an empty subquery
select count(*) as n from t where b not in (select b from s where a + b < -5);

-- in as a value
select b in (select b from s where a < 100 or b is null) as found, b in (select k from d) as small, count(*) as n from t group by all;

-- in with two columns
select (a % 10, b % 10) in (select a % 10, b % 7 from s where a < 60) as found, count(*) as n from t group by 1;

-- any and all
select a > all (select b from s where b < 200) as above, b < any (select k from d) as below, count(*) as n from t group by all;

-- correlated exists under a disjunction
select count(*) as n from t where exists (select 1 from s where s.b = t.a and s.a <> t.b) or not exists (select 1 from d where k = t.b % 30);

-- correlated count of nothing
select k, (select count(*) from t where t.a = d.k * 70) as n from d;

-- correlated on an inequality
select k, (select sum(a) from s where s.b < d.k) as total from d;

-- correlated two levels deep
select k from d where exists (select 1 from t where t.b = d.k and t.a > (select min(a) from s where s.b % 10 = d.k));

-- correlated with a limit
select k, (select name from t where t.b % 10 = d.k order by a desc, name limit 1) as top from d;

-- lateral
select d.k, x.a from d, lateral (select a from s where s.b % 12 = d.k order by a limit 2) x;

-- scalar subquery with no row
select k, (select a from nothing) as a, (select name from t where t.name = 't' || d.k) as name from d;

-- intersect and except
select 'intersect' as kind, * from (select b from t intersect select b from s) union all select 'except', * from (select b from t except select b from s);

-- intersect all and except all
select 'intersect' as kind, * from (select b % 9 as k from t intersect all select b % 7 from s)
union all select 'except', * from (select b % 9 from t except all select b % 7 from s);

-- an uncorrelated NOT IN inside a correlated subquery
select name from t x where a = (select max(a) from (select * from t where b not in (select a from s where a is not null)) z
  where x.a = z.a and x.b is not null) or a > 20;

-- an inequality whose other side has narrow bounds
select 'below' as kind, count(*) as n, sum(t.a) as total from t join d on t.b % 12 = d.k and t.a < d.k
union all select 'at most', count(*), sum(t.b) from t join d on t.b <= d.k
union all select 'mirrored', count(*), sum(t.a) from d join (t left join s using (b)) on d.k >= t.a
union all select 'exists', count(*), sum(b) from t where exists (from d where t.b <= d.k)
union all select 'not exists', count(*), sum(b) from t where not exists (from d where t.b <= d.k)
union all select 'at least', count(*), sum(t.a) from t join (from s where a > 0) s on t.a >= s.b and t.day > s.day;

-- asof between bare inputs, below an aggregate
select count(*) as n, sum(q.k) as total from (select a from t where a < 9 group by a) p asof join (select k from d) q on p.a >= q.k;

-- asof with a further predicate
select count(*) as n, sum(q.k) as total from (select a from t where a < 40 group by a) p
asof join (select k from d) q on p.a >= q.k and (p.a + q.k) % 2 = 0;

-- the first rows of a full join, nulls first
select x.a, x.name from t x full join t y on x.a // 20 = y.a // 20 order by x.a nulls first, x.name limit 5;
