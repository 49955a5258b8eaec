/* moment.h: the spelling of a date or a timestamp, taken apart. */
#ifndef TN_MOMENT_H
#define TN_MOMENT_H

#include "value/calendar.h"
#include "value/digits.h"
#include "value/parse.h"

#define TN_DATE_SIZE (sizeof "YYYY-MM-DD" - 1)

typedef struct {
    int64_t days;         /* as spelled */
    int64_t microseconds; /* of the whole seconds, in UTC */
    tn_text fraction;     /* the digits of a second, without trailing zeros */
    bool has_time;        /* or an offset */
} tn_moment;

tn_parse_result tn_moment_read(tn_text text, tn_moment *moment);

/* Whether the text, which has slack, is a date that exists, as YYYY-MM-DD and nothing else. */
static TN_ALWAYS_INLINE bool tn_read_plain_date(tn_text text, tn_civil_date *date) {
    if (text.size != TN_DATE_SIZE) return false;
    uint64_t head = tn_load64(text.data) ^ tn_load64("0000-00-"), dashes = 0xff0000ff00000000;
    uint64_t day = tn_load_digits(text.data + 8, 2);
    if (tn_other_than_digits(head) | tn_other_than_digits(day) | (head & dashes)) return false;
    head = tn_digit_pairs(head);
    *date = (tn_civil_date){(uint8_t)head * 100 + (uint8_t)(head >> 16), (uint8_t)(head >> 40),
                            (uint8_t)(tn_digit_pairs(day) >> 48)};
    return tn_date_exists(*date);
}

#endif
