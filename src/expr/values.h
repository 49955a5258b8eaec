/* values.h: what the kernels of several files do with single values. */
#ifndef TN_EXPR_VALUES_H
#define TN_EXPR_VALUES_H

#include "data/key.h"
#include "expr/expr.h"
#include "value/calendar.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define TN_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint32_t tn_hash_integer(int64_t value, uint64_t seed) {
    uint64_t mixed = ((uint64_t)value ^ seed) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((mixed ^ mixed >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static inline uint32_t tn_hash_text(tn_text text, uint64_t seed) {
    return (uint32_t)XXH3_64bits_withSeed(text.data, text.size, seed);
}

static inline tn_text tn_constant_bytes(const tn_expr *constant) {
    tn_type storage = tn_storage_of(constant->type);
    return tn_is_text(storage) ? constant->value.text
                               : (tn_text){(const char *)&constant->value, tn_value_size(storage)};
}

/* Both are followed by slack. */
static TN_ALWAYS_INLINE bool tn_texts_equal(tn_text a, tn_text b) {
#ifndef TN_SANITIZED
    if (b.size < sizeof(uint64_t)) {
        uint64_t mask = (UINT64_C(1) << 8 * b.size) - 1;
        return (((tn_load64(a.data) ^ tn_load64(b.data)) & mask) | (a.size ^ b.size)) == 0;
    }
#endif
    return b.size < sizeof(uint64_t) ? tn_same_text(a, b) : tn_long_keys_equal(a, b);
}

static inline bool tn_integer_fits(int64_t value, tn_sql_kind kind) {
    return kind == TN_SQL_SMALLINT  ? value == (int16_t)value
           : kind == TN_SQL_INTEGER ? value == (int32_t)value
                                    : true;
}

/* In the unit of a date or a timestamp. */
static inline int64_t tn_nanoseconds_in(tn_sql_kind kind) {
    return kind == TN_SQL_DATE ? 1000 * TN_DAY_MICROSECONDS : kind == TN_SQL_TIMESTAMP ? 1000 : 1;
}

#define tn_fail_out_of_range(ctx, kind) tn_fail(ctx, "%s out of range", tn_sql_kind_name(kind))
#define tn_fail_numeric_overflow(ctx)                                                              \
    tn_fail(ctx, "value overflows numeric format, which holds %d digits", TN_DECIMAL_DIGITS)

/* Without the zeros that end its fraction. */
static inline tn_decimal tn_decimal_trimmed(tn_decimal value) {
    if (value.scale && tn_decimal_is_small(value)) {
        int64_t digits = (int64_t)value.digits;
        for (; value.scale && digits % 10 == 0; value.scale--) digits /= 10;
        value.digits = digits;
        return value;
    }
    for (; value.scale && value.digits % 10 == 0; value.scale--) value.digits /= 10;
    return value;
}

#endif
