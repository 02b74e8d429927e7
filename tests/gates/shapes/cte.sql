-- union at the top
with c as materialized (select a, b from t union all select a, b from s)
select c1.a, count(*) as n, sum(c2.a) as total from c c1 join c c2 on c1.a = c2.b group by 1;

-- union under a projection
with c as materialized (select a + 1 as a, b * 2 as b from (select a, b from t union all select a, b from s))
select count(*) as n, sum(c1.b - c2.a) as total from c c1 join c c2 on c1.a = c2.b;

-- union under a filter
with c as materialized (select * from (select a, b from t union all select a, b from s) where (a + b) % 3 > 0)
select count(*) as n, sum(c1.b - c2.a) as total from c c1 left join c c2 on c1.a = c2.b;

-- union on the probe side of a join
with c as materialized (select u.a, u.b, d.label from (select a, b from t union all select a, b from s) u join d on u.b % 10 = d.k)
select c1.label, count(*) as n, max(c2.label) as other from c c1 join c c2 on c1.a = c2.b group by 1;

-- union on the probe side of a join that preserves its build side
with c as materialized (select u.a, d.k from (select a, b from t union all select a, b from s) u right join d on u.b % 7 = d.k)
select count(*) as n, count(c1.a) as matched, sum(c2.k) as total from c c1 join c c2 on c1.k = c2.a;

-- nested
with c as materialized (select a, b from t union all select a, b from s),
     e as materialized (select c1.a, c2.b from c c1 join c c2 on c1.b = c2.a where c1.a % 4 = 0)
select count(*) as n, sum(e1.b + e2.a) as total from e e1 join e e2 on e1.a = e2.b;

-- diamond
with c as materialized (select a, b from t union all select a, b from s),
     l as materialized (select a, sum(b) as total from c group by a),
     r as materialized (select b, count(*) as n from c group by b)
select l.a, total, n, (select max(total) from l) as most, (select min(n) from r) as least from l join r on l.a = r.b where l.a < 40;

-- reader pinned by its own scan
with c as materialized (select a, b from t union all select a, b from s)
select 'joined' as tag, count(*) as n, sum(s.a) as total from s join c on s.b = c.a where c.b < 30
union all select 'alone', count(*), sum(b) from c;

-- single reader
with c as materialized (select a, b from t union all select a, b from s)
select a, row_number() over (order by a, b) as position from c where b = (select max(b) from c) or a < 5;

-- untwisted readers
with c as materialized (select a, b from t union all select a, b from s)
select a % 5 as k, sum(b) as total from (select a, b from c union all select a, b from t union all select b, a from c) group by 1;

-- reader pruned away
with c as materialized (select a, b from t union all select a, b from s)
select count(*) as n from c union all select count(*) from c where 1 = 0 union all select a from c where false;

-- every reader pruned away
with c as materialized (select a, b from t union all select a, b from s)
select count(*) as n from (select a from c where false union all select b from c limit 0);

-- reader stopped by limit
with c as materialized (select a, b from t union all select a, b from s)
select (select count(*) from (select a from c limit 3)) as few, count(*) as n from c;

-- reader behind an empty build side
with c as materialized (select a, b from t union all select a, b from s)
select count(*) as n from c join (select k from d where k % 20 = 19) e on c.a = e.k union all select count(*) from c;

-- readers that want different columns
with c as materialized (select a, b, name from t union all select a, b, name from s)
select (select sum(a) from c) as a, (select max(name) from c) as name, (select count(*) from c) as n;

-- readers that want different distributions
with c as materialized (select a, b from t union all select a, b from s)
select x.a, x.n, y.n from (select a, count(*) as n from c group by a) x join (select b, count(*) as n from c group by b) y on x.n = y.n and x.a = y.b + 1;

-- hashed producer joined on its key
with c as materialized (select a, sum(b) as total from (select a, b from t union all select a, b from s) group by a)
select c1.a, c1.total + c2.total as twice from c c1 join c c2 using (a) where c1.a < 50;

-- producer with a constant branch and a global aggregate
with c as materialized (select a, b from t union all select 1, 2 union all select min(a), max(b) from s)
select count(*) as n, sum(c1.b) as total from c c1 join c c2 on c1.a = c2.b;

-- empty producer
with c as materialized (select a, b from t where a + b < -5 union all select a, b from s where a + b < -5)
select count(*) as n, sum(c1.a) as total from c c1 full join c c2 on c1.a = c2.b;

-- volatile producer
with c as (select a, random() as x from t union all select a, random() from s)
select count(*) as n, (select count(*) from (select a, x from c except all select a, x from c)) as changed from c c1 join c c2 using (a, x);

-- producer that keeps any rows
with c as materialized (select name from (select name from t union all select name from s) limit 50)
select count(*) as n from c c1 join c c2 using (name);

-- readers in correlated subqueries
with c as materialized (select a, b from t union all select a, b from s)
select count(*) as n, sum(a) as total from c where b > (select avg(b) from c i where i.a % 7 = c.a % 7) and a not in (select b from c where b < 20);
