select '{"b":1,  "a":[1,2], "a":{"z":null}}'::jsonb, '{"b":1,  "a":2}'::json
select '{"bb":1,"a":2,"c":3}'::jsonb, '[1.0,1e2,1.5E-3,-0,12345678901234567890.123]'::jsonb, '"\u00e9\n\/"'::jsonb, ' null '::jsonb, '{}'::jsonb, '[]'::jsonb
select '{a}'::jsonb
select '[1,]'::jsonb -- differs: Some input that PostgreSQL refuses
select jsonb '{"a":1}', cast('[1]' as jsonb), '{"a": 1}'::jsonb::text, '{"a":1}'::jsonb::json
select '[{"a":"foo"},{"b":"bar"},{"c":"baz"}]'::json->2, '[1,2,3]'::json->-3, '{"a": {"b":  "foo"}}'::json->'a', '{"a":{"b":"foo"}}'::jsonb->'a'
select '[1,2,3]'::json->>2, '{"a":1,"b":"x\ty"}'::json->>'b', '{"a":null}'::jsonb->>'a', '{"a":null}'::jsonb->'a', '{"a":[1,2]}'::jsonb->>'a', '{"a":1}'::jsonb->'z'
select '{"$.a":1,"/b":2,"a.b":3,"0":4}'::jsonb->>'$.a', '{"/b":2}'::json->>'/b', '{"0":4}'::jsonb->0, '[4]'::jsonb->'0'
select '{"a":{"b":["foo","bar"]}}'::json#>'{a,b,1}', '{"a":{"b":["foo","bar"]}}'::jsonb#>>'{a,b,-1}', '{"a":1}'::jsonb#>'{}', '{"a":1}'::jsonb#>>array['a','b']
select id from people where active and doc::jsonb->'address'->>'city'='Paris' order by 1
select id from people where (doc::jsonb->>'score')::int/2>3 or doc::json->>'score' is null order by 1
select doc::jsonb->>'score'||'!', 'x'||(doc::jsonb->>'score'), doc::jsonb->'langs'->(id-1) from people order by id
select (doc::jsonb->'score')::int, (doc::jsonb->'score')::numeric, (doc::jsonb->'address'->'city')::text from people order by id
select ('true'::jsonb)::bool, ('1.5'::jsonb)::float8
select ('{"a":{"b":[5]}}'::jsonb)['a']['b'][0], ('[1]'::jsonb)[3]
select '{"a":1,"b":2}'::jsonb@>'{"b":2}', '{"b":2}'::jsonb<@'{"a":1,"b":2}', '[1,2,[3]]'::jsonb@>'[[3],1,1]', '[1,[3]]'::jsonb@>'[3]', '["a"]'::jsonb@>'"a"', '{"a":{"b":1}}'::jsonb@>'{"b":1}', '{"a":1.0}'::jsonb@>'{"a":1}'
select id from people where doc::jsonb@>'{"langs":["en"]}' order by 1
select '{"a":1}'::jsonb?'a', '["a","b"]'::jsonb?'b', '"a"'::jsonb?'a', '{"a":{"b":1}}'::jsonb?'b', '{"a":1,"b":2}'::jsonb?|array['b','d'], '["a","b"]'::jsonb?&array['a','c'], '{"a":1}'::jsonb?&'{a}'
select id from people where doc::jsonb ? 'score' and id>1 order by 1
select '["a","b"]'::jsonb||'["a","d"]', '{"a":"b"}'::jsonb||'{"c":"d","a":1}', '[1,2]'::jsonb||'3', '{"a":"b"}'::jsonb||'42'::jsonb
select '{"a":"b","c":"d"}'::jsonb-'a', '["a","b","c","b"]'::jsonb-'b', '{"a":"b","c":"d"}'::jsonb-'{a,c}'::text[], '["a","b"]'::jsonb-1, '["a",{"b":1}]'::jsonb#-'{1,b}'
select '1'::jsonb-'a'
select '{"a":1,"b":2}'::jsonb='{"b":2,"a":1}', '1.0'::jsonb='1', '[1,2]'::jsonb<>'[2,1]'::jsonb
select id from people where doc::jsonb->'address'='{"city":"Paris"}' order by 1
select doc::jsonb->'address', count(*) from people group by 1 order by 2, min(id)
select x from (values ('10'::jsonb),('9'::jsonb)) t(x) order by 1 -- differs: `jsonb` sorts
select to_json('Fred said "Hi."'::text), to_json(1.50), to_json(true), to_json(null::int), to_json(1.0::float8), to_json(array[1,2]), to_jsonb(array['a'])
select to_json(date '2024-01-01'), to_json(timestamp '2024-01-01 10:00:00.5'), to_json(timestamptz '2024-01-01 10:00+00'), to_json(interval '1 month'), to_json('NaN'::float8)
select to_jsonb(row(42,'Fred'::text)), row_to_json(row(1,'foo')), array_to_json('{{1,5},{99,100}}'::int[])
select row_to_json(t), to_jsonb(t) from teams t order by id
select to_json(p) from people p order by id
select json_build_array(1,2,'foo',null,4.50), jsonb_build_array(), json_build_object('foo',1,2,row(3,'bar')), json_build_object()
select jsonb_build_object('name',name,'age',age,'tags',tags,'inner',jsonb_build_object('b',born)) from people order by id
select json_build_object('a')
select json_build_object(null,1)
select json_object('{a,1,b,"def"}'), json_object('{a,b}','{1,2}'), jsonb_object('{a,1}')
select json_agg(age order by id), jsonb_agg(name order by name desc), json_agg(distinct team), json_agg(id) filter (where false) from people
select json_agg(t order by id), jsonb_agg(t order by id) from teams t
select team, jsonb_agg(jsonb_build_object('n',name) order by id) from people group by 1 order by 1
select json_object_agg(name,age order by id), jsonb_object_agg(id,tags) from people
select jsonb_agg(id) over (order by id) from teams order by id
select json_array_length('[1,2,3,{"f1":1},4]'), jsonb_array_length('[]'), jsonb_array_length(doc::jsonb->'langs') from people order by id
select jsonb_array_length('{}')
select * from json_array_elements('[1,true, [2,false]]')
select * from jsonb_array_elements_text('["foo","bar",null]') with ordinality
select e->>'a' from jsonb_array_elements('[{"a":1},{"a":2}]') e
select id, l from people, jsonb_array_elements_text(doc::jsonb->'langs') l order by 1,2
select id, x.l from people left join lateral jsonb_array_elements_text(doc::jsonb->'langs') x(l) on true order by 1,2
select jsonb_array_elements_text(props::jsonb->'tags') tag, count(*) from events group by 1 order by 1
select * from json_each('{"b":"foo","a":[1]}')
select * from jsonb_each_text('{"b":"foo","a":null}')
select id, key, value from people, jsonb_each(doc::jsonb) order by 1,2
select json_object_keys('{"f1":"abc","f2":{"f3":"a"}}')
select k, count(*) from people, jsonb_object_keys(doc::jsonb) k group by 1 order by 1
select json_extract_path('{"f4":{"f6":"foo"}}','f4','f6'), jsonb_extract_path_text('{"f4":[5]}','f4','0')
select * from json_to_record('{"a":1,"b":"x","c":[1,2],"d":{"e":1}}') as x(a int, b text, c int[], d json, z text)
select * from jsonb_to_recordset('[{"a":1,"b":"foo"},{"a":"2"}]') as x(a int, b text)
select jsonb_set('[{"f1":1,"f2":null},2]','{0,f1}','[2,3,4]',false), jsonb_set('[{"f1":1}]','{0,f3}','[2]'), jsonb_set('{"a":1}','{b,c}','1'), jsonb_set('[1]','{9}','2'), jsonb_set('{"a":1}','{a}',to_jsonb(5))
select jsonb_insert('{"a":[0,1,2]}','{a,1}','"new"'), jsonb_insert('{"a":[0,1,2]}','{a,1}','"new"',true), jsonb_insert('{}','{a}','1')
select jsonb_insert('{"a":1}','{a}','2')
select json_strip_nulls('[{"f1":1, "f2":null}, 2, null]'), jsonb_strip_nulls('{"a":{"b":null}}')
select jsonb_pretty('[{"f1":1,"f2":null}, 2]'), jsonb_pretty('{"a":{},"b":[]}')
select json_typeof('-123.4'), jsonb_typeof('null'), jsonb_typeof('"a"'), jsonb_typeof('[]'), jsonb_typeof(doc::jsonb->'address'), json_typeof(null) from people order by id
select jsonb_path_query('{"a":[1,2,3]}','$.a[*] ? (@ > 1)') -- refused
select '{"a":1}'::jsonb @? '$.a' -- refused
select * from json_populate_record(null::teams,'{"id":1}') -- refused
