/* decimal.h: exact numbers of up to 38 digits, which behave as PostgreSQL's numeric does.
 * Each value has its own scale, as cells of one text column do. Functions that return bool return
 * false on overflow. */
#ifndef TN_DECIMAL_H
#define TN_DECIMAL_H

#include "base/common.h"

#define TN_DECIMAL_DIGITS 38

__extension__ typedef __int128 tn_int128 __attribute__((aligned(8)));

typedef enum { TN_FINITE, TN_MINUS_INFINITY, TN_PLUS_INFINITY, TN_NOT_A_NUMBER } tn_number_class;

/* `digits` / 10^`scale`. Zeroed, it is 0. */
typedef struct {
    tn_int128 digits;
    int32_t scale; /* never negative */
    tn_number_class number_class;
} tn_decimal;

static_assert(sizeof(tn_decimal) == 24, "no padding, as rows are stored byte for byte");

static inline tn_decimal tn_decimal_of(int64_t value) { return (tn_decimal){.digits = value}; }

bool tn_decimal_add(tn_decimal a, tn_decimal b, tn_decimal *sum);
bool tn_decimal_subtract(tn_decimal a, tn_decimal b, tn_decimal *difference);
bool tn_decimal_multiply(tn_decimal a, tn_decimal b, tn_decimal *product);

/* `b` is not zero. The quotient has PostgreSQL's scale, or as much of it as 38 digits hold. */
bool tn_decimal_divide(tn_decimal a, tn_decimal b, tn_decimal *quotient);
bool tn_decimal_remainder(tn_decimal a, tn_decimal b, tn_decimal *remainder);

/* NaN is equal to itself and above all else. */
int tn_decimal_compare(tn_decimal a, tn_decimal b);

typedef enum { TN_HALF_AWAY, TN_TOWARDS_ZERO, TN_DOWNWARDS, TN_UPWARDS } tn_rounding;

/* To `scale` places, which may be negative. */
bool tn_decimal_round(tn_decimal value, int scale, tn_rounding rounding, tn_decimal *rounded);

bool tn_decimal_to_integer(tn_decimal value, int64_t *integer); /* rounds half away from zero */
double tn_decimal_to_double(tn_decimal value);
bool tn_decimal_from_double(double value, tn_decimal *decimal); /* to 15 digits */

#endif
