select true and null, false and null, true or null, not null::bool
select 1<2, 1<>2, 1!=1, 'a'<'B', 2 between 1 and 3, 2 not between 3 and 4
select 2 between symmetric 3 and 1, 5 not between symmetric 3 and 1, null between symmetric 1 and 2
select id from people where age between symmetric 40 and 30 order by 1
select null is distinct from 1, null is not distinct from null, 1 isnull, 1 notnull
select active is true, active is not true, active is false, active is unknown, active is not unknown from people order by id
select num_nulls(1,null,'a'), num_nonnulls(1,null,'a')
select 1 in (1,null), 2 in (1,null), 2 not in (1,null), null in (1)
select row(1,2)=row(1,2), row(1,null)=row(1,2), row(1,null)=row(2,2), row(1,null)<>row(1,2)
select row(1,2)<row(1,3), row(1,null)<row(1,3), row(1,null)<row(2,3), (2,1)>=(2,1), (null,1)>(1,1)
select id from people where (team,age)>(1,30) order by 1
select row(1,null) is distinct from row(1,null), row(null,null) is null, row(1,null) is null, row(1,null) is not null
select (1,2) in ((1,2),(3,4)), (1,5) in ((1,2),(3,4))
select (1,null) in ((1,2),(3,4))
select 1=any(array[1,2]), 3=any(array[1,null]), 3<>all(array[1,2]), 1<all(array[2,3]), null::int=any(array[1])
select 1=any('{1,2}'), 'a'=any('{a,"b c"}'), 3=any('{}'::int[]), 3=any(null::int[]), 3<>all('{1,NULL}')
select id from people where id=any('{1,3}'::integer[]) order by 1
select id from people where age>any('{40,30}') order by 1
select id, 'sql'=any(tags), 'sql'<>all(tags) from people order by 1
select t.id, p.id from teams t left join people p on t.title=any(p.tags) order by 1,2
select case 1 when 1 then 'a' else 'b' end, case when null then 1 else 2 end
select case when age>0 then 100/age else 0 end, case when false then age/0 end from people order by id
select coalesce(null,null,3), nullif(1,1), nullif('a','b'), greatest(1,2.5,null), least('b','a')
select coalesce(sum(salary)/7, sum(salary)) from people
select case when count(*)>0 then avg(age) else sum(salary) end from people
select coalesce(tags,'{}') from people order by id
select 'NaN'::float8='NaN'::float8, 'NaN'::float8>1e300, 'Infinity'::float8, '-Infinity'::float8
select '1'::int, ' 1 '::int, '1.50'::numeric, '1e2'::float8, 't'::bool, 1::bool, true::int
select 1.5::int, -1.5::int, 2.5::bigint, 0.5::float8::int, 1.5::float8::int
select '1.5'::int -- differs: Some input that PostgreSQL refuses
select 'abc'::int
select 70000::smallint
select 0.1::float, 0.1::float4, 0.1::float(10), 0.1::float(40), 16777217::float
select 0.000412::numeric, '0.000412'::numeric, 0.000412::float8::numeric, '0.000412'::text::numeric
select 123456789012345678::numeric, 12345678901234567890.123::numeric, 1::numeric
select numeric '1.23456', decimal '0.00001', cast(0.00001 as decimal)
select 1.005::numeric(10,2), 1.005::float8::numeric(10,2), 2.5::numeric(5), (-2.5)::numeric(5,0)
select 1000::numeric(4,2)
select 'NaN'::numeric -- refused
select 1e30::numeric -- refused
select 'abcdef'::varchar(3), 'ab'::varchar(5), cast('abcdef' as character varying(2)), 12345::varchar(3)
select 'abcdef'::char, 'ab'::char(4), 'abcdef'::character(3), 'xy'::"char"
select length('ab'::char(4)), 'ab'::char(4)='ab', 'ab'::char(4)||'|'
select name::varchar(2), count(*) from people group by 1 order by 1
select true::text, 1.50::text, 1.0::float8::text, 1e15::float8::text, 1.5::float4::text, (1/4.0)::float8::text
select interval '14 months 3 days'::text, date '2024-01-01'::text, timestamp '2024-01-01 10:00:00.5'::text, timestamptz '2024-01-01 10:00+02'::text
select array[1,2]::text, array['a b',null,'']::text, array[true]::text, array[[1],[2]]::text, row(1,'a b',null)::text
select t::text from teams t order by 1
select '2024-01-01 10:00:00.567'::timestamp(0), '2024-01-01 10:00:00.567'::timestamp(2), '2024-01-01 10:00:00.5678'::timestamptz(3), '10:00:00.567'::time(1)
select '2024-01-01 23:00'::timestamp::date, '2024-01-01 23:00'::timestamp::time, date '2024-01-01'::timestamp
select 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid, gen_random_uuid() is null
select 1::int4, 1::int8, 1::int2, 1::float4, 'a'::pg_catalog.text, 1::pg_catalog.int4, 'a'::name, cast(1 as pg_catalog.text)
select int4(1.5), text(1), float8(1)
select pg_typeof(1)::text, pg_typeof(1.5)::text, pg_typeof('a'::text)::text, pg_typeof(now())::text, pg_typeof(1/2)::text
select b'101', x'1f'
select '192.168.0.1'::inet -- refused
select int4range(1,5) @> 3 -- refused
select to_tsvector('cats') @@ to_tsquery('cat') -- refused
select point(1,2) -- refused
select current_database(), current_catalog, current_schema, current_schema()
select current_user, session_user, user, current_role from people where id=1
select count(*) from people where current_user='postgres'
select current_setting('TimeZone'), current_setting('no.such', true)
select version() like 'PostgreSQL 15%', pg_backend_pid()>0
select count(*) from people p join information_schema.tables t on t.table_name='people' and t.table_schema='public'
select c.column_name, count(*) from information_schema.columns c, teams where c.table_name='teams' group by 1 order by 1
select title, (select count(*) from pg_tables where tablename='teams') from teams order by 1
select relname from pg_class where relname ~ '^peo' and relkind='r'
