#include "expr/bound.h"

#include "expr/kernel.h"
#include "expr/node.h"
#include "value/ordering.h"

#include <endian.h>

/* A decimal is its exponent, and then its digits in limbs. That is longer than its sort key, but
 * takes one multiplication, and lets a search guess a number's place from its first bytes.
 * A limb's spare values hold the nudge, or say that another limb follows. */
#define LIMB_DIGITS 13
#define LIMB_BYTES 6
#define LIMB_STEP 28 /* spreads the limbs over all that their bytes hold */
#define LIMB_FOLLOWS (TN_JUST_ABOVE + 1)

/* The first byte of a positive number. Those of a negative one are all inverted. */
enum {
    LEAST_EXPONENT = -60,
    MARK_ZERO = 0x80,
    MARK_TINY, /* the exponent follows */
    MARK_LEAST_EXPONENT,
    MARK_INFINITY = MARK_LEAST_EXPONENT - LEAST_EXPONENT + TN_DECIMAL_DIGITS + 1,
    MARK_NOT_A_NUMBER,
};

static TN_ALWAYS_INLINE char *put_exponent(char *to, int64_t exponent) {
    *to = (char)(exponent < LEAST_EXPONENT ? MARK_TINY
                                           : MARK_LEAST_EXPONENT - LEAST_EXPONENT + exponent);
    return exponent < LEAST_EXPONENT ? tn_order_integer(to + 1, exponent) : to + 1;
}

static TN_ALWAYS_INLINE char *put_limb(char *to, uint64_t limb, int ending) {
    tn_store64(to, htobe64((limb * LIMB_STEP + (uint64_t)ending) << (64 - 8 * LIMB_BYTES)));
    return to + LIMB_BYTES;
}

static TN_ALWAYS_INLINE char *put_word(char *to, uint64_t digits, int32_t scale, int nudge) {
    size_t count = tn_digit_count(digits);
    to = put_exponent(to, (int64_t)count - scale);
    if (count > LIMB_DIGITS) {
        const uint64_t unit = tn_powers_of_ten[count -= LIMB_DIGITS], limb = digits / unit;
        digits %= unit;
        to = put_limb(to, limb, digits ? LIMB_FOLLOWS : nudge);
        if (!digits) return to;
    }
    return put_limb(to, digits * tn_powers_of_ten[LIMB_DIGITS - count], nudge);
}

static __attribute__((noinline)) char *put_any_magnitude(char *to, const tn_decimal *value,
                                                         int nudge) {
    if (!value->digits) {
        *to++ = (char)(value->number_class == TN_FINITE         ? MARK_ZERO
                       : value->number_class == TN_NOT_A_NUMBER ? MARK_NOT_A_NUMBER
                                                                : MARK_INFINITY);
        *to++ = (char)nudge;
        return to;
    }
    tn_uint128 rest = tn_decimal_magnitude(*value), unit = 1;
    int64_t count = 1;
    for (; rest / unit >= 10; count++) unit *= 10;
    to = put_exponent(to, count - value->scale);
    while (rest) {
        uint64_t limb = 0;
        for (int i = 0; i < LIMB_DIGITS; i++, unit /= 10) {
            limb = limb * 10 + (unit ? (uint64_t)(rest / unit) : 0);
            rest = unit ? rest % unit : 0;
        }
        to = put_limb(to, limb, rest ? LIMB_FOLLOWS : nudge);
    }
    return to;
}

static TN_ALWAYS_INLINE char *put_decimal(char *to, const tn_decimal *value, int nudge) {
    const int64_t word = (int64_t)value->digits;
    const bool negative = value->digits < 0 || value->number_class == TN_MINUS_INFINITY;
    if (negative && nudge != TN_NO_NUDGE) nudge = 2 * TN_EXACTLY_AT - nudge;
    char *end = TN_LIKELY(word && word == value->digits)
                    ? put_word(to, negative ? -(uint64_t)word : (uint64_t)word, value->scale, nudge)
                    : put_any_magnitude(to, value, nudge);
    for (; negative && to < end; to += sizeof(uint64_t)) tn_store64(to, ~tn_load64(to));
    return end;
}

static TN_ALWAYS_INLINE tn_status make_bounds_of(tn_call *call, tn_type storage) {
    const tn_vector values = call->operands[0];
    const tn_rows rows = call->rows;
    const int nudge = tn_variant(call);
    tn_text *bounds = call->result.texts;
    size_t room = rows.count * (2 + tn_ordering_room(0));
    if (storage == TN_TEXT)
        TN_EACH_ROW (row, rows) room += tn_ordering_room(tn_text_at(values, row).size);
    char *to = tn_scratch_room(call->scratch, room);
    if (!to) return TN_FAILED;
    TN_EACH_ROW (row, rows) {
        *to = TN_READABLE_BOUND;
        char *end = storage == TN_INT64     ? tn_order_integer(to + 1, tn_integer_at(values, row))
                    : storage == TN_DOUBLE  ? tn_order_double(to + 1, tn_double_at(values, row))
                    : storage == TN_DECIMAL ? put_decimal(to + 1, tn_decimal_at(values, row), nudge)
                                            : tn_order_text(to + 1, tn_text_at(values, row));
        if (storage != TN_DECIMAL && nudge != TN_NO_NUDGE) *end++ = (char)nudge;
        bounds[row] = (tn_text){to, (size_t)(end - to)};
        to = end;
    }
    tn_scratch_keep(call->scratch, to);
    return TN_OK;
}

/* The same for a whole column of integers, at a fixed distance from each other. */
static TN_VECTORISED void put_integers(const int64_t *restrict values, size_t count, int nudge,
                                       char *restrict to, tn_text *restrict bounds) {
    const size_t size = 1 + sizeof *values + (nudge != TN_NO_NUDGE);
    uint64_t *restrict words = (uint64_t *)to;
    uint64_t bytes;
    TN_EACH_IN_BATCH(row, count,
                     (bytes = htobe64((uint64_t)values[row] ^ UINT64_C(1) << 63),
                      words[2 * row] = bytes << 8 | TN_READABLE_BOUND,
                      words[2 * row + 1] = (uint64_t)nudge << 8 | bytes >> 56));
    TN_EACH_IN_BATCH(row, count, (bounds[row] = (tn_text){(const char *)&words[2 * row], size}));
}

static tn_status make_integer_bounds(tn_call *call) {
    const size_t count = call->rows.count;
    if (!call->operands->mask || tn_rows_if_sparse(call->rows))
        return make_bounds_of(call, TN_INT64);
    char *to = tn_scratch_take(call->scratch, count * 2 * sizeof(uint64_t));
    if (!to) return TN_FAILED;
    put_integers(call->operands->values, count, tn_variant(call), to, call->result.texts);
    return TN_OK;
}

static tn_status make_bounds(tn_call *call) {
    switch (tn_storage_of(tn_operand_type(call, 0))) {
    case TN_INT64: return make_integer_bounds(call);
    case TN_DOUBLE: return make_bounds_of(call, TN_DOUBLE);
    case TN_DECIMAL: return make_bounds_of(call, TN_DECIMAL);
    default: return make_bounds_of(call, TN_TEXT);
    }
}

const tn_expr *tn_expr_bound(tn_context *ctx, const tn_expr *operand, tn_nudge nudge) {
#define NUDGED(by)                                                                                 \
    { .kernel = make_bounds, .result = TN_SQL_TEXT, .traits = TN_UNSEEN, .variant = (by) }
    static const tn_function functions[] = {NUDGED(TN_NO_NUDGE), NUDGED(TN_JUST_BELOW),
                                            NUDGED(TN_EXACTLY_AT), NUDGED(TN_JUST_ABOVE)};
    return tn_node_of(ctx, &functions[nudge], operand);
}

const tn_expr *tn_expr_unreadable_bound(tn_context *ctx) {
    static const char mark = TN_UNREADABLE_BOUND;
    return tn_expr_constant(ctx, tn_type_of_kind(TN_SQL_TEXT), &(tn_datum){.text = {&mark, 1}});
}

/* It has no kernel: the program decides which rows each operand is evaluated for. */
const tn_function tn_attempt_function = {.traits = TN_SEES_NULLS | TN_UNSEEN};

const tn_expr *tn_expr_attempt(tn_context *ctx, const tn_expr *value, const tn_expr *fallback) {
    if (!value || !value->can_fail) return value;
    return tn_node_call(ctx, &tn_attempt_function, value->type,
                        (const tn_expr *[]){value, fallback}, 2);
}
