#include "value/calendar.h"

enum { DAYS_IN_4_YEARS = 4 * 365 + 1, DAYS_IN_4_CENTURIES = 100 * DAYS_IN_4_YEARS - 3 };

/* Counting in quarters of days gives every century one length, and every year in a century too. */
static TN_ALWAYS_INLINE tn_civil_date date_in_calendar(int64_t days) {
    uint32_t quarters = 4 * (uint32_t)(days - TN_FIRST_MARCH) + 3;
    uint32_t century = quarters / DAYS_IN_4_CENTURIES;
    quarters = quarters % DAYS_IN_4_CENTURIES | 3;
    int year = (int)(100 * century + quarters / DAYS_IN_4_YEARS);
    int day = (int)(quarters % DAYS_IN_4_YEARS / 4);
    int month = (5 * day + 2) / 153; /* from March on, every five months have 153 days */
    day -= (153 * month + 2) / 5;
    const int is_next_year = month >= 10;
    return (tn_civil_date){year + is_next_year, month + 3 - 12 * is_next_year, day + 1};
}

tn_civil_date tn_civil_date_of(int64_t days) {
    if (TN_UNLIKELY(!tn_is_in_calendar(days))) { /* the calendar repeats every 400 years */
        int64_t cycles = tn_divide_down(days, DAYS_IN_4_CENTURIES);
        tn_civil_date date = tn_civil_date_of(days - cycles * DAYS_IN_4_CENTURIES);
        date.year += 400 * (int)cycles;
        return date;
    }
    return date_in_calendar(days);
}

static TN_VECTORISED bool split_all(const int64_t *restrict days, size_t count, tn_civil_date masks,
                                    int64_t *restrict parts) {
    int64_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        const tn_civil_date date = date_in_calendar((int32_t)days[i]);
        outside |= !tn_is_in_calendar(days[i]);
        parts[i] = (date.year & masks.year) | (date.month & masks.month) | (date.day & masks.day);
    }
    return !outside;
}

bool tn_parts_of_dates(const int64_t *days, size_t count, tn_civil_date wanted, int64_t *parts) {
    return split_all(days, count, (tn_civil_date){-wanted.year, -wanted.month, -wanted.day}, parts);
}
