/* merge_tests.c: an OR that compares one value with many constants, as programs write it and as ANY
 * and ALL become, takes one step and not one for each; so does an AND of <>. Only neighbours merge,
 * so that each arm still guards those after it. */
#include "expr/compare.h"
#include "expr/inspect.h"
#include "expr/node.h"

#define SHORTEST_RUN 3
#define SHORTEST_LIST 16 /* of rows, as in (a, b) IN (...), that is split */
#define PARTS 4

/* The comparison that an arm makes with a constant, perhaps under a NOT; or else NULL. */
static const tn_expr *comparison_in(const tn_expr *arm) {
    const tn_expr *test = arm->kind == TN_NOT ? *arm->operands.items : arm;
    const bool is_order = test->kind >= TN_LESS && test->kind <= TN_GREATER_EQUAL;
    return (is_order || arm->kind == TN_EQUAL || arm->kind == TN_NOT_EQUAL) &&
                   test->operands.items[1]->kind == TN_CONSTANT
               ? test
               : NULL;
}

static bool are_alike(const tn_expr *first, const tn_expr *second) {
    const tn_expr *a = comparison_in(first), *b = comparison_in(second);
    return a && b && first->kind == second->kind && a->kind == b->kind &&
           tn_expr_same(*a->operands.items, *b->operands.items);
}

static const tn_expr *constant_in(const tn_expr *arm) {
    return comparison_in(arm)->operands.items[1];
}

/* Nothing but a want of memory keeps these calls on constants from being folded. */
static bool is_folded(tn_context *ctx, const tn_expr *call) {
    return call->kind == TN_CONSTANT || tn_fail(ctx, "out of memory") == TN_OK;
}

static const tn_expr *as_lookup(tn_context *ctx, tn_exprs run) {
    assert(run.count);
    tn_exprs keys = {0};
    for (size_t i = 0; i <= run.count; i++) {
        const tn_expr *value = i ? constant_in(run.items[i - 1]) : *(*run.items)->operands.items;
        const tn_expr *key = tn_expr_equality_key(ctx, value);
        if (tn_exprs_add(ctx, &keys, key) != TN_OK) return NULL;
        if (i && !is_folded(ctx, key)) return NULL;
    }
    return tn_make_lookup(ctx, keys);
}

/* The arm that holds wherever any does: one gives way to another that its own constant passes. */
static const tn_expr *weakest_of(tn_context *ctx, tn_exprs run) {
    const tn_expr *weakest = *run.items;
    for (size_t i = 1; i < run.count; i++) {
        tn_expr test = *comparison_in(run.items[i]);
        test.operands.items = (const tn_expr *[]){constant_in(weakest), constant_in(run.items[i])};
        const tn_expr *holds = tn_node_like(ctx, test);
        if (!holds || !is_folded(ctx, holds)) return NULL;
        if (holds->value.integer != (weakest->kind == TN_NOT)) weakest = run.items[i];
    }
    return weakest;
}

/* The equality with a constant that an arm begins with, if it has more to it. */
static const tn_expr *leading_equality(const tn_expr *arm) {
    const tn_expr *first = arm->kind == TN_AND ? *arm->operands.items : arm;
    return first != arm && first->kind == TN_EQUAL ? comparison_in(first) : NULL;
}

static bool begin_alike(const tn_expr *first, const tn_expr *second) {
    const tn_expr *a = leading_equality(first), *b = leading_equality(second);
    return a && b && are_alike(a, b);
}

/* Arms that are tried only on the rows which pass the first test of one of them. */
static const tn_expr *behind_lookup(tn_context *ctx, tn_exprs run) {
    tn_exprs firsts = {0};
    for (size_t i = 0; i < run.count; i++)
        if (tn_exprs_add(ctx, &firsts, leading_equality(run.items[i])) != TN_OK) return NULL;
    return TN_EXPR(ctx, TN_AND, as_lookup(ctx, firsts),
                   tn_expr_make(ctx, TN_OR, run.items, run.count));
}

static tn_status add_merged(tn_context *ctx, tn_expr_kind junction, tn_exprs run, tn_exprs *arms) {
    const tn_expr_kind kind = (*run.items)->kind;
    if (run.count < (kind == TN_AND ? SHORTEST_LIST : SHORTEST_RUN) ||
        (junction == TN_AND) != (kind == TN_NOT_EQUAL))
        return tn_exprs_add_all(ctx, arms, run);
    if (kind == TN_NOT_EQUAL)
        return tn_exprs_add(ctx, arms, TN_EXPR(ctx, TN_NOT, as_lookup(ctx, run)));
    if (kind != TN_AND)
        return tn_exprs_add(ctx, arms,
                            kind == TN_EQUAL ? as_lookup(ctx, run) : weakest_of(ctx, run));
    /* Each part is split again as its OR is made. */
    for (size_t part = 0; part < PARTS; part++) {
        const size_t first = part * run.count / PARTS, end = (part + 1) * run.count / PARTS;
        TN_TRY(tn_exprs_add(ctx, arms,
                            behind_lookup(ctx, (tn_exprs){run.items + first, end - first})));
    }
    return TN_OK;
}

tn_status tn_merge_tests(tn_context *ctx, tn_expr_kind junction, tn_exprs *arms) {
    if (arms->count < SHORTEST_RUN) return TN_OK;
    const tn_exprs all = *arms;
    *arms = (tn_exprs){0};
    for (size_t first = 0, end = 1; first < all.count; first = end++) {
        while (end < all.count && (are_alike(all.items[first], all.items[end]) ||
                                   begin_alike(all.items[first], all.items[end])))
            end++;
        TN_TRY(add_merged(ctx, junction, (tn_exprs){all.items + first, end - first}, arms));
    }
    return TN_OK;
}
