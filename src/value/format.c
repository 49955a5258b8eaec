#include "value/format.h"

#include "value/calendar.h"
#include "value/digits.h"
#include "value/doubles.h"

#include <float.h>
#include <stdlib.h>

#define EIGHT_DIGITS 100000000
#define SECOND_NANOSECONDS 1000000000

/* Exactly `count` digits, from one to eight. Writes eight bytes. */
static TN_ALWAYS_INLINE char *put_field(char *to, uint32_t value, unsigned count) {
    tn_store64(to, tn_digits_of_value(value) >> (64 - 8 * count) | TN_EACH_BYTE('0'));
    return to + count;
}

static TN_ALWAYS_INLINE char *put_short(char *to, uint32_t value) {
    uint64_t digits = tn_digits_of_value(value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    tn_store64(to, digits >> 8 * zeros | TN_EACH_BYTE('0'));
    return to + 8 - zeros;
}

static char *put_sixteen(char *to, uint64_t value) {
    to = put_field(to, (uint32_t)(value / EIGHT_DIGITS), 8);
    return put_field(to, (uint32_t)(value % EIGHT_DIGITS), 8);
}

static TN_ALWAYS_INLINE char *put_word(char *to, uint64_t value) {
    if (TN_LIKELY(value < EIGHT_DIGITS)) return put_short(to, (uint32_t)value);
    uint64_t high = value / EIGHT_DIGITS, top = high / EIGHT_DIGITS;
    if (top)
        return put_sixteen(put_short(to, (uint32_t)top), value - top * EIGHT_DIGITS * EIGHT_DIGITS);
    return put_field(put_short(to, (uint32_t)high), (uint32_t)(value % EIGHT_DIGITS), 8);
}

static char *put_magnitude(char *to, tn_uint128 value) {
    if (TN_LIKELY(value <= UINT64_MAX)) return put_word(to, (uint64_t)value);
    uint64_t low = tn_powers_of_ten[16];
    return put_sixteen(put_magnitude(to, value / low), (uint64_t)(value % low));
}

static TN_ALWAYS_INLINE char *put_sign(char *to, bool negative) {
    *to = '-';
    return to + negative;
}

static char *put_not_finite(char *to, tn_number_class number_class) {
    tn_text name = tn_text_of(number_class == TN_NOT_A_NUMBER ? "NaN" : "Infinity");
    return mempcpy(put_sign(to, number_class == TN_MINUS_INFINITY), name.data, name.size);
}

char *tn_format_integer(char *to, int64_t value) {
    return put_word(put_sign(to, value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

char *tn_format_decimal(char *to, tn_decimal value) {
    if (value.number_class != TN_FINITE) return put_not_finite(to, value.number_class);
    to = put_sign(to, value.digits < 0);
    char *end = put_magnitude(to, tn_decimal_magnitude(value));
    size_t count = (size_t)(end - to), scale = (size_t)value.scale;
    if (!scale) return end;
    if (count > scale) {
        char *point = end - scale;
        memmove(point + 1, point, scale);
        *point = '.';
        return end + 1;
    }
    size_t lead = strlen("0.") + scale - count;
    memmove(to + lead, to, count);
    memset(to, '0', lead);
    to[1] = '.';
    return to + lead + count;
}

static char *put_real(char *to, tn_numeral numeral) {
    if (numeral.number_class != TN_FINITE) return put_not_finite(to, numeral.number_class);
    to = put_sign(to, numeral.negative);
    int64_t exponent = numeral.exponent + numeral.count - 1;
    if (exponent >= -4 && exponent < DBL_DIG) return tn_numeral_put_plain(to, &numeral);
    numeral.exponent -= exponent;
    to = tn_numeral_put_plain(to, &numeral);
    *to++ = 'e';
    *to++ = exponent < 0 ? '-' : '+';
    return put_field(to, (uint32_t)llabs(exponent), llabs(exponent) < 100 ? 2 : 3);
}

char *tn_format_double(char *to, double value) {
    char room[TN_FORMAT_ROOM];
    return put_real(to, tn_numeral_of_double(value, room));
}

char *tn_format_float(char *to, float value) {
    char room[TN_FORMAT_ROOM];
    return put_real(to, tn_numeral_of_float(value, room));
}

static char *put_after(char *to, char mark, int64_t value, unsigned count) {
    *to = mark;
    return put_field(to + 1, (uint32_t)value, count);
}

static char *put_infinite_time(char *to, int64_t time) {
    return mempcpy(put_sign(to, time < 0), "infinity", strlen("infinity"));
}

/* As in ISO 8601, the year before 1 is 0. */
char *tn_format_date(char *to, int64_t days) {
    if (tn_is_infinite_date(days)) return put_infinite_time(to, days);
    tn_civil_date date = tn_civil_date_of(days);
    uint32_t year = (uint32_t)abs(date.year);
    to = put_sign(to, date.year < 0);
    to = year < 10000 ? put_field(to, year, 4) : put_short(to, year);
    to = put_after(to, '-', date.month, 2);
    return put_after(to, '-', date.day, 2);
}

static char *put_clock(char *to, int64_t nanoseconds) {
    int64_t seconds = nanoseconds / SECOND_NANOSECONDS, fraction = nanoseconds % SECOND_NANOSECONDS;
    to = put_field(to, (uint32_t)(seconds / 3600), 2);
    to = put_after(to, ':', seconds / 60 % 60, 2);
    to = put_after(to, ':', seconds % 60, 2);
    if (!fraction) return to;
    to = put_field(put_after(to, '.', fraction / 1000, 6), (uint32_t)(fraction % 1000), 3);
    while (to[-1] == '0') to--;
    return to;
}

/* `unit` is in nanoseconds. */
static TN_ALWAYS_INLINE char *put_moment(char *to, int64_t time, int64_t unit) {
    const int64_t day = TN_DAY_MICROSECONDS * 1000 / unit, clock = time % day;
    to = tn_format_date(to, tn_divide_down(time, day));
    *to = ' ';
    return put_clock(to + 1, (clock < 0 ? clock + day : clock) * unit);
}

char *tn_format_timestamp(char *to, int64_t microseconds) {
    if (tn_is_infinite_timestamp(microseconds)) return put_infinite_time(to, microseconds);
    return put_moment(to, microseconds, 1000);
}

char *tn_format_nanostamp(char *to, int64_t nanoseconds) { return put_moment(to, nanoseconds, 1); }

char *tn_format_time_of_day(char *to, tn_decimal seconds) {
    tn_int128 nanoseconds = seconds.digits * (SECOND_NANOSECONDS / tn_powers_of_ten[seconds.scale]);
    bool is_in_a_day = nanoseconds >= 0 && nanoseconds <= TN_DAY_MICROSECONDS * 1000;
    return is_in_a_day ? put_clock(to, (int64_t)nanoseconds) : tn_format_decimal(to, seconds);
}
