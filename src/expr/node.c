#include "expr/node.h"

#include "expr/values.h"

/* Parts can be shared, so a short query can stand for a vast tree. These bound every walk. */
#define MOST_WEIGHT (1 << 20)
#define MOST_DEPTH 4000

#define FIRST_LIST_ROOM 8

tn_status tn_exprs_add(tn_context *ctx, tn_exprs *list, const tn_expr *item) {
    if (!item) return TN_FAILED;
    size_t count = list->count;
    if (!count || (count >= FIRST_LIST_ROOM && (count & (count - 1)) == 0)) {
        const tn_expr **items = tn_node_list(ctx, tn_max(2 * count, FIRST_LIST_ROOM));
        if (!items) return TN_FAILED;
        if (count) memcpy(items, list->items, count * sizeof(tn_expr *));
        list->items = items;
    }
    list->items[list->count++] = item;
    return TN_OK;
}

tn_status tn_exprs_add_all(tn_context *ctx, tn_exprs *list, tn_exprs more) {
    for (size_t i = 0; i < more.count; i++) TN_TRY(tn_exprs_add(ctx, list, more.items[i]));
    return TN_OK;
}

bool tn_all_made(const tn_expr *const *exprs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!exprs[i]) return false;
    return true;
}

static tn_expr *new_leaf(tn_context *ctx, tn_expr_kind kind, tn_sql_type type) {
    tn_expr *leaf = TN_NEW(ctx, &ctx->arena, tn_expr, 1);
    if (leaf) *leaf = (tn_expr){.kind = kind, .type = type, .weight = 1};
    return leaf;
}

tn_expr tn_expr_column_value(tn_context *ctx, const char *qualifier, const char *name,
                             tn_sql_type type) {
    uint32_t number = ctx->column_count++;
    return (tn_expr){.kind = TN_COLUMN,
                     .hash = tn_hash_integer(number, ctx->seed),
                     .type = type,
                     .weight = 1,
                     .number = number,
                     .qualifier = qualifier,
                     .name = name};
}

const tn_expr *tn_expr_column(tn_context *ctx, const char *qualifier, const char *name,
                              tn_sql_type type) {
    tn_expr *column = TN_NEW(ctx, &ctx->arena, tn_expr, 1);
    if (column) *column = tn_expr_column_value(ctx, qualifier, name, type);
    return column;
}

static tn_expr *new_constant(tn_context *ctx, tn_sql_type type, const void *value) {
    tn_expr *constant = new_leaf(ctx, TN_CONSTANT, type);
    if (!constant) return NULL;
    tn_type storage = tn_storage_of(type);
    constant->is_null = !value;
    if (value) memcpy(&constant->value, value, tn_value_size(storage));
    tn_text *text = &constant->value.text;
    if (tn_is_text(storage) && !text->size) {
        *text = tn_no_text();
    } else if (tn_is_text(storage)) {
        text->data = tn_arena_string(ctx, &ctx->arena, *text);
        if (!text->data) return NULL;
    }
    constant->hash = tn_hash_text(tn_constant_bytes(constant), ctx->seed);
    return constant;
}

const tn_expr *tn_expr_constant(tn_context *ctx, tn_sql_type type, const tn_datum *value) {
    return new_constant(ctx, type, value);
}

const tn_expr *tn_expr_integer(tn_context *ctx, tn_sql_kind kind, int64_t value) {
    return new_constant(ctx, tn_type_of_kind(kind), &value);
}

/* NULL if that fails. */
static tn_expr *compute_constant(tn_context *ctx, const tn_expr *call) {
    static const uint16_t only_row = 0;
    tn_scratch scratch = {.ctx = ctx};
    size_t count = tn_computed_operands(call);
    tn_vector result, *operands = tn_scratch_take(&scratch, count * sizeof *operands);
    for (size_t i = 0; operands && i < count; i++)
        operands[i] = tn_vector_of_constant(call->operands.items[i]);
    tn_expr *constant = NULL;
    if (operands && tn_apply(&scratch, call, operands, (tn_rows){&only_row, 1}, &result) == TN_OK)
        constant = new_constant(ctx, call->type, tn_null_at(result, 0) ? NULL : result.values);
    tn_scratch_free(&scratch);
    return constant;
}

/* NULL if it is no constant. A call that fails is left to fail if a row ever reaches it. */
static const tn_expr *fold(tn_context *ctx, const tn_expr *call) {
    const tn_expr *const *operands = call->operands.items;
    bool is_constant = true, is_null = false;
    for (size_t i = 0; i < tn_computed_operands(call); i++) {
        is_constant &= operands[i]->kind == TN_CONSTANT;
        is_null |= tn_is_null_constant(operands[i]) && !(call->function->traits & TN_SEES_NULLS);
    }
    if (is_null) return new_constant(ctx, call->type, NULL);
    if (!is_constant) return NULL;
    tn_error *errors = tn_ignore_errors();
    tn_expr *constant = compute_constant(ctx, call);
    tn_divert_errors(errors);
    if (constant && call->function->traits & TN_UNSEEN) constant->written = operands[0];
    return constant;
}

static bool may_fail_itself(const tn_expr *expr) {
    const tn_function *function = expr->function;
    return function && function->traits & TN_MAY_FAIL &&
           !(function->is_safe && function->is_safe(expr->operands.items));
}

static tn_status summarise(tn_context *ctx, tn_expr *expr) {
    size_t weight = 1, depth = 0;
    expr->hash = tn_hash_integer((int64_t)((uintptr_t)expr->function + expr->kind), ctx->seed);
    expr->can_fail = may_fail_itself(expr);
    for (size_t i = 0; i < expr->operands.count; i++) {
        const tn_expr *operand = expr->operands.items[i];
        expr->hash = tn_hash_integer((int64_t)expr->hash * 31 + operand->hash, ctx->seed);
        expr->can_fail |= operand->can_fail;
        weight += operand->weight;
        depth = tn_max(depth, (size_t)operand->depth + 1);
    }
    if (weight > MOST_WEIGHT || depth > MOST_DEPTH)
        return tn_fail_misuse(ctx, "expression is too complex: over %d parts, or %d levels deep",
                              MOST_WEIGHT, MOST_DEPTH);
    expr->weight = (uint32_t)weight;
    expr->depth = (uint16_t)depth;
    return TN_OK;
}

const tn_expr *tn_node_like(tn_context *ctx, tn_expr model) {
    size_t count = model.operands.count;
    if (!tn_all_made(model.operands.items, count)) return NULL;
    const size_t refusals = ctx->budget.refusals;
    const tn_expr *constant = model.function ? fold(ctx, &model) : NULL;
    if (constant) return constant;
    if (ctx->budget.refusals != refusals) /* callers count on constants being folded */
        return (void)tn_fail(ctx, "there is not enough memory to compute a constant"), NULL;
    tn_expr *node = TN_NEW(ctx, &ctx->arena, tn_expr, 1);
    const tn_expr **operands = tn_node_list(ctx, count);
    if (!node || !operands || summarise(ctx, &model) != TN_OK) return NULL;
    *node = model;
    node->operands.items = memcpy(operands, model.operands.items, count * sizeof(tn_expr *));
    return node;
}

const tn_expr *tn_node_call(tn_context *ctx, const tn_function *function, tn_sql_type type,
                            const tn_expr *const *operands, size_t count) {
    return tn_node_like(ctx, (tn_expr){.kind = TN_FUNCTION,
                                       .type = type,
                                       .function = function,
                                       .operands = {(const tn_expr **)operands, count}});
}

const tn_expr *tn_node_of(tn_context *ctx, const tn_function *function, const tn_expr *operand) {
    return tn_node_call(ctx, function, tn_type_of_kind(function->result), &operand, 1);
}
