#include "expr/matching.h"

#include "expr/node.h"

static tn_status match_any(tn_call *call, size_t row) {
    const tn_text key = tn_text_at(call->operands[0], row);
    char *room = tn_scratch_room(call->scratch, tn_matched_room(key.size));
    if (!room) return TN_FAILED;
    const tn_text form = tn_matched_form(key, (unsigned)tn_variant(call), room);
    if (form.data == room) tn_scratch_keep(call->scratch, room + form.size);
    call->result.texts[row] = form;
    return TN_OK;
}

/* Folds ASCII in one tight loop, and then goes back for the other keys. */
static tn_status match_case(tn_call *call) {
    const tn_vector keys = call->operands[0];
    size_t size = 0, other_count = 0;
    TN_EACH_ROW (row, call->rows) size += tn_text_at(keys, row).size;
    char *to = tn_scratch_take(call->scratch, size + sizeof(uint64_t));
    if (!to) return TN_FAILED;
    uint16_t others[TN_BATCH_ROWS];
    TN_EACH_ROW (row, call->rows) {
        const tn_text key = tn_text_at(keys, row);
        call->result.texts[row] = (tn_text){to, key.size};
        others[other_count] = (uint16_t)row;
        other_count += !tn_fold_ascii(key, to);
        to += key.size;
    }
    for (size_t i = 0; i < other_count; i++) TN_TRY(match_any(call, others[i]));
    return TN_OK;
}

static tn_status match_keys(tn_call *call) {
    const tn_vector keys = call->operands[0];
    const int matching = tn_variant(call) & ~TN_MATCH_EXACT;
    if (matching == TN_MATCH_CASE) return match_case(call);
    if (keys.mask && (!matching || tn_are_plain_integers(keys.values, tn_rows_if_sparse(call->rows),
                                                         call->rows.count))) {
        call->result.values = (void *)keys.values;
        return TN_OK;
    }
    TN_EACH_ROW (row, call->rows) TN_TRY(match_any(call, row));
    return TN_OK;
}

#define MATCHER(sum, written)                                                                      \
    [sum] = {.name = (written), .kernel = match_keys, .result = TN_SQL_TEXT, .variant = (sum)}

static const tn_function matchers[] = {
    MATCHER(1, "match_case"),
    MATCHER(2, "match_number"),
    MATCHER(3, "match_case_number"),
    MATCHER(4, "match_exact"),
    MATCHER(5, "match_case_exact"),
    MATCHER(6, "match_number_exact"),
    MATCHER(7, "match_case_number_exact"),
};

const tn_expr *tn_expr_matched(tn_context *ctx, const tn_expr *key, unsigned matching) {
    return key && matching ? tn_node_of(ctx, &matchers[matching], key) : key;
}

const tn_expr *tn_expr_unmatched(const tn_expr *expr, unsigned *matching) {
    const bool is_matched = expr->kind == TN_FUNCTION && expr->function->kernel == match_keys;
    *matching = is_matched ? (unsigned)expr->function->variant : 0;
    return is_matched ? *expr->operands.items : expr;
}
