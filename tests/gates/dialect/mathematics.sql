select 7/2, -7/2, 7/-2, 7%2, -7%2, 7::bigint/2, 7::smallint/2::smallint
select 7/2.0, 7.0/2, 1/3.0, 2/3.0, 10.0/4, 1.23/0.7
select 7/2::float8, 7::float8/2, 1::float4/3
select 1/0
select 1%0
select 1.5/0
select 1.5%0
select 1::float8/0
select null::int/0, null::numeric/0, 1/null
select age/(id-1) from people
select id, age/nullif(id-1,0) from people order by 1
select id from people where id<>1 and age/(id-1)>10 order by 1
select age/id, age%id, salary/id, salary%id, height/id from people order by id
select sum(age)/count(age) from people where false
select 100.0*count(*) filter (where active)/count(*) from people
select 100*count(*) filter (where active)/count(*) from people
select sum(user_id)/count(*), sum(user_id::int)/count(*) from events
select '7'/2, 7/'2', '7.5'/2.0
select 2147483647+1
select (-2147483647-1)/-1
select 9223372036854775807/2, 9223372036854775807%10
select 2147483647*2::bigint
select 0.1+0.2, 0.1::float8+0.2, 1.10*1.10, 1.5-2
select 123456789.123*987654321.456
select (1/3.0)*(1/3.0), (1000/3.0)*(2000/7.0)*1.05, (1/3.0)*3
select salary*1.075, salary*salary, salary/3*salary from people order by id
select 12345678901234567890/7, 1234567890123456789.5/0.25 -- differs: 18 decimals
select 1/3000000000000000000000.0 > 0 -- differs: 18 decimals
select 5.5%2, mod(9,4), mod(9.5,4), div(9,4), div(-9.5,2)
select 2^10, 2^0.5, power(2,-1), power(2.0,3), |/25, ||/27, @-5
select 5&3, 5|3, 5 # 3, ~5, 1<<4, 16>>2
select abs(-17.4), abs(-3), sign(-8.4), sign(3), sign(0.0::float8)
select ceil(42.2), ceiling(-42.8), floor(42.8), floor(-42.8), ceil(1.5::float8), floor(7)/2
select round(42.4), round(42.5), round(-42.5), round(0.5::float8), round(1.5::float8), round(7)/2
select round(42.4382,2), round(1234.56,-1), round(5,2), round(1/3.0,4), round(2/3::numeric,10)
select round(avg(age),2), round(avg(salary)), round(sum(salary)/count(*),3) from people
select round(salary,id-2) from people order by id -- refused
select round(height::numeric,1), round(height) from people order by id
select trunc(42.8), trunc(-42.8), trunc(42.4382,2), trunc(2.7::float8), trunc(7)/2
select sqrt(2), cbrt(64), exp(1), ln(2), log(100), log10(1000), log(2,64)
select sqrt(-1)
select ln(0)
select power(0,-1) -- differs: Floating-point overflow
select power(-8,0.5) -- differs: Floating-point overflow
select exp(1000::float8) -- differs: Floating-point overflow
select 1e308::float8*10 -- differs: Floating-point overflow
select pi(), degrees(0.5), radians(45)
select factorial(5), gcd(1071,462), lcm(1071,462)
select scale(8.4100), min_scale(8.4100), trim_scale(8.4100), scale(5)
select width_bucket(5.35,0.024,10.06,5), width_bucket(-1,0,10,5), width_bucket(10,0,10,5), width_bucket(3,10,0,5)
select width_bucket(height,1.5,2.0,5), width_bucket(age,array[20,30,40]) from people order by id
select width_bucket(1,0,10,0)
select sin(1), cos(1), tan(1), cot(1), asin(1), acos(0.5), atan(1), atan2(1,2)
select sind(30), cosd(60), tand(45), cotd(45), asind(0.5), acosd(0.5), atand(1), atan2d(1,0)
select sinh(1), cosh(0), tanh(1), asinh(1), acosh(1), atanh(0.5)
select random()<1, random()>=0
select count(*) from events where width_bucket(random(),0,1,4) not between 1 and 4
select (amount*100)::int/7, (amount*100)::bigint%7 from events where event_id<5 order by event_id
select sum(amount::numeric), avg(amount::numeric(10,2)) from events
select length(name)/2, strpos(name,'a')/2, cardinality(tags)/2 from people order by id
select row_number() over (order by id)/2, count(*) over ()/4 from people order by id
select -age/2, +age, -(-age) from people order by id
