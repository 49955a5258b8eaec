/* calendar.h: dates as days, and timestamps as microseconds, since 1970-01-01 in UTC.
 * The calendar is the Gregorian, from the year 1 to 9999. Typed inputs may hold any other year
 * too, which can be compared and written. */
#ifndef TN_CALENDAR_H
#define TN_CALENDAR_H

#include "base/common.h"

#define TN_SECOND_MICROSECONDS INT64_C(1000000)
#define TN_DAY_MICROSECONDS INT64_C(86400000000)
#define TN_DAY_MILLISECONDS INT64_C(86400000)
#define TN_FIRST_DAY (-719162)
#define TN_LAST_DAY 2932896

/* These and their negatives are infinity and -infinity, as DuckDB gives them to Arrow and Parquet.
 * Nanoseconds have none: their ends are times that people use, such as pandas' Timestamp.max. */
#define TN_INFINITE_DATE INT32_MAX
#define TN_INFINITE_TIMESTAMP INT64_MAX

static inline bool tn_is_infinite_date(int64_t days) {
    return days == TN_INFINITE_DATE || days == -TN_INFINITE_DATE;
}

static inline bool tn_is_infinite_timestamp(int64_t time) {
    return time == TN_INFINITE_TIMESTAMP || time == -TN_INFINITE_TIMESTAMP;
}

typedef struct {
    int year, month, day;
} tn_civil_date;

static inline int tn_days_in_month(int year, int month) {
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (month != 2) return days[month - 1];
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
}

static inline bool tn_date_exists(tn_civil_date date) {
    return date.year >= 1 && date.year <= 9999 && date.month >= 1 && date.month <= 12 &&
           date.day >= 1 && (date.day <= 28 || date.day <= tn_days_in_month(date.year, date.month));
}

/* Days are counted in years that begin in March, so that a leap day comes last. This is the first
 * of March of the year 0. */
#define TN_FIRST_MARCH (-719468)

static inline int64_t tn_days_of(tn_civil_date date) {
    static const uint16_t since_march[] = {306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
    uint32_t years = (uint32_t)date.year - (date.month <= 2), centuries = years / 100;
    int64_t leap_days = years / 4 - centuries + centuries / 4;
    return TN_FIRST_MARCH + (int64_t)years * 365 + leap_days + since_march[date.month - 1] +
           date.day - 1;
}

tn_civil_date tn_civil_date_of(int64_t days);

/* Of many days, the one part that is 1 in `wanted`. False if a day is not in the calendar. */
bool tn_parts_of_dates(const int64_t *days, size_t count, tn_civil_date wanted, int64_t *parts);

static inline int64_t tn_divide_down(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

static inline bool tn_is_in_calendar(int64_t day) {
    return day >= TN_FIRST_DAY && day <= TN_LAST_DAY;
}

static inline int64_t tn_day_of_timestamp(int64_t microseconds) {
    return tn_divide_down(microseconds, TN_DAY_MICROSECONDS);
}

/* The same, but an infinity stays one. */
static inline int64_t tn_date_of_timestamp(int64_t microseconds) {
    if (!tn_is_infinite_timestamp(microseconds)) return tn_day_of_timestamp(microseconds);
    return microseconds < 0 ? -TN_INFINITE_DATE : TN_INFINITE_DATE;
}

#endif
