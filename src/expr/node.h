/* node.h: makes an expression of operands that have the right types already.
 * As the constructors in expr.h do, these fold constants, and pass NULL on. */
#ifndef TN_NODE_H
#define TN_NODE_H

#include "expr/kernel.h"

/* Takes the kind, type, function, set and operands of `model`. Copies the list of operands. */
const tn_expr *tn_node_like(tn_context *ctx, tn_expr model);

const tn_expr *tn_node_call(tn_context *ctx, const tn_function *function, tn_sql_type type,
                            const tn_expr *const *operands, size_t count);

/* A function of one operand, with the function's own type. */
const tn_expr *tn_node_of(tn_context *ctx, const tn_function *function, const tn_expr *operand);

/* A list to be filled in. NULL if memory ran out. */
static inline const tn_expr **tn_node_list(tn_context *ctx, size_t count) {
    return TN_NEW(ctx, &ctx->arena, const tn_expr *, count);
}

bool tn_all_made(const tn_expr *const *exprs, size_t count);

static inline bool tn_is_null_constant(const tn_expr *expr) {
    return expr->kind == TN_CONSTANT && expr->is_null;
}

/* Records a fault of the query, and is NULL. */
#define tn_no_expr(ctx, ...) (tn_raise(ctx, true, NULL, 0, __VA_ARGS__), (const tn_expr *)NULL)

#endif
