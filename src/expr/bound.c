#include "expr/bound.h"

#include "expr/kernel.h"
#include "expr/node.h"
#include "value/ordering.h"

static TN_ALWAYS_INLINE tn_status make_bounds_of(tn_call *call, tn_type storage) {
    const tn_vector values = call->operands[0];
    const int nudge = tn_variant(call);
    size_t room = call->rows.count * (2 + tn_ordering_room(0));
    if (storage == TN_TEXT)
        TN_EACH_ROW (row, call->rows) room += tn_ordering_room(tn_text_at(values, row).size);
    char *to = tn_scratch_room(call->scratch, room);
    if (!to) return TN_FAILED;
    TN_EACH_ROW (row, call->rows) {
        char *start = to;
        *to++ = TN_READABLE_BOUND;
        to = storage == TN_INT64     ? tn_order_integer(to, tn_integer_at(values, row))
             : storage == TN_DOUBLE  ? tn_order_double(to, tn_double_at(values, row))
             : storage == TN_DECIMAL ? tn_order_decimal(to, tn_decimal_at(values, row))
                                     : tn_order_text(to, tn_text_at(values, row));
        *to = (char)nudge;
        to += nudge != TN_NO_NUDGE;
        call->result.texts[row] = (tn_text){start, (size_t)(to - start)};
    }
    tn_scratch_keep(call->scratch, to);
    return TN_OK;
}

static tn_status make_bounds(tn_call *call) {
    switch (tn_storage_of(tn_operand_type(call, 0))) {
    case TN_INT64: return make_bounds_of(call, TN_INT64);
    case TN_DOUBLE: return make_bounds_of(call, TN_DOUBLE);
    case TN_DECIMAL: return make_bounds_of(call, TN_DECIMAL);
    default: return make_bounds_of(call, TN_TEXT);
    }
}

const tn_expr *tn_expr_bound(tn_context *ctx, const tn_expr *operand, tn_nudge nudge) {
#define NUDGED(by) {.kernel = make_bounds, .result = TN_SQL_TEXT, .traits = TN_UNSEEN, .variant = (by)}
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
