-- global aggregates as branches
select sum(a) as total from t union all select sum(a) from s union all select count(*) from nothing;

-- sum over global aggregates
select sum(total) as total, count(*) as n from (select sum(a) as total from t union all select sum(b) from s union all select sum(k) from d);

-- broadcast joins as branches under a rollup
select channel, label, sum(b) as total from (
  select 't' as channel, label, b from t join d on t.a % 10 = d.k
  union all select 's', label, b from s join d on s.a % 10 = d.k) group by rollup (channel, label);

-- ranked branches
select * from (select 't' as side, a, rank() over (order by b, a) as place from t
  union all select 's', a, rank() over (order by b desc, a) from s) where place <= 5 order by side, place, a;

-- branch with an empty scan
select count(*) as n, sum(a) as total from (select a from t union all select a from nothing union all select a from s);

-- only empty branches
select count(*) as n, sum(a) as total from (select a from nothing union all select a from t where a + b < -5);

-- the same table in every branch
select a % 3 as k, count(*) as n from (select a from t union all select a from t union all select b from t) group by 1;

-- constants and generators among scans
select count(*) as n, sum(a) as total from (select a from t union all values (1), (2) union all select * from range(5) union all select k from d);

-- top rows of each branch
(select a, b from t order by b desc, a limit 3) union all (select a, b from s order by b, a limit 4 offset 2);

-- top rows of the union
select a, name from t union all select a, name from s order by a desc nulls last, name limit 7 offset 3;

-- unions on both sides of a join
select count(*) as n, sum(x.b + y.a) as total from (select a, b from t union all select a, b from s) x
  join (select a, b from s union all select k, k from d) y on x.a = y.b;

-- union as the build side of an anti join
select k from d where not exists (select 1 from (select a from t union all select b from s) u where u.a = d.k * 50);

-- union under a full join
select count(*) as n, count(u.a) as left_rows, count(d.k) as right_rows from (select a from t union all select a from s) u full join d on u.a = d.k * 60;

-- nested unions of mixed types
select x, count(*) as n from (select a % 4 as x from t union all (select price % 2 from s union all (select k from d union select 1.5))) group by x;

-- grouped branches grouped again
select k, sum(n) as n from (select a % 9 as k, count(*) as n from t group by 1 union all select b % 9, count(*) from s group by 1) group by k;

-- window over a union
select a, count(*) over (partition by a) as n from (select a from t union all select b from s) where a < 10;

-- union by name
select count(a) as a, count(k) as k, count(*) as n from (select a from t union all by name select k from d);

-- a chain of joins over many branches
with u as not materialized (select a, b from t union all select a, b from s union all select k, k from d union all select b, a from t)
select count(*) as n from (from u where a < 40) u1 join u u2 on u1.a = u2.b join u u3 on u2.a = u3.a and u3.b < 50;
