/* calendar.h: dates as days, and timestamps as microseconds, since 1970-01-01 in UTC.
 * The calendar is the Gregorian, from the year 1 to 9999. */
#ifndef TN_CALENDAR_H
#define TN_CALENDAR_H

#include "base/common.h"

#define TN_DAY_MICROSECONDS INT64_C(86400000000)
#define TN_FIRST_DAY (-719162)
#define TN_LAST_DAY 2932896

typedef struct {
    int year, month, day;
} tn_civil_date;

int64_t tn_days_of(tn_civil_date date);
tn_civil_date tn_civil_date_of(int64_t days);

static inline int64_t tn_day_of_timestamp(int64_t microseconds) {
    return microseconds / TN_DAY_MICROSECONDS - (microseconds % TN_DAY_MICROSECONDS < 0);
}

#endif
