/* A join's condition as alternatives, of which a matching pair meets at least one. They come from
 * an OR, and from NOT IN, which lets a NULL on either side through. An alternative is some
 * equalities and tests of one side; it becomes a signature that rows share if they may meet it. */
#include "expr/bound.h"
#include "expr/inspect.h"
#include "expr/signature.h"
#include "plan/cost/estimate.h"
#include "plan/join/never_null.h"
#include "plan/logical/conjuncts.h"

#include <math.h>

#define MOST_ALTERNATIVES (TN_MOST_SIGNATURES - 2) /* leaves room for add_unreadable */
#define UNREADABLE 2                               /* as it is even, it is no signature */
#define RARE 1e-3 /* the share of pairs that is guessed to pass tests of single sides */

/* Where the keys that all alternatives share leave no more than these, hashing those is enough. */
#define FEW_PAIRS 1e6
#define FEW_PARTNERS 4 /* for each row */

static bool is_key(const tn_join_draft *join, const tn_expr *test) {
    return tn_is_key(test, join->sides, (const tn_expr *[2]){0});
}

static bool is_of_one_side(const tn_join_draft *join, const tn_expr *test) {
    return tn_uses_only(test, join->sides[TN_LEFT]) || tn_uses_only(test, join->sides[TN_RIGHT]);
}

static double share_of(const tn_join_draft *join, const tn_expr *key) {
    tn_relation *const *inputs = join->relation->inputs;
    return tn_pair_selectivity(&(tn_estimator){.ctx = join->planner->ctx}, key,
                               fmax(inputs[TN_LEFT]->rows, inputs[TN_RIGHT]->rows));
}

/* The ways in which a conjunct can be true; none if it has just the one. */
static tn_status list_arms(const tn_join_draft *join, const tn_expr *test, tn_exprs *arms) {
    tn_context *ctx = join->planner->ctx;
    if (test->kind == TN_OR) *arms = test->operands;
    const tn_expr *equality = tn_test_unless_false(test);
    if (!equality || equality->kind != TN_EQUAL) return TN_OK;
    TN_TRY(tn_exprs_add(ctx, arms, equality));
    for (size_t i = 0; i < 2; i++)
        if (!tn_is_never_null(join, equality->operands.items[i]))
            TN_TRY(tn_exprs_add(ctx, arms, TN_EXPR(ctx, TN_IS_NULL, equality->operands.items[i])));
    return TN_OK;
}

/* The share of pairs that meet one of the arms; 1 if signatures would not tell. */
static double share_of_arms(const tn_join_draft *join, tn_exprs arms) {
    double sum = 0, tests = 0;
    bool has_key = false;
    for (size_t arm = 0; arm < arms.count; arm++) {
        const tn_exprs parts = tn_parts_of(&arms.items[arm]);
        double share = 1;
        bool has_own_key = false, has_test = false;
        for (size_t i = 0; i < parts.count; i++) {
            has_test |= is_of_one_side(join, parts.items[i]);
            if (!is_key(join, parts.items[i])) continue;
            share = fmin(share, share_of(join, parts.items[i]));
            has_key = has_own_key = true;
        }
        if (has_own_key || !has_test)
            sum += share;
        else
            tests = RARE;
    }
    return has_key ? fmin(sum + tests, 1) : 1;
}

/* Replaces each alternative by one for each arm. */
static tn_status multiply(tn_context *ctx, tn_exprs *alternatives, tn_exprs arms) {
    tn_exprs product = {0};
    for (size_t i = 0; i < alternatives->count; i++)
        for (size_t arm = 0; arm < arms.count; arm++)
            TN_TRY(tn_exprs_add(ctx, &product,
                                TN_EXPR(ctx, TN_AND, alternatives->items[i], arms.items[arm])));
    *alternatives = product;
    return TN_OK;
}

/* Otherwise bounds are not given up on a guess that the keys leave few pairs. */
static bool can_be_sampled(const tn_join_draft *join) {
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        if (!tn_scan_under(join, side) || !tn_scan_under(join, side)->table->can_be_sampled)
            return false;
    return true;
}

tn_status tn_find_alternatives(tn_join_draft *join) {
    tn_context *ctx = join->planner->ctx;
    const double smaller = fmin(tn_unfiltered_rows(join->relation->inputs[TN_LEFT]),
                                tn_unfiltered_rows(join->relation->inputs[TN_RIGHT]));
    tn_exprs found = {0};
    double share = 1, keyed = 1;
    for (size_t i = 0; !join->relation->as_of && i < join->rest.count; i++) {
        tn_exprs arms = {0};
        TN_TRY(list_arms(join, join->rest.items[i], &arms));
        if (arms.count * tn_max(found.count, 1) > MOST_ALTERNATIVES) continue;
        const double alone = share_of_arms(join, arms);
        if (alone == 1) continue;
        share *= alone;
        if (found.count)
            TN_TRY(multiply(ctx, &found, arms));
        else
            found = arms;
    }
    const bool weighs_keys = found.count || (join->inequalities.count && can_be_sampled(join));
    for (size_t i = 0; weighs_keys && i < join->equalities.count; i++) {
        keyed *=
            tn_further_key_selectivity(keyed, share_of(join, join->equalities.items[i]), smaller);
        TN_TRY(multiply(ctx, &found, (tn_exprs){&join->equalities.items[i], 1}));
    }
    const double left = join->relation->inputs[TN_LEFT]->rows,
                 right = join->relation->inputs[TN_RIGHT]->rows;
    if (join->equalities.count && keyed * left * right < FEW_PAIRS + FEW_PARTNERS * (left + right))
        found.count = 0;
    join->alternatives = found;
    join->keyed_share = keyed;
    join->alternatives_share = keyed * share;
    return TN_OK;
}

static const tn_expr *number(tn_context *ctx, int64_t value) {
    return tn_expr_integer(ctx, TN_SQL_BIGINT, value);
}

static const tn_expr *only_if(tn_context *ctx, tn_expr_kind junction, tn_exprs tests,
                              const tn_expr *value) {
    return tn_expr_only_if(ctx, tn_expr_make(ctx, junction, tests.items, tests.count), value);
}

static const tn_expr *signature_for(const tn_join_draft *join, tn_side side, tn_exprs parts) {
    tn_context *ctx = join->planner->ctx;
    tn_exprs keys = {0}, tests = {0};
    for (size_t i = 0; i < parts.count; i++) {
        const tn_expr *part = parts.items[i], *operands[2];
        if (tn_uses_only(part, join->sides[side]) && tn_exprs_add(ctx, &tests, part) != TN_OK)
            return NULL;
        if (!tn_is_key(part, join->sides, operands)) continue;
        const tn_expr *key = tn_expr_equality_key(ctx, operands[side]);
        if (part->kind == TN_NOT_DISTINCT) key = tn_expr_signature(ctx, (tn_exprs){&key, 1});
        if (tn_exprs_add(ctx, &keys, key) != TN_OK) return NULL;
    }
    return only_if(ctx, TN_AND, tests, tn_expr_signature(ctx, keys));
}

/* A row whose signatures cannot all be worked out meets all rows of the other side, and the
 * condition then decides whether that is an error. */
static tn_status add_unreadable(tn_join_draft *join, tn_side side, tn_exprs failures) {
    tn_context *ctx = join->planner->ctx;
    TN_TRY(
        tn_exprs_add(ctx, &join->signatures[side], only_if(ctx, TN_OR, failures, number(ctx, 1))));
    return tn_exprs_add(ctx, &join->signatures[tn_other(side)], number(ctx, 1));
}

tn_status tn_make_signatures(tn_join_draft *join) {
    tn_context *ctx = join->planner->ctx;
    tn_exprs failures[2] = {0};
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        for (size_t i = 0; i < join->alternatives.count; i++) {
            const tn_expr *signature = tn_expr_attempt(
                ctx, signature_for(join, side, tn_parts_of(&join->alternatives.items[i])),
                number(ctx, UNREADABLE));
            TN_TRY(tn_exprs_add(ctx, &join->signatures[side], signature));
            if (signature->function == &tn_attempt_function)
                TN_TRY(tn_exprs_add(ctx, &failures[side],
                                    TN_EXPR(ctx, TN_EQUAL, signature, number(ctx, UNREADABLE))));
        }
    }
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        if (failures[side].count) TN_TRY(add_unreadable(join, side, failures[side]));
    join->spec.signature_count = join->signatures[TN_LEFT].count;
    return TN_OK;
}
