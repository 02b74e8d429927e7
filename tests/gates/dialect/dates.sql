select date '2001-09-28'+7, date '2001-09-28'+interval '1 hour', date '2001-09-28'+time '03:00', 7+date '2001-09-28'
select interval '1 day'+interval '1 hour', timestamp '2001-09-28 01:00'+interval '23 hours', time '01:00'+interval '3 hours', -interval '23 hours'
select date '2001-10-01'-date '2001-09-28', date '2001-10-01'-7, date '2001-09-28'-interval '1 hour', time '05:00'-time '03:00', time '05:00'-interval '2 hours'
select timestamp '2001-09-29 03:00'-timestamp '2001-07-27 12:00', timestamptz '2024-03-01 00:00+00'-timestamptz '2024-01-01 05:00+00', timestamp '2001-01-01'-timestamp '2001-01-02 01:00'
select (date '2024-03-01'-date '2024-01-01')/7, date '2024-01-31'+interval '1 month', timestamp '2024-03-01'+'1 day'
select interval '1 second'*900, interval '1 day'*21, interval '1 hour'*3.5, 2*interval '1 month', interval '1 month'*1.5, interval '1 hour'/1.5, interval '1 day'/3, interval '1 month'/4
select interval '1 day'/0
select born+age*interval '1 day', born+(age||' days')::interval, born+id from people order by id
select interval '1 day'=interval '24 hours', interval '1 month'>interval '29 days', date '2024-01-01'<timestamp '2024-01-01 01:00'
select interval '1' day, interval '90' minute, interval '1.5 hours', interval '1 year 2 mons 3 days 04:05:06', interval '2 weeks', interval '1 day ago'
select interval '1.5 months', interval '1.5 years', interval '-1 day +2 hours'
select interval '1-2' year to month -- refused
select interval 'P1Y2M3DT4H'
select date 'January 8, 1999', date '1999-Jan-08', date '19990108'
select timestamp 'epoch', 'infinity'::timestamp, '-infinity'::date, isfinite(date '2001-02-16'), isfinite(timestamp 'infinity'), isfinite(interval '4 hours')
select date 'today'=current_date, 'tomorrow'::date-'yesterday'::date
select age(timestamp '2001-04-10',timestamp '1957-06-13'), age(timestamp '2024-03-01',timestamp '2024-01-31 12:00'), age(date '2020-01-15',date '2024-03-01')
select age(date '2024-06-30',born), extract(year from age(date '2024-06-30',born)) from people order by id
select age(born)=age(current_date,born) from people order by id
select now()=current_timestamp, now()=transaction_timestamp(), statement_timestamp()>=now(), clock_timestamp()>=now(), localtimestamp::date=current_date, current_timestamp(0)>date '2020-01-01'
select extract(century from timestamp '2000-12-16'), extract(century from timestamp '2001-02-16'), extract(decade from date '2001-02-16'), extract(millennium from date '2001-02-16')
select extract(day from ts), extract(dow from ts), extract(isodow from ts), extract(doy from ts), extract(hour from ts), extract(minute from ts) from events where event_id=77
select extract(week from date '2021-01-03'), extract(isoyear from date '2021-01-03'), extract(quarter from date '2021-05-03'), extract(month from date '2021-05-03'), extract(julian from date '2006-01-01')
select extract(second from time '17:12:28.5'), extract(milliseconds from time '17:12:28.5'), extract(microseconds from time '17:12:28.5'), extract(epoch from time '01:00')
select extract(epoch from timestamptz '2001-02-16 20:38:40.12-08'), extract(epoch from timestamp '2001-02-16 20:38:40.123456'), extract(epoch from date '2001-02-16')
select extract(epoch from interval '5 days 3 hours'), extract(epoch from interval '1 year 1 month'), extract(day from interval '40 days 1 minute'), extract(month from interval '2 years 13 months'), extract(hour from interval '36 hours'), extract(second from interval '1.25 seconds')
select extract(timezone from timestamptz '2024-01-01 00:00+02'), extract(timezone_hour from now())
select extract(year from born)/10, date_part('year',born)/10, extract(year from born)::int/10 from people order by id
select date_part('hour',timestamp '2001-02-16 20:38:40'), date_part('month',interval '2 years 3 months'), date_part('second',timestamp '2001-02-16 20:38:40.5'), date_part('epoch',interval '1.5 seconds')
select extract(epoch from max(ts)-min(ts))/3600 from events
select make_date(extract(year from born)::int,1,1) from people order by id
select date_trunc('hour',timestamp '2001-02-16 20:38:40'), date_trunc('year',timestamp '2001-02-16 20:38:40'), date_trunc('quarter',timestamptz '2001-05-16 20:38:40+00'), date_trunc('milliseconds',timestamp '2001-02-16 20:38:40.123456')
select date_trunc('decade',timestamp '2019-02-16'), date_trunc('century',timestamp '2019-02-16'), date_trunc('millennium',timestamp '2000-02-16'), date_trunc('week',date '2024-03-03')
select date_trunc('day',timestamptz '2001-02-16 20:38:40+00','Australia/Sydney'), date_trunc('hour',interval '2 days 3 hours 40 minutes')
select date_trunc('month',dt)::date, count(*) from events group by 1 order by 1
select date_bin('15 minutes',timestamp '2020-02-11 15:44:17',timestamp '2001-01-01'), date_bin('15 minutes',timestamp '2020-02-11 15:44:17',timestamp '2001-01-01 00:02:30'), date_bin('1 day',timestamp '1999-02-11 15:44',timestamp '2001-01-01 06:00')
select date_bin(interval '6 hours',ts::timestamptz,'2024-01-01'), count(*) from events group by 1 order by 1 limit 3
select date_bin('1 month',timestamp '2020-02-11',timestamp '2001-01-01')
select justify_days(interval '35 days'), justify_hours(interval '27 hours'), justify_interval(interval '1 mon -1 hour'), justify_hours(interval '1 day -1 hour'), justify_days(interval '-65 days')
select make_date(2013,7,15), make_time(8,15,23.5), make_timestamp(2013,7,15,8,15,23.5), make_timestamptz(2013,7,15,8,15,23.5), make_timestamptz(2013,7,15,8,15,23.5,'America/New_York')
select make_interval(1,2,3,4,5,6,7.5), make_interval(hours=>2,mins=>30), make_interval()
select make_interval(days=>age) from people order by id
select make_date(2023,2,29)
select timestamp '2001-02-16 20:38:40' at time zone 'America/Denver', timestamptz '2001-02-16 20:38:40-05' at time zone 'America/Denver', timezone('Asia/Tokyo',timestamp '2001-02-16 20:38:40')
select timestamptz '2024-01-01 00:00+00' at time zone 'UTC+3', timestamptz '2024-01-01 00:00+00' at time zone interval '2 hours' -- refused
select (ts at time zone 'UTC' at time zone 'Europe/Paris')::date, count(*) from events group by 1 order by 1
select (date '2001-02-16',date '2001-12-21') overlaps (date '2001-10-30',date '2002-10-30'), (date '2001-02-16',interval '100 days') overlaps (date '2001-10-30',date '2002-10-30')
select (date '2001-10-29',date '2001-10-30') overlaps (date '2001-10-30',date '2001-10-31'), (date '2001-10-30',date '2001-10-30') overlaps (date '2001-10-30',date '2001-10-31'), (time '03:00',time '01:00') overlaps (time '02:00',time '04:00')
select count(*) from events where ts between '2024-03-02' and '2024-03-03' and dt>='2024-03-02'
select count(*) from events where ts>timestamp '2024-03-05'-interval '1 day'*2
select sum(ts-dt), max(ts-dt), avg(ts-dt) from events where event_id<8
select date(ts), count(*) from events group by 1 order by 1 limit 2
select timeofday() is null -- refused
select pg_sleep(0) -- differs: `pg_sleep`
