select 'Post'||'greSQL', 'a'||1, 1.50||'a', 'a'||true, 'a'||1.0::float8, 'a'||null, 'a'||date '2024-01-01', 'a'||interval '2 months'
select name||' '||age||' '||height from people order by id
select bit_length('jose'), char_length('josé'), character_length('a'), octet_length('josé'), length('')
select lower('TOM É'), upper('tom é')
select upper('ß') -- differs: `ß`
select initcap('hi THOMAS'), initcap('o''neil mc-donald_x 1st'), initcap('élan vital'), initcap(null)
select initcap(name), initcap(upper(name)) from people order by id
select overlay('Txxxxas' placing 'hom' from 2 for 4), overlay('abc' placing 'X' from 2), overlay('abc' placing 'X' from 5 for 0)
select position('om' in 'Thomas'), strpos('high','ig'), strpos('a',''), strpos('é1','1')
select substring('Thomas' from 2 for 3), substring('Thomas' from 3), substring('Thomas' for 2)
select substr('alphabet',3), substr('alphabet',3,2), substr('abc',0), substr('abc',-5,7), substr('abc',5), substr('éàü',2,1)
select substr('abc',1,-1)
select substr(name,id-2,3) from people order by id
select trim(both 'xyz' from 'yxTomxx'), trim(leading from '  a '), trim(trailing 'x' from 'axx'), btrim('xyxtrimyyx','xyz'), btrim(' a ')
select ltrim('zzzytest','xyz'), rtrim('testxxzx','xyz'), trim(e'\ta\n'), length(trim(chr(160)||'a'))
select lpad('hi',5,'xy'), rpad('hi',5,'xy'), lpad('hi',4), rpad('hi',4), lpad('hello',2), lpad('a',3,''), lpad('a',-1,'x')
select lpad(id::text,3,'0') from people order by 1
select ascii('x'), ascii('é'), ascii(''), chr(65), chr(233)
select concat('abcde',2,null,22), concat(true,1.0::float8,array[1,2]), concat(null)
select concat_ws(',','abcde',2,null,22), concat_ws(null,'a'), concat_ws('-',false,1.50)
select left('abcde',2), left('abcde',-2), right('abcde',2), right('abcde',-2), left('a',0)
select md5('abc'), md5(name) from people where id=1
select repeat('Pg',4), repeat('a',-1), replace('abcdefabcdef','cd','XX'), replace('abc','','x'), reverse('abcdé')
select split_part('abc~@~def~@~ghi','~@~',2), split_part('a,b,c',',',-2), split_part('a,b',',',5), split_part('ab','',1)
select split_part('a',',',0)
select starts_with('alphabet','alph'), 'alphabet' ^@ 'alph'
select string_to_array('xx~~yy~~zz','~~','yy'), string_to_array('a,b',','), string_to_array('',','), string_to_array('abc',null), string_to_array('abc',''), string_to_array(null,',')
select string_to_table('a,b,,c',',')
select * from string_to_table('a,b',',','b') t
select to_hex(2147483647), to_hex(255), to_hex(-1), to_hex(-1::bigint)
select translate('12345','143','ax')
select quote_ident('Foo bar'), quote_ident('abc'), quote_ident('select'), quote_ident('a"b')
select quote_literal(e'O\'Reilly'), quote_literal(42.5), quote_literal(e'a\\b'), quote_nullable(null), quote_nullable(1)
select format('Hello %s','World'), format('%s, %s, %%','one',2), format('%I %L','Foo bar',e'O\'R'), format('plain')
select format('|%10s|%-10s|','foo','foo'), format('|%*s|',10,'foo'), format('|%*s|',-10,'foo'), format('|%-*s|',10,'é')
select format('%3$s, %2$s, %1$s','one','two','three'), format('%3$s %1$s %s','a','b','c'), format('|%1$*2$s|','foo',6)
select format('%s|%L|%s|%s',null,null,true,1.0::float8), format(null,1)
select format('%s is %s',name,age) from people order by id
select format('%s %s',1)
select format('%d',1)
select format('%I',null)
select format('{}',1)
select normalize('a'), to_ascii('a','LATIN1') -- refused
select unistr('d\0061t') -- refused
select parse_ident('"Some".table') -- refused
select encode('abc','hex'), encode('abc','base64'), convert_from(decode('616263','hex'),'UTF8'), convert_from(decode('YWJj','base64'),'UTF8')
select convert_to('é','UTF8'), length(convert_to('é','UTF8')), sha256('abc'::bytea), md5('abc'::bytea)
select 'ab'::bytea||'cd'::bytea, substring('abcd'::bytea from 2 for 2), get_byte('abc'::bytea,1), octet_length('abc'::bytea), 'ab'::bytea::text
select '\x4142'::bytea, length('\x4142'::bytea)
select encode('a'::bytea,'escape') -- refused
select sha512('a'::bytea) -- refused
select 'abc' like 'abc', 'abc' like 'a%', 'abc' like '_b_', 'abc' like 'c', 'abc' not like 'c', null like 'a'
select 'a%b' like 'a\%b', 'axb' like 'a\%b', 'a\b' like 'a\\b', 'a_b' not like 'a\_b', 'A_B' ilike 'a\_b'
select 'a%' like 'a#%' escape '#', 'a\b' like 'a\b' escape '', 'A%' not ilike 'a#%' escape '#'
select 'abc' ~~ 'a%', 'abc' !~~ 'a%', 'ABC' ~~* 'a%', 'ABC' !~~* 'a%'
select a.id, b.id from people a, people b where a.name like left(b.name,1)||'\_%' order by 1,2
select id from people where name like any(array['A%','%\_%']) order by 1
select id from people where name not like all(array['A%','B%']) order by 1
select id from people where name ilike any('{a%,b%}') order by 1
select id from people where name like any(select left(title,1)||'%' from teams) order by 1
select 'a' like any(array['b',null]), 'a' like all(array['a',null]), 'a' like any(array[]::text[]), 'a' like all(array[]::text[]), null like any(array['a'])
select id from people where name ~ any(array['^A','b$']) order by 1
select id from people where name !~* all(array['^a','^b']) order by 1
select 'abc' similar to 'abc', 'abc' similar to 'a', 'abc' similar to '%(b|d)%', 'abc' similar to '(b|c)%', 'abc' not similar to 'a_c'
select 'a.c' similar to 'a.c', 'abc' similar to 'a.c', 'aab' similar to 'a{2}[b-c]+', 'a%' similar to 'a\%', 'a%' similar to 'a#%' escape '#', 'a_' similar to '[a_]*'
select '-abc-' similar to '%\mabc\M%', 'a1' similar to '\w\d'
select id from people where name similar to '(A|B)%' order by 1
select substring('foobar' from '%#"o_b#"%' for '#'), substring('foobar' from '#"o_b#"%' for '#')
select substring('foobar' similar '%#"o_b#"%' escape '#') -- refused
select 'thomas' ~ 't.*ma', 'thomas' ~* 'T.*ma', 'thomas' !~ 't.*max', 'thomas' !~* 'T.*ma', 'abc' ~ '', null ~ 'a'
select e'a\nb' ~ 'a.b', e'a\nb' ~ '^b', e'a\nb' ~ '(?n)^b', 'ABC' ~ '(?i)abc', 'a.c' ~ '***=a.c'
select 'a foo b' ~ '\yfoo\y', 'afoo' ~ '\mfoo', 'a1' ~ '[[:alpha:]][[:digit:]]', 'a b' ~ '\w\s\w', 'ab' ~ 'b\Z', 'a]' ~ '[]]'
select 'aa' ~ '(a)\1' -- refused
select 'ab' ~ 'a(?=b)' -- refused
select 'a' ~ '('
select id, name ~ left(name,2), name ~ 'a' and true from people order by 1
select substring('foobar' from 'o.b'), substring('foobar' from 'o(.)b'), substring('foobar' from 'x'), substring('Thomas' from '...$')
select substring('abcd' from 'a|ab|abc') -- differs: first alternative
select regexp_match('foobarbequebaz','bar.*que'), regexp_match('foobarbequebaz','(bar)(beque)'), regexp_match('a','b'), regexp_match('b','(a)?(b)'), regexp_match('AB','a(b)','i')
select (regexp_match(props,'"page": ?"([^"]+)"'))[1], count(*) from events group by 1 order by 1
select regexp_matches('foobarbequebazilbarfbonk','(b[^b]+)(b[^b]+)','g')
select regexp_matches('foo','not there')
select id, regexp_matches(name,'[a-z]') from people order by 1
select m[1] from regexp_matches('a1b22','\d+','g') m
select regexp_match(name,left(name,1)) from people order by id -- refused
select regexp_replace('foobarbaz','b..','X'), regexp_replace('foobarbaz','b..','X','g'), regexp_replace('foobarbaz','b(..)','X\1Y','g'), regexp_replace('Abc','a','[\&]','i')
select regexp_replace('A PostgreSQL function','a|e|i|o|u','X',3), regexp_replace(e'a\nb','^','>','gn'), regexp_replace('a b','\s+','\\')
select regexp_replace('A PostgreSQL function','a|e|i|o|u','X',1,3,'i') -- refused
select regexp_count('ABCABCAXYaxy','A.'), regexp_count('ABCABCAXYaxy','A.',1,'i'), regexp_count('aaa','a',2)
select regexp_like('Hello World','world'), regexp_like('Hello World','world','i')
select regexp_substr('number of your street, town zip, FR','[^,]+',1,2), regexp_substr('ABCDEFGHI','(c..)(...)',1,1,'i',2), regexp_substr('a','b')
select regexp_instr('number of your street, town zip, FR','[^,]+',1,2) -- refused
select regexp_split_to_array('the quick  brown','\s+'), regexp_split_to_array('abc',''), regexp_split_to_array('aXb','x','i')
select foo from regexp_split_to_table('the quick brown','\s+') as foo
select string_agg(name,',' order by name desc), max(name), min(name) from people
