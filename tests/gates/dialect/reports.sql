select id/2 as id from people order by id desc, name
select id/2 as id, name from people order by id+0 desc
select age::text from people order by age desc
select id::text from people where id>1 order by id+0 desc
select (id*7)::text as n from people order by n
select lower(name), count(*) from people group by lower(name) order by lower
select name::char(3), count(*) from people group by name::char(3) order by 1
select distinct age/10 from people order by age/10 desc
select distinct on (age/10) age/10, name from people order by age/10, name
select avg(age) from people group by team order by avg(age) desc
select team from people group by team having avg(salary)>4000 and sum(age)/2>1 order by 1
select salary/2 as salary, salary/2 as again from people where salary/2>1600 order by 1
select max(age) as age, max(age)/2 from people having max(age)>1
select to_char(born,'YYYY') y, count(*) from people group by y order by y
select to_char(born,'YYYY'), count(*) from people group by to_char(born,'YYYY') order by to_char(born,'YYYY') desc
select extract(year from born)::int/10*10 decade, avg(salary)::numeric(10,1) from people group by rollup(1) order by 1,2
select date_trunc('week',dt)::date, round(100.0*sum((event_type='purchase')::int)/count(*),2) from events group by 1 order by 1
select event_type, round(count(*)::numeric/sum(count(*)) over (),4) from events group by 1 order by 1
select user_id, round(sum(amount)::numeric/nullif(count(*) filter (where event_type='cart'),0),2) from events group by 1 order by 1 limit 5
select count(*)::float/(select count(*) from people), count(*)/(select count(*) from people) from events
select floor(amount/25)*25, count(*) from events group by 1 order by 1
select floor(extract(epoch from ts)/86400)*86400 as "time", avg(amount) from events group by 1 order by 1
select to_timestamp(floor(extract(epoch from ts)/43200)*43200), count(*) from events group by 1 order by 1 limit 2
select extract(hour from ts) h, count(*) from events where extract(dow from ts) in (0,6) and extract(hour from ts)%6=0 group by 1 order by 1
select dt - (extract(dow from dt)::int), dt + extract(day from dt) * interval '1 hour' from events where event_id=1
select (date_trunc('month',dt)+interval '1 month'-interval '1 day')::date from events where event_id=1
select ts::date-min(ts::date) over () from events order by event_id desc limit 1
select now()-interval '1 day'<now(), current_date-1<current_date, current_date-born>0 from people where id=1
select (ts-lag(ts) over (order by event_id))/2, extract(epoch from ts-dt)::int/60 from events where event_id<4 order by event_id
select props::json->'utm'->>'source' s, props::jsonb#>>'{tags,0}' t, count(*) from events where props::jsonb->'tags' ? 't1' group by 1,2 order by 1,2
with j as (select doc::jsonb d from people) select d->'address'->>'city', d ? 'score', d-'langs', d||'{"x":1}' from j order by 1,2,3::int+0, d->>'score'
with j as (select doc::jsonb->'address' a from people) select count(*) from j x join j y on x.a=y.a
select id from people where doc::jsonb->'score' in ('7','9') order by 1
select id from people where doc::jsonb->'score' > '8' order by 1
select count(*) from (values ('10'::jsonb),('9'::jsonb)) t(x) where x>'9'
select coalesce(doc::jsonb->'langs','[]'), case when id=1 then doc::jsonb else '{"b":1,"a":2}' end from people order by id
select '"a"'::jsonb::text, ('"a"'::jsonb)#>>'{}', to_jsonb('a'::text)->>0, ('{"a":"1"}'::jsonb->>'a')::int+1
select json_agg(json_build_object('id',id,'pay',salary,'avg',salary/4) order by id)->0->>'pay' from people
select t.title, (select json_agg(p.name order by p.id) from people p where p.team=t.id) from teams t order by t.id
select (select array_agg(x/2 order by x) from unnest(array[p.id,p.age]) x) from people p order by id
select id from people p where exists (select 1 from unnest(p.tags) t where t ~ '^s') order by 1
select id, (select count(*) from generate_series(1,id) g where g%2=0) from people order by 1
select d::date, coalesce(n,0) from generate_series(date '2024-03-06',date '2024-03-08',interval '1 day') d left join (select dt, count(*) n from events group by 1) e on dt=d order by 1
select g, g*interval '1 day'+date '2024-01-01', date '2024-01-01'+g from generate_series(0,2) g
select x from generate_series(1,(select max(id) from teams)) x
select n, count(*) from events, generate_series(0,2) n where event_id%3=n group by 1 order by 1
select split_part(name,' ',1)||'.'||lower(left(name,1))||id%2 from people order by id
select name from people where upper(name) like 'A\_%' or name ilike '%'||'HARA' order by 1
select length(name)-length(replace(name,'a','')), (length(name)+1)/2 from people order by id
select string_agg(id::text||':'||coalesce(age::text,'?'),',' order by id) from people
select array_to_string(array_agg(distinct team),','), string_agg(distinct left(name,1),'') from people
select (array_agg(name order by age desc))[1], (array_agg(name order by age desc nulls last))[1:2] from people
select first_value(name) over (order by age desc), lag(name) over (order by salary desc) from people order by id
select id, sum(salary) over (order by age desc rows unbounded preceding) from people order by 1
select * from (select id, age from people union all select 9, null order by 2 desc, 1 limit 2) t order by 1
select 1 union select '2' order by 1
select null union all select 7 order by 1
select x/2 from (select null x union all select 7) t order by 1
select x/2 from (select 7 x union all select '9') t order by 1
select case when id=1 then null else 7 end/2, coalesce(null,7)/2, nullif(7,0)/2, greatest(7,1)/2, abs(-7)/2 from people where id<3 order by id
select ceil(7)/2, floor(7.0)/2, sign(7)/2, power(7,1)/2, mod(7,4)/2, ascii('a')/2, 7::numeric/2, 7::real/2
select min(age)/2, bit_or(age)/2, percentile_disc(0.5) within group (order by age)/2, mode() within group (order by team)/2 from people
select round(avg(age)), avg(age)::int, round(2.5::numeric), (5/2.0)::int from people
select round(sqrt(6.25)), round(2.5e0) from people -- differs: Results that are doubles here
select round(stddev(age),2), round(variance(salary),1), round(ln(10.0),5) from people
select trunc(avg(salary),2), ceil(avg(age)/10), abs(avg(age)-40)>1, avg(age)%2 from people
select 1.0*age/id, age*1.0/id*100, age/id*1.0, age::decimal/id, cast(age as float)/id from people where id=3
select sum(salary*1.1)/sum(salary), sum(salary/3), avg(salary/3), max(salary/7) from people
select sum(salary)/3>6000, sum(salary)/3 between 1 and 1e6, sum(salary)/3=sum(salary)/3 from people
select 0.1+0.2=0.3, 0.1::float8+0.2=0.3, 1/3.0*3=1, 10/4.0=2.5, 1e2/8, 1e0/3>0.3
select 5 between 1 and 10 and 'a' like 'A' or not 1>2, 'a'||'b'='ab' is true, 1+2 is null, -1 in (-1)
select id from people where not active or age/10=3 and name not similar to 'A%' order by 1
select 'it''s $1 {x}' || '}', format('{%s}','$2'), to_char(1,'"{$1}"9'), '{"$1":"{"}'::jsonb->>'$1', '{"$1","{}"}'::text[]
select "a""b $1 {"/2 from (select 7 as "a""b $1 {") "t {"
select to_json(t), t::text from (select 1 as "it's $1 {", 'x' as "}") t
select count("t {".*) from teams left join teams "t {" on false
select id /* a ? here # */ , '#>' || '?' from teams order by 1
select cast(age as varchar)||'y', cast(salary as text), cast(height as text), cast(active as text), cast(born as text), tags::text from people order by id
select array[id,age]::text, array[salary], array[height], array[born] from people where id=1
select nullif(name,'bob') is null, name is distinct from 'Ada', (age>30)::int from people order by id
select time '10:00'+interval '15 hours', interval '25 hours', interval '1 day'-interval '1 hour', -interval '1 mon 1 day', date '2024-03-01'-interval '1 day'
select timestamptz '2024-03-10 12:00 America/New_York', timestamp '2024-03-10T12:00:00', date '2024-3-1', timestamp '2024-01-01 10:00+02'
select max(ts)-min(ts), justify_interval(max(ts)-min(ts)), date_part('days',max(ts)-min(ts)), extract(epoch from avg(ts-dt))::int from events
select array_length(string_to_array(name,' '),1), (string_to_array(name,' '))[2], regexp_replace(name,'\W','','g') from people order by id
select unnest(string_to_array('a,b',',')), unnest(regexp_split_to_array('1 2',' '))::int/2
select distinct unnest(tags) from people order by 1
select count(*) from (select unnest(tags) from people) t
select unnest(tags), row_number() over (order by id) from people where id=1
select unnest(array[1,2]), count(*) from people
select value::int/2 from json_array_elements_text('[7,9]')
select t.* from people p, lateral jsonb_each_text(p.doc::jsonb->'address') t where id=3 order by 1
select jsonb_each('{"a":1}') -- differs: Arrays of several dimensions
select '[1,2]'::jsonb>'[3]', 'true'::jsonb>'1', '"a"'::jsonb<'1', '{"a":2}'::jsonb>='{"a":10}', '-1.5'::jsonb<'-1.25'
select 'é' ~ '^[[:alpha:]]$', 'É1' ~ '^[[:upper:]][\w]$', 'é' similar to '\w'
select sum((e->>'q')::numeric*(e->>'p')::numeric) from jsonb_array_elements('[{"q":2,"p":1.25},{"q":3,"p":0.001}]') e
