/* parse.h: values from text, as PostgreSQL reads them, blanks around them allowed.
 * The text is followed by TN_SLACK readable bytes. */
#ifndef TN_PARSE_H
#define TN_PARSE_H

#include "value/decimal.h"

typedef enum { TN_PARSED, TN_MALFORMED, TN_OUT_OF_RANGE } tn_parse_result;

tn_parse_result tn_parse_boolean(tn_text text, int64_t *value);
tn_parse_result tn_parse_integer(tn_text text, int64_t *value);

/* These take exponents, inf and nan too. A decimal is never rounded: one that needs more than 38
 * digits or TN_DECIMAL_MAX_SCALE places is out of range. */
tn_parse_result tn_parse_decimal(tn_text text, tn_decimal *value);
tn_parse_result tn_parse_double(tn_text text, double *value);

/* ISO 8601: a date, then perhaps a time after "T" or a space, then perhaps "Z" or an offset, which
 * is honoured. A date drops the time and the offset. */
tn_parse_result tn_parse_date(tn_text text, int64_t *days);
tn_parse_result tn_parse_timestamp(tn_text text, int64_t *microseconds);
tn_parse_result tn_parse_instant(tn_text text, tn_decimal *nanoseconds);
tn_parse_result tn_parse_nanostamp(tn_text text, int64_t *nanoseconds);

/* These read the listed rows, or the first `count` if `rows` is NULL, each into its own place in
 * `values`. They return how many they read before the first that they could not. */
size_t tn_parse_decimals(const tn_text *texts, const uint16_t *rows, size_t count,
                         tn_decimal *values);
size_t tn_parse_timestamps(const tn_text *texts, const uint16_t *rows, size_t count,
                           int64_t *values);

#endif
