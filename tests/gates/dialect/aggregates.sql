select count(*), count(age), count(distinct team), sum(age), sum(salary), sum(height), min(born), max(salary) from people
select avg(age), avg(salary), avg(height), avg(distinct team), avg(age) filter (where active) from people
select avg(age), sum(age), count(*), array_agg(age), string_agg(name,','), bool_and(active) from people where false
select event_type, avg(user_id), round(avg(amount)::numeric,2) from events group by 1 order by 1
select avg(x) from (values (9223372036854775807),(9223372036854775805)) t(x)
select sum(age)/4, sum(id::bigint)/4, count(*)/4, max(age)/4 from people
select array_agg(age order by age desc), array_agg(distinct team order by team desc), array_agg(name order by id) filter (where active) from people
select string_agg(name,', ' order by age desc, id), string_agg(distinct team::text,'' order by team::text) from people
select bit_and(age), bit_or(age), bit_xor(age), bool_and(active), bool_or(active), every(age>1) from people
select stddev(age), stddev_pop(age), stddev_samp(salary), variance(age), var_pop(height), var_samp(age) from people
select stddev(age), var_pop(age) from people where id=1
select corr(height,age), covar_pop(height,age), covar_samp(height,age) from people
select regr_slope(height,age), regr_intercept(height,age), regr_count(height,age), regr_r2(height,age), regr_avgx(height,age), regr_avgy(height,age), regr_sxx(height,age), regr_sxy(height,age), regr_syy(height,age) from people
select corr(1,id) from people
select percentile_cont(0.25) within group (order by age), percentile_cont(0.33) within group (order by salary), percentile_cont(0.25) within group (order by height desc) from people
select percentile_disc(0.5) within group (order by name), percentile_disc(array[0.25,0.75]) within group (order by age), percentile_cont(array[0.5]) within group (order by age) from people
select mode() within group (order by team) from people
select rank(30) within group (order by age) from people -- refused
select event_type, percentile_cont(0.9) within group (order by amount) from events group by 1 order by 1
select id, row_number() over (order by age desc, id), rank() over (order by team desc), dense_rank() over (order by team) from people order by 1
select id, percent_rank() over w, cume_dist() over w, ntile(3) over (order by id) from people window w as (order by team) order by 1
select id, lag(age) over w, lead(age,2) over w, lag(age,1,-1) over w, lag(age) over w/2 from people window w as (order by id) order by 1
select id, first_value(name) over w, last_value(name) over w, nth_value(name,2) over w from people window w as (partition by team order by age desc, id rows between unbounded preceding and unbounded following) order by 1
select id, sum(age) over (order by id), avg(age) over (order by id rows 2 preceding), avg(salary) over (partition by team) from people order by 1
select id, sum(age) over (order by team groups between 1 preceding and current row), count(*) over (order by age range between 5 preceding and 5 following) from people order by 1
select id, sum(age) over (order by team rows between unbounded preceding and unbounded following exclude group), count(*) over (order by team range unbounded preceding exclude ties), sum(id) over (order by id rows between 1 preceding and 1 following exclude current row) from people order by 1
select id, count(*) filter (where active) over (order by id), array_agg(id) over (order by age desc, id) from people order by 1
select team, sum(age)*100/sum(sum(age)) over (), salary_sum/sum(salary_sum) over () from (select *, sum(salary) over (partition by team) salary_sum from people) t group by team, salary_sum order by 1
select event_id, count(*) over (order by ts range between interval '1 hour' preceding and current row) from events where event_id<9 order by 1
select user_id, n from (select user_id, count(*) n, rank() over (order by count(*) desc, user_id) r from events group by 1) t where r<=3 order by r
select dt, count(*)*100/sum(count(*)) over () from events group by 1 order by 1
select id, name from people group by id order by 1
select xmlagg(xmlelement(name a)) from teams -- refused
