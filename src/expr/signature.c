#include "expr/signature.h"

#include "base/bits.h"
#include "expr/node.h"
#include "expr/values.h"

static TN_ALWAYS_INLINE uint64_t sign_integer(uint64_t hash, int64_t key) {
    hash = (hash ^ (uint64_t)key) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 32) | 1;
}

static TN_VECTORISED void sign_integers(uint64_t *restrict hashes, const int64_t *restrict keys,
                                        size_t count) {
    for (size_t row = 0; row < count; row++) hashes[row] = sign_integer(hashes[row], keys[row]);
}

/* A constant that has a validity is NULL. */
static TN_VECTORISED void clear_nulls(uint64_t *hashes, tn_vector keys, size_t count) {
    uint8_t flags[TN_BATCH_ROWS] = {0};
    if (keys.mask) tn_unpack_bits(flags, keys.validity, count);
    for (size_t row = 0; row < count; row++) hashes[row] &= -(uint64_t)flags[row];
}

static tn_status sign(tn_call *call) {
    uint64_t *hashes = call->result.values;
    const size_t span = (size_t)call->rows.list[call->rows.count - 1] + 1;
    int64_t room[TN_BATCH_ROWS];
    tn_integers_of((tn_vector){&call->ctx->seed, NULL, 0}, span, call->result.integers);
    for (size_t i = 0; i < call->expr->operands.count; i++) {
        const tn_vector keys = call->operands[i];
        if (!tn_is_text(tn_storage_of(tn_operand_type(call, i)))) {
            sign_integers(hashes, tn_integers_of(keys, span, room), span);
            continue;
        }
        TN_EACH_ROW (row, call->rows) {
            const tn_text key = tn_text_at(keys, row);
            hashes[row] = XXH3_64bits_withSeed(key.data, key.size, hashes[row]) | 1;
        }
    }
    for (size_t i = 0; i < call->expr->operands.count; i++)
        if (call->operands[i].validity) clear_nulls(hashes, call->operands[i], span);
    return TN_OK;
}

const tn_expr *tn_expr_signature(tn_context *ctx, tn_exprs keys) {
    static const tn_function function = {
        .name = "signature", .kernel = sign, .traits = TN_SEES_NULLS};
    if (!keys.count) return tn_expr_integer(ctx, TN_SQL_BIGINT, 1);
    return tn_node_call(ctx, &function, tn_type_of_kind(TN_SQL_BIGINT), keys.items, keys.count);
}
