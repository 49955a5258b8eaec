/* decimal.h: exact numbers of up to 38 digits, which behave as PostgreSQL's numeric does.
 * Each value has its own scale, as cells of one text column do. Functions that return bool return
 * false on overflow. Only a whole part overflows: a result with too many digits after its point is
 * rounded to fit. */
#ifndef TN_DECIMAL_H
#define TN_DECIMAL_H

#include "base/common.h"

#include <float.h>

#define TN_DECIMAL_DIGITS 38
#define TN_DECIMAL_MAX_SCALE 1000

__extension__ typedef __int128 tn_int128 __attribute__((aligned(8)));
__extension__ typedef unsigned __int128 tn_uint128;

typedef enum { TN_FINITE, TN_MINUS_INFINITY, TN_PLUS_INFINITY, TN_NOT_A_NUMBER } tn_number_class;

/* `digits` / 10^`scale`. Zeroed, it is 0. What is not finite has 0 for both. */
typedef struct {
    tn_int128 digits;
    int32_t scale; /* from 0 to TN_DECIMAL_MAX_SCALE */
    tn_number_class number_class;
} tn_decimal;

static_assert(sizeof(tn_decimal) == 24, "no padding, as rows are stored byte for byte");

static inline tn_decimal tn_decimal_of(int64_t value) { return (tn_decimal){.digits = value}; }

/* All that 64 bits hold. */
#define TN_WORD_DIGITS 19
extern const uint64_t tn_powers_of_ten[TN_WORD_DIGITS + 1];

/* Of a number that is not 0. */
static inline size_t tn_digit_count(uint64_t number) {
    size_t count = (size_t)(64 - __builtin_clzll(number)) * 1233 >> 12; /* log10(2), in 4096ths */
    return count + (number >= tn_powers_of_ten[count]);
}

#define TN_DECIMAL_MAX ((tn_uint128)10000000000000000000U * 10000000000000000000U - 1)

static inline tn_uint128 tn_decimal_magnitude(tn_decimal value) {
    return (tn_uint128)(value.digits < 0 ? -value.digits : value.digits);
}

static inline tn_decimal tn_decimal_negate(tn_decimal value) {
    if (value.number_class == TN_PLUS_INFINITY)
        value.number_class = TN_MINUS_INFINITY;
    else if (value.number_class == TN_MINUS_INFINITY)
        value.number_class = TN_PLUS_INFINITY;
    value.digits = -value.digits;
    return value;
}

/* What the inline functions below fall back on. */
bool tn_decimal_add_any(tn_decimal a, tn_decimal b, tn_decimal *sum);
bool tn_decimal_multiply_any(tn_decimal a, tn_decimal b, tn_decimal *product);
int tn_decimal_compare_any(tn_decimal a, tn_decimal b);

/* A copy made field by field. Passing it to those functions, in place of the original, lets the
 * compiler keep the original in registers. */
static TN_ALWAYS_INLINE tn_decimal tn_decimal_copy(tn_decimal value) {
    return (tn_decimal){value.digits, value.scale, value.number_class};
}

static TN_ALWAYS_INLINE bool tn_decimal_is_small(tn_decimal value) {
    return value.digits == (int64_t)value.digits;
}

static TN_ALWAYS_INLINE bool tn_decimal_pad_small(tn_decimal *value, int32_t scale) {
    int32_t zeros = scale - value->scale;
    if (zeros >= TN_WORD_DIGITS || !tn_decimal_is_small(*value)) return false;
    value->digits = (tn_int128)(int64_t)value->digits * (int64_t)tn_powers_of_ten[zeros];
    value->scale = scale;
    return true;
}

/* Gives two finite values one scale, if one multiplication does it. */
static TN_ALWAYS_INLINE bool tn_decimal_align_small(tn_decimal *a, tn_decimal *b) {
    if (a->number_class != TN_FINITE || b->number_class != TN_FINITE) return false;
    if (a->scale == b->scale) return true;
    return a->scale < b->scale ? tn_decimal_pad_small(a, b->scale)
                               : tn_decimal_pad_small(b, a->scale);
}

static TN_ALWAYS_INLINE bool tn_decimal_add(tn_decimal a, tn_decimal b, tn_decimal *sum) {
    if (TN_LIKELY(tn_decimal_align_small(&a, &b))) {
        tn_uint128 digits = (tn_uint128)a.digits + (tn_uint128)b.digits;
        if (TN_LIKELY(digits + TN_DECIMAL_MAX <= 2 * TN_DECIMAL_MAX)) {
            *sum = (tn_decimal){(tn_int128)digits, a.scale, TN_FINITE};
            return true;
        }
    }
    return tn_decimal_add_any(tn_decimal_copy(a), tn_decimal_copy(b), sum);
}

static TN_ALWAYS_INLINE bool tn_decimal_subtract(tn_decimal a, tn_decimal b,
                                                 tn_decimal *difference) {
    return tn_decimal_add(a, tn_decimal_negate(b), difference);
}

static TN_ALWAYS_INLINE bool tn_decimal_multiply(tn_decimal a, tn_decimal b, tn_decimal *product) {
    if (TN_LIKELY(a.number_class == TN_FINITE && b.number_class == TN_FINITE &&
                  tn_decimal_is_small(a) && tn_decimal_is_small(b) &&
                  a.scale + b.scale <= TN_DECIMAL_MAX_SCALE)) {
        tn_int128 digits = (tn_int128)(int64_t)a.digits * (int64_t)b.digits;
        *product = (tn_decimal){digits, a.scale + b.scale, TN_FINITE};
        return true;
    }
    return tn_decimal_multiply_any(tn_decimal_copy(a), tn_decimal_copy(b), product);
}

/* `b` is not zero. The quotient has PostgreSQL's scale, or as much of it as 38 digits hold. */
bool tn_decimal_divide(tn_decimal a, tn_decimal b, tn_decimal *quotient);
bool tn_decimal_remainder(tn_decimal a, tn_decimal b, tn_decimal *remainder);

/* NaN is equal to itself and above all else. */
static TN_ALWAYS_INLINE int tn_decimal_compare(tn_decimal a, tn_decimal b) {
    if (TN_LIKELY(tn_decimal_align_small(&a, &b)))
        return (a.digits > b.digits) - (a.digits < b.digits);
    return tn_decimal_compare_any(tn_decimal_copy(a), tn_decimal_copy(b));
}

typedef enum { TN_HALF_AWAY, TN_TOWARDS_ZERO, TN_DOWNWARDS, TN_UPWARDS } tn_rounding;

/* To `scale` places, which may be negative. It overflows if that takes more than 38 digits. */
bool tn_decimal_round(tn_decimal value, int scale, tn_rounding rounding, tn_decimal *rounded);

bool tn_decimal_to_integer(tn_decimal value, int64_t *integer); /* rounds half away from zero */
double tn_decimal_to_double(tn_decimal value);

/* Rounds to `significant` digits, 19 at most. */
bool tn_decimal_near(long double value, int significant, tn_decimal *decimal);

static inline bool tn_decimal_from_double(double value, tn_decimal *decimal) {
    return tn_decimal_near(value, DBL_DIG, decimal);
}

#endif
