-- Each line is a role and what it sends. Skein and PostgreSQL must agree on the SQLSTATE, or else on the command's
-- tag, its warnings and its rows. A line that begins with a backslash is psql's, and what that prints must agree.

-- Roles
boss: create user ann password 'pw'
boss: create role bob with login encrypted password 'pw' connection limit 5 valid until '2999-01-31 18:00:00+01'
boss: create role "Bob" nologin noinherit createdb
boss: create role readers
boss: create group writers in role readers
boss: create user cat password 'pw' in role writers
boss: create user dan noinherit password 'pw'
boss: create role team role ann, bob
boss: create user ann
boss: create role public
boss: create role pg_mine
boss: create role none
boss: create role current_user
boss: create role x login nologin
boss: create role x in role missing
boss: create role x password
boss: create role x connection limit -2
boss: create role x valid until 'soon'
boss: alter role missing login
boss: alter role pg_read_all_data login
boss: grant writers to dan
boss: grant writers to dan
boss: grant cat to readers
boss: grant readers to readers
boss: grant readers to public
boss: revoke readers from ann
boss: alter group readers add user "Bob"
boss: alter group readers drop user "Bob"
boss: alter role "Bob" rename to ann
boss: alter role "Bob" rename to "B o"
boss: alter role boss rename to chief
boss: drop role boss
boss: drop role missing
boss: drop role if exists missing
boss: drop role current_user
boss: \du (ann|bob|cat|dan|readers|writers|team|boss|"B o")
boss: select r.rolname, m.rolname from pg_auth_members a join pg_roles r on r.oid = roleid join pg_roles m on m.oid = member where m.rolname not like 'pg%' order by 1, 2
boss: select pg_has_role('cat', 'readers', 'usage'), pg_has_role('dan', 'readers', 'usage'), pg_has_role('dan', 'readers', 'member'), pg_has_role('ann', 'readers', 'member'), pg_has_role('ann', 'member')
boss: select usename, usesuper from pg_user where usename <> 'postgres' order by 1
boss: select 'ann'::regrole::text, '"B o"'::regrole::text, to_regrole('missing')::text
boss: show is_superuser
ann: show is_superuser
ann: create user eve
ann: drop user bob
ann: alter user bob password 'mine'
ann: alter user ann superuser
ann: alter user ann valid until 'infinity'
ann: alter user ann password 'pw'
ann: alter user current_user password 'pw'
ann: alter user bob rename to rob
ann: grant readers to ann
ann: revoke writers from cat
ann: alter role bob set statement_timeout = '9s'
ann: alter role ann set statement_timeout = '9s'
boss: alter role bob set statement_timeout to '8s'
boss: alter role bob set time zone 'Europe/Paris'
boss: alter role bob set application_name = 'report'
boss: alter role bob reset application_name
boss: alter role bob set statement_timeout = 'soon'
boss: alter role bob set nonsense = 1
bob: show statement_timeout
bob: show timezone
boss: \drds (ann|bob)
boss: alter role ann reset all
boss: select rolname, rolconfig from pg_roles where rolname in ('ann', 'bob') order by 1

-- A new user has nothing
boss: create table pay (id int, name text, salary int)
boss: insert into pay values (1, 'a', 10), (2, 'b', 20)
boss: create table shops (id int, town text)
boss: insert into shops values (1, 'x')
ann: select 1
ann: select * from pay
ann: select count(*) from pay
ann: select 1 where exists (select 1 from pay)
ann: with p as (select * from pay) select * from p
ann: with pay as (select 1 as id) select * from pay
ann: with pay as (select * from pay) select * from pay
ann: with a as (select * from pay), pay as (select 1) select * from a
ann: select * from missing
ann: insert into pay values (3, 'c', 30)
ann: update pay set salary = 0
ann: delete from pay
ann: truncate pay
ann: drop table pay
ann: alter table pay add column more int
ann: alter table pay rename to mine
ann: alter table pay owner to ann
ann: comment on table pay is 'mine'
ann: create index on pay (id)
ann: create table mine (a int)
ann: create view mine as select 1
ann: create schema mine
ann: create temp table scratch (a int)
ann: create temp table copied as select * from pay
ann: create temp table shaped (like pay)
ann: insert into scratch values (1)
ann: insert into scratch select id from pay
ann: update scratch set a = a + 1
ann: select * from scratch
ann: grant select on pay to ann
ann: revoke select on pay from boss
ann: select count(*) from information_schema.tables where table_schema = 'public'
ann: select count(*) from information_schema.columns where table_schema = 'public'
ann: select tablename, tableowner from pg_tables where schemaname = 'public' order by 1
ann: select has_table_privilege('pay', 'select'), has_table_privilege('boss', 'pay', 'select'), has_table_privilege('pg_class', 'select'), has_table_privilege('scratch', 'insert')
ann: select has_schema_privilege('public', 'usage'), has_schema_privilege('public', 'create'), has_database_privilege('postgres', 'create'), has_database_privilege('postgres', 'temp, create')
ann: select has_table_privilege('missing', 'select')
ann: select has_table_privilege('nobody', 'pay', 'select')
ann: select has_table_privilege('pay', 'usage')
ann: select has_column_privilege('pay', 'missing', 'select')

-- Tables
boss: grant select on pay to readers
boss: grant insert, delete on table pay, shops to writers
boss: grant usage on pay to ann
boss: grant fly on pay to ann
boss: grant select on missing to ann
boss: grant select on pay to missing
boss: grant select on pay to public with grant option
boss: grant select on schema public to ann
boss: grant usage on schema missing to ann
boss: grant usage, select on all sequences in schema public to ann
cat: select * from pay order by 1
cat: insert into pay values (3, 'c', 30)
cat: insert into shops select id, name from pay where id = 3
cat: delete from shops where id = 3
cat: delete from pay where id = 3
cat: update pay set salary = 0
cat: truncate pay
cat: grant select on pay to ann
cat: grant select, update on pay to ann
cat: revoke select on pay from readers
ann: select * from pay
dan: select * from pay
dan: set role readers
dan: select current_user, session_user, count(*) from pay
dan: insert into pay values (3, 'c', 30)
dan: reset all
dan: select current_user
dan: set role ann
dan: set role missing
dan: set role writers
dan: select count(*) from pay
dan: reset role
dan: begin
dan: set local role readers
dan: select count(*) from pay
dan: commit
dan: select count(*) from pay
dan: begin
dan: set role readers
dan: rollback
dan: select current_user
dan: set role 'readers'
dan: discard all
dan: select current_user
boss: set role ann
boss: show is_superuser
boss: select * from pay
boss: create user eve
boss: set role none
boss: select has_table_privilege('cat', 'pay', 'select'), has_table_privilege('cat', 'pay', 'update'), has_table_privilege('dan', 'pay', 'select'), has_table_privilege('public', 'pay', 'select'), has_table_privilege('cat', 'pay', 'select with grant option')
boss: select r.rolname, c.relname from pg_roles r, pg_class c where c.relname in ('pay', 'shops') and r.rolname not like 'p%' and has_table_privilege(r.oid, c.oid, 'insert') order by 1, 2
boss: select grantor, grantee, privilege_type, is_grantable from information_schema.role_table_grants where table_name = 'pay' order by 2, 3
boss: \dp (pay|shops)

-- Columns
boss: grant select (id, name), update (name), insert (id, name) on pay to ann
boss: grant select (missing) on pay to ann
boss: grant delete (id) on pay to ann
boss: grant select on shops to ann
ann: select id, name from pay order by 1
ann: select count(*) from pay
ann: select p.name, s.* from pay p join shops s on s.id = p.id order by 1, 3
ann: select name, town from pay join shops using (id) order by 1, 2
ann: select * from (select id from pay) as p order by 1
ann: select * from pay
ann: select p.* from pay p
ann: select p from pay p
ann: select salary from pay
ann: select id from pay where salary > 15
ann: select id from pay order by salary
ann: select count(*) from pay group by salary
ann: select id from pay group by id having max(salary) > 15
ann: select rank() over (order by salary) from pay
ann: select (select salary) from pay
ann: select (select 1 from shops where p.salary > 15) from pay p
ann: select x from pay, lateral (select salary as x) as l
ann: select c from pay as p(a, b, c)
ann: select id from pay join (select 10 as salary) as s using (salary)
ann: select id from pay natural join (select 10 as salary) as s
ann: select public.pay.salary from public.pay
ann: select s.salary from pay, (select 10 as salary) as s
ann: insert into pay (id, name) values (4, 'd')
ann: insert into pay values (5, 'e', 50)
ann: insert into pay (id, salary) values (5, 50)
ann: update pay set name = upper(name) where id = 4
ann: update pay set name = salary
ann: update pay set name = 'rich' where salary > 15
ann: update pay set salary = 1
ann: delete from pay where id = 4
ann: merge into pay p using shops s on s.id = p.id when matched and s.town = 'x' then update set name = s.town
ann: merge into pay p using shops s on s.id = p.salary when matched then update set name = s.town
ann: merge into pay p using shops s on s.id = p.id when matched then delete
ann: merge into pay p using (select 6 as id) s on s.id = p.id when not matched then insert (id) values (s.id)
ann: select has_table_privilege('pay', 'select'), has_any_column_privilege('pay', 'select'), has_column_privilege('pay', 'name', 'update'), has_column_privilege('pay', 'salary', 'select'), has_column_privilege('pay', 2::int2, 'select')
ann: select column_name from information_schema.columns where table_name = 'pay' order by 1
ann: select column_name, privilege_type from information_schema.column_privileges where table_name = 'pay' order by 1, 2
boss: grant update on shops to bob
bob: update shops set town = 'y'
bob: update shops set town = town
bob: update shops set town = 'y' where id = 1
boss: \dp (pay|shops)
boss: alter table pay rename column name to title
ann: select title from pay where id = 2
boss: alter table pay drop column title
boss: alter table pay add column title text
ann: select title from pay
boss: revoke select on pay from ann
ann: select id from pay
boss: \dp pay

-- Schemas, owners and views
boss: create schema mart authorization bob
boss: create schema authorization cat
boss: grant select (id) on pay to bob
bob: create table mart.notes (id int, author text)
bob: insert into mart.notes values (1, 'ann'), (2, 'cat')
bob: create view mart.ids as select id from pay
bob: create view mart.mine as select id from mart.notes where author = current_user
bob: create view mart.outer_view as select id, id + 1 as next from mart.ids
bob: grant select on mart.ids, mart.mine to ann
bob: grant select (next) on mart.outer_view to ann
bob: grant select (missing) on mart.outer_view to ann
ann: select * from mart.ids
bob: grant usage on schema mart to ann
ann: select * from mart.ids order by 1
ann: select * from mart.mine
ann: select * from mart.notes
ann: select next from mart.outer_view order by 1
ann: select id from mart.outer_view
ann: create table mart.hers (a int)
ann: drop view mart.ids
ann: create or replace view mart.ids as select 1 as id
ann: drop schema mart cascade
boss: revoke select on pay from bob
ann: select * from mart.ids
ann: select next from mart.outer_view
boss: select * from mart.ids
boss: alter view mart.ids owner to cat
ann: select count(*) from mart.ids
bob: select * from mart.outer_view
bob: grant create on schema mart to ann, team
ann: create table mart.hers (a int)
ann: insert into mart.hers values (1)
bob: select * from mart.hers
ann: alter table mart.hers owner to cat
ann: alter table mart.hers owner to team
bob: select * from mart.hers
ann: grant select on mart.hers to cat
ann: alter table mart.hers rename to ours
ann: alter table mart.ours set schema public
ann: create table mart.other (a int)
ann: revoke all on mart.other from ann
ann: select * from mart.other
ann: grant select on mart.other to ann
ann: select * from mart.other
boss: \dp mart.*
boss: \dn+ (mart|cat)
boss: \dt mart.*
boss: \dv mart.*
bob: drop table mart.other
bob: create table mart.other (a int)
ann: select * from mart.other
bob: grant select on all tables in schema mart to readers
boss: grant select on all tables in schema mart to readers
cat: select * from mart.notes
bob: alter schema mart owner to team
boss: grant create on database postgres to bob
bob: alter schema mart owner to team
bob: create schema his authorization cat
bob: create schema his
boss: \dn+ (mart|his)

-- Passing privileges on
boss: create table plans (a int, b int)
boss: grant select, insert on plans to ann with grant option
ann: grant select, update on plans to bob with grant option
bob: grant select (a) on plans to dan
bob: grant all on plans to cat
dan: select a from plans
boss: \dp plans
boss: revoke select on plans from bob
bob: select * from plans
boss: revoke select on plans from ann
boss: revoke grant option for select on plans from ann
bob: revoke select (a) on plans from dan
boss: revoke grant option for select on plans from ann cascade
ann: select * from plans
bob: select * from plans
cat: select * from plans
boss: \dp plans

-- Default privileges
boss: alter default privileges for role bob in schema his grant select on tables to dan
bob: alter default privileges grant usage on schemas to dan
bob: alter default privileges grant insert on tables to ann
bob: alter default privileges for role ann grant select on tables to bob
bob: alter default privileges in schema his grant usage on schemas to dan
bob: alter default privileges grant select on sequences to nobody
bob: alter default privileges grant usage on tables to dan
bob: grant usage on schema his to dan
bob: create table his.one (a int)
bob: create view his.two as select 2 as a
bob: create schema second
bob: create table second.three (a int)
dan: select * from his.one
dan: select * from his.two
dan: select * from second.three
boss: \ddp
boss: \dp his.*
boss: \dp second.*
bob: alter default privileges revoke insert on tables from ann
boss: \ddp

-- Transactions and prepared statements
boss: begin
boss: create user eve password 'pw'
boss: grant select on plans to eve, dan
boss: rollback
boss: drop user eve
dan: select * from plans
boss: grant select on plans to dan
dan: prepare reading as select count(*) from plans
dan: execute reading
dan: begin isolation level repeatable read
dan: execute reading
boss: revoke select on plans from dan
dan: select count(*) from plans
dan: rollback
dan: execute reading
boss: grant pg_read_all_data to dan
boss: alter role dan inherit
dan: execute reading
dan: select count(*) from mart.notes
dan: update plans set a = 1
boss: grant pg_write_all_data to dan
dan: update plans set a = 1
dan: truncate plans
boss: begin read only
boss: grant select on plans to bob
boss: rollback
boss: revoke temporary on database postgres from public
cat: create temp table scratch (a int)

-- Leaving
boss: drop role bob
boss: drop role readers
ann: drop owned by bob
ann: reassign owned by bob to ann
boss: reassign owned by bob to cat
boss: \dt his.*
boss: drop role bob
boss: drop owned by bob
boss: drop role bob
boss: drop owned by cat cascade
boss: select count(*) from his.one
boss: drop user cat
boss: create user cat password 'pw'
boss: select has_table_privilege('cat', 'pay', 'select')
boss: drop owned by writers
boss: drop role writers
boss: \du (ann|bob|cat|dan|readers|writers|team)
boss: \dp (pay|shops|plans)
