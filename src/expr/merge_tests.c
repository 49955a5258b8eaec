/* merge_tests.c: an OR that compares one value with many constants, as programs write it and as ANY
 * and ALL become, takes one step and not one for each. Only neighbours merge, so that each arm
 * still guards those after it. */
#include "expr/compare.h"
#include "expr/inspect.h"
#include "expr/node.h"

#define SHORTEST_RUN 3

/* The comparison that an arm makes with a constant, perhaps under a NOT; or else NULL. */
static const tn_expr *comparison_in(const tn_expr *arm) {
    const tn_expr *test = arm->kind == TN_NOT ? *arm->operands.items : arm;
    const bool is_order = test->kind >= TN_LESS && test->kind <= TN_GREATER_EQUAL;
    return (is_order || arm->kind == TN_EQUAL) && test->operands.items[1]->kind == TN_CONSTANT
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

tn_status tn_merge_tests(tn_context *ctx, tn_exprs *arms) {
    size_t kept = 0;
    for (size_t first = 0, end = 1; first < arms->count; first = end++) {
        while (end < arms->count && are_alike(arms->items[first], arms->items[end])) end++;
        const tn_exprs run = {arms->items + first, end - first};
        if (run.count < SHORTEST_RUN) {
            for (size_t i = 0; i < run.count; i++) arms->items[kept++] = run.items[i];
            continue;
        }
        const tn_expr *merged =
            (*run.items)->kind == TN_EQUAL ? as_lookup(ctx, run) : weakest_of(ctx, run);
        if (!(arms->items[kept++] = merged)) return TN_FAILED;
    }
    arms->count = kept;
    return TN_OK;
}
