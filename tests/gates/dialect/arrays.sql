select '{1,2,3}'::int[], '{a,"b c",NULL,"NULL","","x\"y"}'::text[], '{}'::int[], ' { 1 , 2 } '::bigint[], '{t,f}'::bool[], '{1.5}'::float8[]
select '{2024-01-01}'::date[], '{"2024-01-01 10:00"}'::timestamp[], cast('{1}' as integer array), '{a''b}'::varchar[]
select '{{1,2},{3,4}}'::int[], array[[1,2],[3,4]] -- differs: Arrays of several dimensions
select '{1,2'::int[]
select '{a}'::int[]
select '[0:1]={1,2}'::int[] -- refused
select ('{'||id||',2}')::int[], ('{"a,'||name||'"}')::text[] from people order by id
select array[1,2,3+4], array[1,2.5], array['a',null], array[]::int[], array[1,2]::text[]
select (array[1,2,3])[2], (array[1,2,3])[0], (array[1,2,3])[-1], (array[1,2,3])[4], (array[[1,2],[3,4]])[2][1]
select (array[1,2,3,4])[2:3], (array[1,2,3])[:2], (array[1,2,3])[2:], (array[1,2,3])[-1:2], (array[1,2,3])[3:1], (array[1,2,3])[2:-1]
select tags[id-2], tags[array_length(tags,1)], tags[1:1] from people order by id
select array[1,2]=array[1,2], array[1,2]<array[1,3], array[1]<>'{1}', array[1,null]=array[1,null]
select id from people where tags='{sql,c}'
select array[1,4,3]@>array[3,1,3], array[2,2,7]<@array[1,7,4,2,6], array[1,4,3]&&array[2,1], array[1]@>'{}', array[1,null]@>array[null::int]
select id from people where tags@>'{sql}' order by 1
select id from people where tags&&array['c','go'] order by 1
select array[1,2,3]||array[4,5], 3||array[4,5], array[4,5]||7, array[1]||'{2,3}', array[1]||null::int[], null::int[]||null::int[]
select tags||'x'::text, name||tags from people order by id
select array_append(array[1,2],3), array_prepend(1,array[2,3]), array_cat(array[1],array[2]), array_append(null::int[],1), array_append(array[1],null)
select array_dims(array[[1,2,3],[4,5,6]]), array_ndims(array[[1],[2]]), array_length(array[[1,2,3],[4,5,6]],2), cardinality(array[[1,2],[3,4]])
select array_length(array[1,2,3],1), array_length(array[]::int[],1), array_length(array['a'],2), cardinality(array[]::int[]), array_dims(array[]::int[])
select array_lower(array[1,2],1), array_upper(array[1,8,3,7],1), array_lower(array[]::int[],1), array_upper(tags,1) from people order by id
select array_fill(7,array[3]), array_fill('a'::text,array[0])
select array_fill(11,array[2,3]) -- refused
select array_position(array['sun','mon'],'mon'), array_position(array[1,2],3), array_position(array[1,null],null), array_position(array[1,2,1],1,2)
select array_positions(array['A','A','B','A'],'A'), array_positions(array[1],2)
select array_remove(array[1,2,3,2],2), array_remove(array[1,null],null), array_replace(array[1,2,5,4],5,3), trim_array(array[1,2,3,4],2)
select team, array_remove(array_agg(age order by id),null) from people group by 1 order by 1
select array_to_string(array[1,2,3,null,5],',','*'), array_to_string(array[1,null,2],','), array_to_string(array[]::int[],','), array_to_string(array[true],','), array_to_string(array[[1,2],[3,4]],'-')
select array_to_string(tags,'|') from people order by id
select array_to_string(array_agg(name order by id),', ') from people
select array_to_string(array(select name from people order by id),',')
select unnest(array[1,2]), unnest(array['a'])
select unnest('{1,2}'::int[])/2
select generate_subscripts(array['a','b'],1)
select s, (array['a','b'])[s] from generate_subscripts(array['a','b'],1,true) s
select array_agg(tags) from people where id=1 -- differs: Arrays of several dimensions
select max(tags), count(distinct tags) from people
select (row(1,'a')).f1 -- refused
select row(1,'a') -- differs: Arrays of several dimensions
