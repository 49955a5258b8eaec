#include "expr/signature.h"

#include "expr/node.h"
#include "expr/values.h"

static tn_status sign(tn_call *call) {
    uint64_t *hashes = call->result.values;
    TN_EACH_ROW (row, call->rows) hashes[row] = call->ctx->seed;
    for (size_t i = 0; i < call->expr->operands.count; i++) {
        const tn_vector keys = call->operands[i];
        if (!tn_is_text(tn_storage_of(tn_operand_type(call, i)))) {
            TN_EACH_ROW (row, call->rows) {
                const int64_t key = tn_integer_at(keys, row);
                hashes[row] = XXH3_64bits_withSeed(&key, sizeof key, hashes[row]) | 1;
            }
            continue;
        }
        TN_EACH_ROW (row, call->rows) {
            const tn_text key = tn_text_at(keys, row);
            hashes[row] = XXH3_64bits_withSeed(key.data, key.size, hashes[row]) | 1;
        }
    }
    return TN_OK;
}

const tn_expr *tn_expr_signature(tn_context *ctx, tn_exprs keys) {
    static const tn_function function = {.name = "signature", .kernel = sign};
    if (!keys.count) return tn_expr_integer(ctx, TN_SQL_BIGINT, 1);
    return tn_node_call(ctx, &function, tn_type_of_kind(TN_SQL_BIGINT), keys.items, keys.count);
}
