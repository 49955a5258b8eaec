#include "value/parse.h"

#include <math.h>

#include "value/moment.h"
#include "value/numeral.h"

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

typedef struct {
    uint64_t digits;
    int32_t scale;
    bool has_point, negative;
} short_number;

/* From one to eight characters: digits, and at most one point. */
static TN_ALWAYS_INLINE bool read_word(const char *from, size_t size, short_number *number) {
    uint64_t word = tn_load_digits(from, size), others = tn_other_than_digits(word);
    *number = (short_number){.has_point = others != 0};
    if (others) {
        uint64_t point = others >> 7, before = point - 1;
        if (point & before || (word & point * 0xff) != point * ('.' ^ '0')) return false;
        word = (word & before) << 8 | (word & ~before << 8);
        number->scale = 7 - __builtin_ctzll(point) / 8;
    }
    number->digits = tn_value_of_digits(word);
    return true;
}

/* The usual number: perhaps a minus, then up to 16 characters, without an exponent or blanks. */
static TN_ALWAYS_INLINE bool read_short(tn_text text, short_number *number) {
    bool negative = tn_take_character(&text, '-');
    if (TN_LIKELY(text.size - 1 < 8)) {
        if (!read_word(text.data, text.size, number) || text.size == number->has_point)
            return false;
    } else {
        short_number head;
        if (text.size - 1 >= 16 || !read_word(text.data, text.size - 8, &head) ||
            !read_word(text.data + text.size - 8, 8, number) ||
            (head.has_point && number->has_point))
            return false;
        number->digits += head.digits * (number->has_point ? 10000000 : 100000000);
        if (head.has_point) number->scale = head.scale + 8;
        number->has_point |= head.has_point;
    }
    number->negative = negative;
    return true;
}

static TN_ALWAYS_INLINE int64_t signed_digits(short_number number) {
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
    short_number number;
    if (!read_short(text, &number) || number.has_point) return parse_any_integer(text, value);
    *value = signed_digits(number);
    return TN_PARSED;
}

static tn_parse_result parse_any_decimal(tn_text text, tn_decimal *value) {
    tn_numeral numeral;
    if (!tn_numeral_read(text, &numeral)) return TN_MALFORMED;
    return tn_numeral_to_decimal(&numeral, value) ? TN_PARSED : TN_OUT_OF_RANGE;
}

static TN_ALWAYS_INLINE tn_parse_result parse_decimal(tn_text text, tn_decimal *value) {
    short_number number;
    if (TN_UNLIKELY(!read_short(text, &number))) return parse_any_decimal(text, value);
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
    short_number number;
    if (read_short(text, &number) && number.digits) { /* a decimal has no minus zero */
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
static int64_t microseconds_of(tn_text fraction) {
    enum { PLACES = 6 };
    int64_t value = 0;
    for (size_t i = 0; i < PLACES; i++)
        value = value * 10 + (i < fraction.size ? fraction.data[i] - '0' : 0);
    if (fraction.size <= PLACES) return value;
    bool half = fraction.size == PLACES + 1 && fraction.data[PLACES] == '5';
    return value + (half ? value % 2 : fraction.data[PLACES] >= '5');
}

static tn_parse_result parse_any_timestamp(tn_text text, int64_t *microseconds) {
    tn_moment moment;
    tn_parse_result result = tn_moment_read(text, &moment);
    if (result != TN_PARSED) return result;
    *microseconds = moment.microseconds + microseconds_of(moment.fraction);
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
