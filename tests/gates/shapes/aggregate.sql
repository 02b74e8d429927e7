-- distinct
select distinct a % 7 as x, b % 3 as y from t;

-- distinct on
select distinct on (b % 10) b % 10 as k, name from t order by b % 10, a desc, name;

-- several distinct counts
select a % 3 as k, count(distinct b) as b, count(distinct day) as days, sum(distinct price) as prices, count(*) as n from t group by 1;

-- several distinct counts without groups
select count(distinct a) as a, count(distinct b) as b, count(distinct (a % 5, b % 5)) as pairs, avg(price) as mean from t;

-- variance and its kin around a large mean
select a % 2 as k, round(var_samp(1e6 + b), 3) as variance, stddev_pop(b) as spread, covar_pop(a, b) as covariance, corr(a, b) as correlation,
  regr_slope(a, b) as slope, skewness(b) as skew, kurtosis(b) as kurtosis from t group by 1;

-- averages of each type
select avg(a) as integers, avg(price) as decimals, avg(a::double) as doubles, avg(to_days(a)) as intervals, avg(a::hugeint) as huge from t;

-- filtered aggregates
select count(*) filter (a > 100) as n, sum(b) filter (a < 0) as none, min(name) filter (b is null) as name, bool_and(b > 0) as positive from t;

-- no input
select count(*) as n, sum(a) as total, avg(a) as mean, list(a) as items, count(distinct a) as kinds from nothing;

-- grouping sets
select a % 3 as x, b % 2 as y, grouping(a % 3, b % 2) as level, count(*) as n, avg(price) as mean from t group by grouping sets ((a % 3, b % 2), (b % 2), (), ());

-- cube with a distinct count
select a % 3 as x, b % 2 as y, count(distinct day) as days, median(a) as middle from t group by cube (1, 2);

-- ordered aggregates
select b % 4 as k, string_agg(name, '; ' order by a desc, name) as names, list(a order by a) as items, first(name order by a, name) as earliest
from t where a < 40 group by 1;

-- quantiles
select b % 3 as k, quantile_cont(a, [0.1, 0.5]) as smooth, quantile_disc(price, 0.9) as high, median(day) as middle, mad(a) as spread from t group by 1;

-- arguments of extremes
select arg_min(a, name) as first, arg_max(day, name) as last, max(a, 3) as top, bit_xor(a) as bits from t;

-- histogram
select histogram(b % 4) as counts from t;

-- nested keys
select [a % 2, b % 2] as pair, {'day': year(day)} as wrapped, count(*) as n from t group by all;

-- rows frames
select name, sum(a) over (w rows between 2 preceding and 1 following) as near, count(*) over (w rows unbounded preceding exclude current row) as before,
  lead(b, 2, -1) over w as ahead, nth_value(b, 2 ignore nulls) over w as second from t window w as (partition by b % 5 order by name);

-- range and groups frames
select name, sum(b) over (order by a range between 3 preceding and 3 following exclude ties) as near,
  count(*) over (partition by a % 2 order by day groups between 1 preceding and current row exclude group) as earlier,
  max(a) over (order by day range between interval 2 days preceding and current row) as recent from t;

-- windows with different partitions
select name, rank() over (partition by b % 3 order by a) as place, cume_dist() over (partition by a % 4 order by b) as share,
  count(distinct b) over (partition by day) as kinds, sum(price) over () as total from t;

-- window over an aggregate
select b % 6 as k, sum(price) as total, sum(sum(price)) over (order by b % 6) as running from t group by 1;

-- a distinct constant over no rows
select count(distinct 1) as kinds, string_agg(distinct 'x', '-') as joined from t where a + b < -1000;
