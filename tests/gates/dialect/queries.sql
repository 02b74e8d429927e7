select * from people order by id
select p.*, 1 from people p order by id
select Id, NAME, Age AS Years, age as "Years Old" from People order by 1
select 1, 'a', 1.5, true, null, -1, 1+1, (select 1), (select max(id) from people), exists(select 1)
select count(*), sum(age), min(name), coalesce(max(age),0), nullif(1,2), greatest(1,2), array[1], row(1,2) is null from people
select id::text, age::bigint, 1::int, '1'::numeric, 1::float8, 'a'::varchar, cast(1 as smallint), date '2024-01-01', interval '1 day' from people order by id
select case when age>30 then 1 end, case when age>30 then 1 else age end, (case when true then 1 end)::text from people order by id
select trim(name), trim(leading 'A' from name), substring(name from 1 for 2), position('a' in name), extract(year from born), tags[1] from people order by id
select '2024-01-01'::timestamp with time zone, '2024-01-01'::timestamp without time zone, 1::double precision, 't'::boolean, 1::real, 1::decimal
select date_trunc('day', ts) at time zone 'UTC', current_date is null, array(select 1) from events where event_id=1
select extract(year from born) label, count(*) value from people group by 1 order by 1
select * from (values (1,'a'),(2,'b')) v
values (1,'a'),(2,null) order by 2 desc
select column2 from (values (1,'a')) v
table teams
select * from people p cross join teams t right join teams u on t.id=u.id+1 order by 1,p.name,t.id,u.id
select p.name, t.title from people p left join (teams t join teams u on u.id=t.id) on t.id=p.team order by p.id
select p.id, t.id, u.id from people p left join (teams t cross join teams u) on t.id=p.team and u.id=1 order by 1
select * from people join teams using (id) order by id
select * from people natural left join teams order by id
select id, name, title from people full join teams using (id) order by id desc
select p.name, t.title from people p full join teams t on t.id=p.team order by 1 desc, 2 desc
select a.id, b.id from people a, people b where a.age/10=b.age/10 and a.id<b.id order by 1,2
select p.id, x.half from people p, lateral (select p.age/2 as half) x order by 1
select p.id, x.n/2 from people p left join lateral (select count(*) n from people q where q.age/2<p.age/2) x on true order by 1
select id, (select sum(q.age)/p.id from people q where q.team=p.team) from people p order by 1
select id, (select p.age)/7 from people p order by 1
select a/2, b/2 from (select id, salary from people) t(a,b) order by 1,2
select t.id, count(p.*) from teams t left join people p on p.team=t.id group by 1 order by 1
select t.id, count(p) from teams t left join people p on p.team=t.id group by 1 order by 1
select count(v.*), count(*) from (values (null::int),(1)) v(x)
select t.id from teams t left join people p on p.team=t.id where p is null
select team, count(*) from people group by team having count(*)/2>0 order by team desc
select age/10 as decade, count(*) from people group by decade order by decade desc
select age/10, count(*) from people group by age/10 order by age/10
select sum(age)/count(*) + team/2 from people group by team order by team
select team, active, count(*), grouping(team, active) from people group by cube(team, active) order by 4,1,2
select team, sum(salary) from people group by grouping sets ((team),()) order by 1 desc, 2
select team, grouping(team)/2 from people group by rollup(team) order by 1,2
select count(*) from people group by ()
select distinct team from people order by 1 desc
select distinct on (team) team, name from people order by team desc, age desc
select name from people order by age desc, id
select name from people order by age desc nulls last, id
select name from people order by age nulls first, id
select name from people order by age desc limit 2 offset 1
select name from people order by id limit all offset 4
select name from people order by id offset 1 rows fetch first 2 rows only
select name from people order by id limit null
select id from people order by team fetch first 1 rows with ties -- refused
select name from people order by name collate "C" desc
select id from people order by age using < -- refused
select id from people union select id from teams order by 1 desc
select team from people intersect all select team from people where age>25 order by 1 desc
select team from people except select id from teams where id>1 order by 1
select 1 union all select 2 intersect select 3
select sum(salary)/7 from people union all select sum(salary) from people order by 1
select n/2 from (select 1 n union all select 2.5) t order by 1
with t as (select age/2 h from people) select h/2 from t order by 1
with t(a) as materialized (select age from people), u as not materialized (select a/3 b from t) select sum(b)/count(*) from u
with recursive t(n) as (select 100 union all select n/3 from t where n>0) select n from t order by 1
with recursive f(a,b) as (values (0,1) union all select b,a+b from f where b<50) select a from f order by 1
with recursive r as (select id, boss, name::text path from people where boss is null union all select p.id, p.boss, r.path||'/'||p.name from people p join r on p.boss=r.id) select path from r order by 1
with recursive r(id, seen) as (select 1, array[1] union all select p.id, seen||p.id from people p join r on p.boss=r.id where not p.id=any(seen)) select * from r order by 1
with recursive r(n) as (select 1 union all select n+1 from r where n<3) search depth first by n set o select n from r -- refused
with people as (select 7 as age) select age/2 from people
select id from people where exists (select 1 from teams t where t.id=team/2) order by 1
select id from people where team in (select id/2 from teams) order by 1
select id from people where age not in (select age from people where id>3) order by 1
select id from people where age > all (select age/2 from people where age is not null) order by 1
select id from people where age = some (select age from people where team=1) order by 1
select id from people where (team, active) in (select id, true from teams) order by 1
select array(select age from people order by age desc)
select * from generate_series(1,10,3)
select g/2 from generate_series(1,3) g
select generate_series from generate_series(3,1,-1)
select * from generate_series(1.0,2.0,0.25) g
select * from generate_series(1,2) with ordinality
select * from generate_series(timestamp '2024-01-31', timestamp '2024-04-01', '1 month') t
select generate_series(date '2024-01-01', date '2024-01-03', interval '1 day')
select generate_series(1,2), generate_series(1,3)
select id, generate_series(1,team) from people order by 1,2
select generate_series(1,3)*2
select p.id, g from people p, generate_series(1,p.team) g order by 1,2
select u from unnest(array[1,2]) u
select * from unnest(array[1,2], array['a']) t(a,b)
select * from unnest(array[[1,2],[3,4]]) with ordinality
select id, tag from people, unnest(tags) tag order by 1,2
select id, tag, n from people left join lateral unnest(tags) with ordinality t(tag,n) on true order by 1,3
select unnest(tags) tag, count(*) from people group by 1 order by 1
select upper(unnest(tags)) tag, count(*) from people group by tag order by 1
select * from string_to_array('a,b',',') s
select * from upper('a')
select * from rows from (generate_series(1,2), generate_series(1,3)) -- refused
select count(*) from events tablesample bernoulli (100)
select count(*) from events tablesample system (0)
select * from only teams order by 1
select id from public.people where public.people.id/2=1 order by 1
select id from people where id=1 for update -- refused
select from teams -- refused
select $$it's$$, e'a\tb', 'a''b', $x$ $$ $x$
select U&'d\0061t' -- refused
select 1e3, 1.5e-2, .5, 5., 12345678901234567890, 123456789012345678901234.5
select 1 as "A", 2 as a
select "Name" from people -- differs: Names ignore case
select 1 operator(pg_catalog.+) 2, 'abc' operator(pg_catalog.~) 'b'
select -2^2, 2^3^2, 2+3*4%5, not true = false, 1<2 = true, 1 = 1 is true
select 'a' || 1 + 2, 1 + 2 || 'a'
