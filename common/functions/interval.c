/* Arithmetic on intervals, where PostgreSQL carries between months, days and time in its own way. */
#include "common/functions/call.h"

#include "skein/wire.h"

#include <math.h>

enum {
    MONTH_DAYS = 30
};

static bool return_interval(sk_invocation *call, double months, double days, long double microseconds) {
    if (!(fabs(months) <= INT32_MAX && fabs(days) <= INT32_MAX && fabsl(microseconds) < 9e18L))
        return sk_fail(&call->error, "22008", "interval out of range");
    SK_RESULT(call, duckdb_interval) =
        (duckdb_interval){(int32_t)months, (int32_t)days, (int64_t)microseconds};
    return true;
}

static double to_six_places(double value) {
    return rint(value * 1e6) / 1e6;
}

/* Takes a factor and a divisor. What is left of a month goes into the days, and of a day into the time. */
static bool multiply(sk_invocation *call) {
    duckdb_interval interval = SK_ARGUMENT(call, 0, duckdb_interval);
    double factor = SK_ARGUMENT(call, 1, double);
    double divisor = SK_ARGUMENT(call, 2, double);
    if (divisor == 0)
        return sk_fail(&call->error, "22012", "division by zero");
    double months;
    double days;
    double more_days;
    double left =
        modf(to_six_places(modf(interval.months * factor / divisor, &months) * MONTH_DAYS), &more_days);
    double seconds = to_six_places((modf(interval.days * factor / divisor, &days) + left) * 86400);
    double carried = trunc(seconds / 86400);
    return return_interval(
        call, months, days + more_days + carried,
        rint((double)interval.micros * factor / divisor + (seconds - carried * 86400) * 1e6));
}

/* Moves whole units of `small` into `large`, and leaves the two with one sign. */
static void carry(int64_t *large, int64_t *small, int64_t size) {
    *large += *small / size;
    *small %= size;
    int borrow = (*large > 0 && *small < 0) - (*large < 0 && *small > 0);
    *large -= borrow;
    *small += borrow * size;
}

/* The flags ask for days to become months, and for hours to become days. */
static bool justify(sk_invocation *call) {
    duckdb_interval interval = SK_ARGUMENT(call, 0, duckdb_interval);
    bool to_months = SK_ARGUMENT(call, 1, bool);
    bool to_days = SK_ARGUMENT(call, 2, bool);
    int64_t months = to_months && to_days ? 0 : interval.months;
    int64_t days = interval.days + (interval.months - months) * MONTH_DAYS;
    if (to_days)
        carry(&days, &interval.micros, SK_DAY_MICROSECONDS);
    if (to_months)
        carry(&months, &days, MONTH_DAYS);
    return return_interval(call, (double)months, (double)days, interval.micros);
}

/* Subtracts field by field, and borrows the days of the earlier time's month. */
static bool age(sk_invocation *call) {
    duckdb_timestamp ends[] = {SK_ARGUMENT(call, 0, duckdb_timestamp),
                               SK_ARGUMENT(call, 1, duckdb_timestamp)};
    if (!duckdb_is_finite_timestamp(ends[0]) || !duckdb_is_finite_timestamp(ends[1]))
        return sk_fail(&call->error, "22008", "timestamp out of range");
    bool backward = ends[0].micros < ends[1].micros;
    duckdb_timestamp_struct later = duckdb_from_timestamp(ends[backward]);
    duckdb_timestamp_struct earlier = duckdb_from_timestamp(ends[!backward]);
    int64_t time = duckdb_to_time(later.time).micros - duckdb_to_time(earlier.time).micros;
    int days = later.date.day - earlier.date.day - (time < 0);
    int months =
        12 * (later.date.year - earlier.date.year) + later.date.month - earlier.date.month - (days < 0);
    if (days < 0) {
        int32_t first = duckdb_to_date((duckdb_date_struct){earlier.date.year, earlier.date.month, 1}).days;
        days += 32 - duckdb_from_date((duckdb_date){first + 31}).day;
    }
    int sign = backward ? -1 : 1;
    return return_interval(call, sign * months, sign * days,
                           sign * (time < 0 ? time + SK_DAY_MICROSECONDS : time));
}

const sk_function sk_interval_functions[] = {
    {"postgres_multiply_interval", "vdd:v", multiply, SK_MAY_FAIL},
    {"postgres_justify", "vbb:v", justify, SK_MAY_FAIL},
    {"postgres_age", "ss:v", age, SK_MAY_FAIL},
    {0},
};
