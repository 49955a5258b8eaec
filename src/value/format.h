/* format.h: values as text, as PostgreSQL writes them. Each function returns the end of its text.
 */
#ifndef TN_FORMAT_H
#define TN_FORMAT_H

#include "value/decimal.h"

/* The most bytes that any value but a decimal takes. */
#define TN_FORMAT_ROOM 48

static inline size_t tn_decimal_room(tn_decimal value) {
    return TN_FORMAT_ROOM + (size_t)value.scale;
}

char *tn_format_integer(char *to, int64_t value);
char *tn_format_decimal(char *to, tn_decimal value);
char *tn_format_double(char *to, double value); /* the shortest that reads back the same */
char *tn_format_float(char *to, float value);
char *tn_format_date(char *to, int64_t days);
char *tn_format_timestamp(char *to, int64_t microseconds);
char *tn_format_nanostamp(char *to, int64_t nanoseconds);
char *tn_format_time_of_day(char *to, tn_decimal seconds); /* of up to nine places */

#endif
