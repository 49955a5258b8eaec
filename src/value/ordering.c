#include "value/ordering.h"

#include "value/digits.h"
#include "value/format.h"
#include "value/numeral.h"
#include "value/short_number.h"

#include <math.h>

#define SIGN_BIT (UINT64_C(1) << 63)

char *tn_order_integer(char *to, int64_t value) {
    tn_store64(to, __builtin_bswap64((uint64_t)value ^ SIGN_BIT));
    return to + sizeof value;
}

char *tn_order_double(char *to, double value) {
    if (isnan(value)) return tn_order_integer(to, INT64_MAX);
    int64_t magnitude = (int64_t)(tn_load64(&value) & ~SIGN_BIT);
    return tn_order_integer(to, value < 0 ? -magnitude : magnitude);
}

/* Two zero bytes end the text, and a one follows each zero byte within it. */
char *tn_order_text(char *to, tn_text value) {
    while (value.size) {
        const char *zero = memchr(value.data, 0, value.size);
        size_t size = zero ? (size_t)(zero - value.data) + 1 : value.size;
        to = mempcpy(to, value.data, size);
        if (zero) *to++ = 1;
        value = tn_text_after(value, size);
    }
    *to++ = 0;
    *to++ = 0;
    return to;
}

/* A number's first byte. Most exponents fit in it, which leaves more of a key's start to digits.
 * The bytes of a negative number are those of its magnitude, inverted. */
enum {
    NEAR_EXPONENTS = 60,
    MARK_ZERO = 0x80,
    MARK_TINY, /* the exponent follows */
    MARK_EXPONENT_ZERO = MARK_TINY + NEAR_EXPONENTS + 1,
    MARK_HUGE = MARK_EXPONENT_ZERO + NEAR_EXPONENTS + 1, /* the exponent follows */
    MARK_INFINITY,
    MARK_NOT_A_NUMBER,
};

static char *order_exponent(char *to, int64_t exponent) {
    if (exponent >= -NEAR_EXPONENTS && exponent <= NEAR_EXPONENTS) {
        *to = (char)(MARK_EXPONENT_ZERO + exponent);
        return to + 1;
    }
    *to = (char)(exponent < 0 ? MARK_TINY : MARK_HUGE);
    return tn_order_integer(to + 1, exponent);
}

/* Two digits to a byte, whose lowest bit says that more follow. */
static char *order_digits(char *to, const tn_numeral *numeral) {
    const char *digits = to;
    *tn_numeral_put_digits(to, numeral, numeral->count) = '0';
    for (int64_t i = 0; i < numeral->count; i += 2) {
        int pair = (digits[i] - '0') * 10 + (digits[i + 1] - '0');
        *to++ = (char)(2 * pair + (i + 2 < numeral->count));
    }
    return to;
}

static char *order_numeral(char *to, const tn_numeral *numeral) {
    char *end = to + 1;
    if (numeral->number_class != TN_FINITE) {
        *to = (char)(numeral->number_class == TN_NOT_A_NUMBER ? MARK_NOT_A_NUMBER : MARK_INFINITY);
    } else if (numeral->count) {
        end = order_digits(order_exponent(to, numeral->exponent + numeral->count), numeral);
    } else {
        *to = (char)MARK_ZERO;
        return end;
    }
    for (; numeral->negative && to < end; to++) *to = (char)~*to;
    return end;
}

/* The four pairs of eight digits, in the low bytes of a word, the first lowest. */
static TN_ALWAYS_INLINE uint64_t pairs_of(uint64_t digits) {
    uint64_t pairs = tn_digit_pairs(digits) & 0x00ff00ff00ff00ff;
    pairs = (pairs | pairs >> 8) & 0x0000ffff0000ffff;
    return (uint32_t)(pairs | pairs >> 16);
}

/* As order_digits does, for up to eight pairs that are not all zero. */
static TN_ALWAYS_INLINE char *order_pairs(char *to, uint64_t pairs) {
    const size_t unused = (size_t)__builtin_clzll(pairs) / 8;
    tn_store64(to, 2 * pairs + (TN_EACH_BYTE(1) >> 8 >> 8 * unused));
    return to + sizeof pairs - unused;
}

/* What order_numeral gives for a positive number whose digits fit in a word. */
static TN_ALWAYS_INLINE char *order_small_decimal(char *to, uint64_t digits, int64_t scale) {
    size_t count = tn_digit_count(digits);
    to = order_exponent(to, (int64_t)count - scale);
    for (; TN_UNLIKELY(count > 16); count -= 2) {
        uint64_t unit = tn_powers_of_ten[count - 2], pair = digits / unit;
        digits %= unit;
        *to++ = (char)(2 * pair + (digits != 0));
        if (!digits) return to;
    }
    digits *= tn_powers_of_ten[16 - count];
    return order_pairs(to, pairs_of(tn_digits_of_value((uint32_t)(digits / 100000000))) |
                               pairs_of(tn_digits_of_value((uint32_t)(digits % 100000000))) << 32);
}

static __attribute__((noinline)) char *order_any_decimal(char *to, const tn_decimal *value) {
    char room[TN_FORMAT_ROOM];
    tn_numeral numeral = tn_numeral_of_decimal(*value, room);
    return order_numeral(to, &numeral);
}

char *tn_order_decimal(char *to, const tn_decimal *value) {
    const int64_t digits = (int64_t)value->digits;
    if (TN_UNLIKELY(!digits || digits != value->digits)) return order_any_decimal(to, value);
    char *end =
        order_small_decimal(to, digits < 0 ? -(uint64_t)digits : (uint64_t)digits, value->scale);
    for (; digits < 0 && to < end; to++) *to = (char)~*to;
    return end;
}

/* Up to eight characters, each digit as its value, with zeros after them. */
static TN_ALWAYS_INLINE uint64_t leading_digits(const char *from, size_t count) {
    return (tn_load64(from) ^ TN_EACH_BYTE('0')) & UINT64_MAX >> (64 - 8 * count);
}

/* The usual positive number has its digits paired as they are spelled, and is never converted: up
 * to 16 digits, or eight characters with a point, of which the first is no 0. NULL for others. */
static TN_ALWAYS_INLINE char *order_spelling(char *to, tn_text cell) {
    if (cell.size - 1 >= 16 || (uint8_t)(*cell.data - '1') > 8) return NULL;
    uint64_t first = leading_digits(cell.data, tn_min(cell.size, 8)), later = 0;
    const uint64_t others = tn_other_than_digits(first);
    size_t whole = cell.size;
    if (cell.size > 8) {
        const uint64_t second = leading_digits(cell.data + 8, cell.size - 8);
        if (others | tn_other_than_digits(second)) return NULL;
        later = pairs_of(second) << 32;
    } else if (others) {
        const uint64_t before = (others >> 7) - 1;
        whole = (size_t)__builtin_ctzll(others) / 8;
        if (others & (others - 1) || cell.data[whole] != '.') return NULL;
        first = (first & before) | (first >> 8 & ~before);
    }
    return order_pairs(order_exponent(to, (int64_t)whole), pairs_of(first) | later);
}

static __attribute__((noinline)) char *order_any_cell(char *to, tn_text cell) {
    tn_short_number number;
    if (TN_LIKELY(tn_read_short_number(cell, &number) && number.digits)) {
        char *end = order_small_decimal(to, number.digits, number.scale);
        for (; number.negative && to < end; to++) *to = (char)~*to;
        return end;
    }
    tn_numeral numeral;
    return tn_numeral_read(cell, &numeral) ? order_numeral(to, &numeral) : NULL;
}

char *tn_order_number_cell(char *to, tn_text cell) {
    char *end = order_spelling(to, cell);
    return TN_LIKELY(end) ? end : order_any_cell(to, cell);
}
