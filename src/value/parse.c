#include "value/parse.h"

#include "value/moment.h"
#include "value/numeral.h"
#include "value/short_number.h"

#include <math.h>

tn_parse_result tn_parse_boolean(tn_text text, int64_t *value) {
    text = tn_without_spaces(text);
    char only = text.size == 1 ? *text.data : '\0';
    bool yes = only == '1' || tn_abbreviates(text, "true") || tn_abbreviates(text, "yes") ||
               tn_abbreviates(text, "on");
    bool no = only == '0' || tn_abbreviates(text, "false") || tn_abbreviates(text, "no") ||
              tn_abbreviates(text, "off");
    if (yes == no) return TN_MALFORMED;
    *value = yes;
    return TN_PARSED;
}

static TN_ALWAYS_INLINE int64_t signed_digits(tn_short_number number) {
    return number.negative ? -(int64_t)number.digits : (int64_t)number.digits;
}

static tn_parse_result parse_any_integer(tn_text text, int64_t *value) {
    tn_text rest = tn_without_spaces(text);
    int64_t sign = tn_take_sign(&rest) ? -1 : 1, sum = 0;
    tn_text digits = tn_take_digits(&rest);
    for (size_t i = 0; i < digits.size; i++)
        if (__builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, sign * (digits.data[i] - '0'), &sum))
            return rest.size ? TN_MALFORMED : TN_OUT_OF_RANGE;
    if (!digits.size || rest.size) return TN_MALFORMED;
    *value = sum;
    return TN_PARSED;
}

tn_parse_result tn_parse_integer(tn_text text, int64_t *value) {
    tn_short_number number;
    if (!tn_read_short_number(text, &number) || number.has_point)
        return parse_any_integer(text, value);
    *value = signed_digits(number);
    return TN_PARSED;
}

static tn_parse_result parse_any_decimal(tn_text text, tn_decimal *value) {
    tn_numeral numeral;
    if (!tn_numeral_read(text, &numeral)) return TN_MALFORMED;
    return tn_numeral_to_decimal(&numeral, value) ? TN_PARSED : TN_OUT_OF_RANGE;
}

static TN_ALWAYS_INLINE tn_parse_result parse_decimal(tn_text text, tn_decimal *value) {
    tn_short_number number;
    if (TN_UNLIKELY(!tn_read_short_number(text, &number))) return parse_any_decimal(text, value);
    *value = (tn_decimal){signed_digits(number), number.scale, TN_FINITE};
    return TN_PARSED;
}

tn_parse_result tn_parse_decimal(tn_text text, tn_decimal *value) {
    return parse_decimal(text, value);
}

size_t tn_parse_decimals(const tn_text *texts, const uint16_t *rows, size_t count,
                         tn_decimal *values) {
    for (size_t i = 0; i < count; i++) {
        size_t row = rows ? rows[i] : i;
        if (parse_decimal(texts[row], &values[row]) != TN_PARSED) return i;
    }
    return count;
}

tn_parse_result tn_parse_double(tn_text text, double *value) {
    tn_short_number number;
    if (tn_read_short_number(text, &number) && number.digits) { /* a decimal has no minus zero */
        *value = tn_decimal_to_double((tn_decimal){signed_digits(number), number.scale, TN_FINITE});
        return TN_PARSED;
    }
    tn_numeral numeral;
    if (!tn_numeral_read(text, &numeral)) return TN_MALFORMED;
    *value = tn_numeral_to_double(&numeral);
    return numeral.count && (*value == 0 || isinf(*value)) ? TN_OUT_OF_RANGE : TN_PARSED;
}

tn_parse_result tn_parse_date(tn_text text, int64_t *days) {
    tn_civil_date date;
    if (tn_read_plain_date(text, &date)) {
        *days = tn_days_of(date);
        return TN_PARSED;
    }
    tn_moment moment;
    tn_parse_result result = tn_moment_read(text, &moment);
    if (result == TN_PARSED) *days = moment.days;
    return result;
}

/* Rounds half to even. */
static int64_t units_of(tn_text fraction, size_t places) {
    int64_t value = 0;
    for (size_t i = 0; i < places; i++)
        value = value * 10 + (i < fraction.size ? fraction.data[i] - '0' : 0);
    if (fraction.size <= places) return value;
    bool half = fraction.size == places + 1 && fraction.data[places] == '5';
    return value + (half ? value % 2 : fraction.data[places] >= '5');
}

static tn_parse_result parse_any_timestamp(tn_text text, int64_t *microseconds) {
    tn_moment moment;
    tn_parse_result result = tn_moment_read(text, &moment);
    if (result != TN_PARSED) return result;
    *microseconds = moment.microseconds + units_of(moment.fraction, 6);
    return tn_day_of_timestamp(*microseconds) <= TN_LAST_DAY ? TN_PARSED : TN_OUT_OF_RANGE;
}

static TN_ALWAYS_INLINE tn_parse_result parse_timestamp(tn_text text, int64_t *microseconds) {
    tn_civil_date date;
    if (!tn_read_plain_date(text, &date)) return parse_any_timestamp(text, microseconds);
    *microseconds = tn_days_of(date) * TN_DAY_MICROSECONDS;
    return TN_PARSED;
}

tn_parse_result tn_parse_timestamp(tn_text text, int64_t *microseconds) {
    return parse_timestamp(text, microseconds);
}

size_t tn_parse_timestamps(const tn_text *texts, const uint16_t *rows, size_t count,
                           int64_t *values) {
    for (size_t i = 0; i < count; i++) {
        size_t row = rows ? rows[i] : i;
        if (parse_timestamp(texts[row], &values[row]) != TN_PARSED) return i;
    }
    return count;
}

tn_parse_result tn_parse_instant(tn_text text, tn_decimal *nanoseconds) {
    tn_moment moment;
    tn_parse_result result = tn_moment_read(text, &moment);
    if (result == TN_PARSED)
        *nanoseconds = (tn_decimal){.digits = (tn_int128)moment.microseconds * 1000 +
                                              units_of(moment.fraction, 9)};
    return result;
}

tn_parse_result tn_parse_nanostamp(tn_text text, int64_t *nanoseconds) {
    tn_decimal instant;
    tn_parse_result result = tn_parse_instant(text, &instant);
    if (result != TN_PARSED) return result;
    *nanoseconds = (int64_t)instant.digits;
    return tn_decimal_is_small(instant) ? TN_PARSED : TN_OUT_OF_RANGE;
}
