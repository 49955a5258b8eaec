/* logic.c: makes AND, OR, NOT, the IS tests, CASE and COALESCE, without the parts that constants
 * rule out. */
#include "base/bits.h"
#include "expr/compare.h"
#include "expr/node.h"

#define MOST_ARMS 16 /* of a CASE, that are tried in turn if they need not be */

static const tn_expr *make_node(tn_context *ctx, tn_expr_kind kind, tn_sql_type type,
                                tn_exprs operands) {
    if (operands.count == 1) return operands.items[0];
    return tn_node_like(ctx, (tn_expr){.kind = kind, .type = type, .operands = operands});
}

static bool is_truth(const tn_expr *condition, bool truth) {
    return condition->kind == TN_CONSTANT && !condition->is_null &&
           (condition->value.integer != 0) == truth;
}

static const tn_expr *make_junction(tn_context *ctx, tn_expr_kind kind,
                                    const tn_expr *const *operands, size_t count) {
    bool decisive = kind == TN_OR, is_decided = false, has_null = false;
    tn_exprs kept = {0};
    for (size_t i = 0; i < count; i++) {
        const tn_expr *operand = tn_expr_condition(ctx, operands[i], decisive ? "OR" : "AND");
        if (!operand) return NULL;
        tn_exprs parts = operand->kind == kind ? operand->operands : (tn_exprs){&operand, 1};
        for (size_t j = 0; j < parts.count; j++) {
            const tn_expr *part = parts.items[j];
            is_decided |= is_truth(part, decisive);
            if (part->kind == TN_CONSTANT && (!part->is_null || has_null)) continue;
            has_null |= part->is_null;
            if (tn_exprs_add(ctx, &kept, part) != TN_OK) return NULL;
        }
    }
    if (is_decided || !kept.count)
        return tn_expr_integer(ctx, TN_SQL_BOOLEAN, is_decided == decisive);
    if (tn_merge_tests(ctx, kind, &kept) != TN_OK) return NULL;
    return make_node(ctx, kind, tn_type_of_kind(TN_SQL_BOOLEAN), kept);
}

static TN_VECTORISED void find_nulls(const uint8_t *validity, size_t count, int64_t *results) {
    uint8_t flags[TN_BATCH_ROWS];
    tn_unpack_bits(flags, validity, count);
    for (size_t row = 0; row < count; row++) results[row] = !flags[row];
}

static TN_VECTORISED void find_truths(tn_vector values, bool wanted, size_t count,
                                      int64_t *restrict results) {
    const int64_t *truths = values.values;
    uint8_t flags[TN_BATCH_ROWS];
    if (values.validity)
        tn_unpack_bits(flags, values.validity, count);
    else
        memset(flags, 1, count);
    for (size_t row = 0; row < count; row++)
        results[row] = flags[row] & ((truths[row] != 0) == wanted);
}

static tn_status test_values(tn_call *call) {
    tn_vector values = call->operands[0];
    int64_t *results = call->result.integers;
    const size_t span = values.mask && values.validity ? tn_dense_span(call->rows) : 0;
    if (call->expr->kind == TN_IS_NULL && span) {
        find_nulls(values.validity, span, results);
    } else if (call->expr->kind == TN_IS_NULL) {
        TN_EACH_ROW (row, call->rows) results[row] = tn_null_at(values, row);
    } else {
        bool wanted = call->expr->kind == TN_IS_TRUE;
        if (values.mask && tn_dense_span(call->rows))
            find_truths(values, wanted, tn_dense_span(call->rows), results);
        else
            TN_EACH_ROW (row, call->rows)
                results[row] =
                    !tn_null_at(values, row) && (tn_integer_at(values, row) != 0) == wanted;
    }
    return TN_OK;
}

static const tn_expr *make_test(tn_context *ctx, tn_expr_kind kind, const tn_expr *value) {
    static const tn_function negation = {.kernel = test_values};
    static const tn_function test = {.kernel = test_values, .traits = TN_SEES_NULLS};
    if (kind == TN_NOT && value->kind == TN_NOT) return value->operands.items[0];
    const char *clause = kind == TN_NOT ? "NOT" : kind == TN_IS_TRUE ? "IS TRUE" : "IS FALSE";
    if (kind != TN_IS_NULL) value = tn_expr_condition(ctx, value, clause);
    return tn_node_like(ctx, (tn_expr){.kind = kind,
                                       .type = tn_type_of_kind(TN_SQL_BOOLEAN),
                                       .function = kind == TN_NOT ? &negation : &test,
                                       .operands = {&value, 1}});
}

/* A long CASE that maps constants to results is halved by a look-up, again and again. */
static const tn_expr *make_halves(tn_context *ctx, tn_sql_type type, tn_exprs parts) {
    if (parts.count / 2 <= MOST_ARMS) return make_node(ctx, TN_CASE, type, parts);
    const size_t half = parts.count / 4; /* in arms */
    tn_exprs conditions = {0}, first = {0};
    for (size_t i = 0; i < half; i++)
        if (tn_exprs_add(ctx, &conditions, parts.items[2 * i]) != TN_OK) return NULL;
    const tn_expr *any = make_junction(ctx, TN_OR, conditions.items, conditions.count);
    if (!any || any->kind != TN_IN) return any ? make_node(ctx, TN_CASE, type, parts) : NULL;
    if (tn_exprs_add_all(ctx, &first, (tn_exprs){parts.items, 2 * half}) != TN_OK ||
        tn_exprs_add(ctx, &first, tn_expr_constant(ctx, type, NULL)) != TN_OK)
        return NULL;
    const tn_expr *halves[] = {
        any, make_halves(ctx, type, first),
        make_halves(ctx, type, (tn_exprs){parts.items + 2 * half, parts.count - 2 * half})};
    return make_node(ctx, TN_CASE, type, (tn_exprs){halves, TN_COUNT(halves)});
}

static const tn_expr *make_case(tn_context *ctx, const tn_expr *const *operands, size_t count) {
    size_t arms = count / 2;
    const tn_expr **results = tn_node_list(ctx, arms + 1);
    tn_exprs kept = {tn_node_list(ctx, count), 0};
    if (!results || !kept.items) return NULL;
    for (size_t i = 0; i <= arms; i++) results[i] = operands[tn_min(2 * i + 1, count - 1)];
    if (tn_unify(ctx, results, arms + 1, "CASE", &(tn_sql_type){0}) != TN_OK) return NULL;
    size_t last = arms;
    for (size_t i = 0; i < arms; i++) {
        const tn_expr *condition = tn_expr_condition(ctx, operands[2 * i], "CASE/WHEN");
        if (!condition) return NULL;
        if (is_truth(condition, true)) last = tn_min(last, i);
        if (condition->kind == TN_CONSTANT || i > last) continue;
        kept.items[kept.count++] = condition;
        kept.items[kept.count++] = results[i];
    }
    kept.items[kept.count++] = results[last];
    return make_halves(ctx, results[last]->type, kept);
}

static const tn_expr *make_coalesce(tn_context *ctx, const tn_expr *const *operands, size_t count) {
    const tn_expr **values = tn_node_list(ctx, count);
    if (!values) return NULL;
    memcpy(values, operands, count * sizeof(tn_expr *));
    if (tn_unify(ctx, values, count, "COALESCE", &(tn_sql_type){0}) != TN_OK) return NULL;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (tn_is_null_constant(values[i])) continue;
        values[kept++] = values[i];
        if (values[i]->kind == TN_CONSTANT) break;
    }
    return make_node(ctx, TN_COALESCE, values[0]->type, (tn_exprs){values, tn_max(kept, 1)});
}

const tn_expr *tn_expr_make(tn_context *ctx, tn_expr_kind kind, const tn_expr *const *operands,
                            size_t count) {
    if (!tn_all_made(operands, count)) return NULL;
    if (kind == TN_AND || kind == TN_OR) return make_junction(ctx, kind, operands, count);
    assert(count > 0);
    switch (kind) {
    case TN_NOT:
    case TN_IS_NULL:
    case TN_IS_TRUE:
    case TN_IS_FALSE: return make_test(ctx, kind, operands[0]);
    case TN_IN: return tn_make_in(ctx, operands, count);
    case TN_CASE: assert(count % 2 == 1); return make_case(ctx, operands, count);
    case TN_COALESCE: return make_coalesce(ctx, operands, count);
    default:
        assert(kind >= TN_EQUAL && kind <= TN_NOT_DISTINCT && count == 2);
        return tn_make_comparison(ctx, kind, operands[0], operands[1]);
    }
}
