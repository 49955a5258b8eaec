/* Which of a join's inequalities a range join searches by, and what its inputs give for them. */
#include "expr/bound.h"
#include "expr/inspect.h"
#include "plan/cost/estimate.h"
#include "plan/cost/range_sample.h"
#include "plan/join/draft.h"
#include "plan/logical/conjuncts.h"

#include <math.h>

#define USUAL_BOUND_SIZE 8

typedef struct {
    tn_inequality items[TN_MOST_INEQUALITIES];
    size_t count;
    /* By the side of the low operand: those that may be chosen, or just NULL. */
    const tn_inequality *options[2][TN_MOST_INEQUALITIES];
    size_t option_counts[2];
} inequality_list;

static void add_option(const tn_join_draft *join, const tn_expr *test, inequality_list *list) {
    const tn_inequality one = tn_inequality_of(test, join->sides);
    size_t *options = &list->option_counts[one.low_side];
    if (!one.test || *options == TN_MOST_INEQUALITIES / 2) return;
    /* A first match is soon met among NULLs that pass, but a spilled search meets them all. */
    if (one.passes_null && join->relation->takes_first) return;
    if (*options && (*list->options[one.low_side])->test == join->relation->as_of) return;
    list->items[list->count] = one;
    list->options[one.low_side][(*options)++] = &list->items[list->count++];
}

/* Without a sample: two that were written as one range are likely to be narrow. Less is better. */
static double guess_share(const tn_inequality *const pair[2]) {
    if (!pair[TN_LEFT] || !pair[TN_RIGHT]) return 0;
    const bool share_operand = tn_expr_same(pair[TN_LEFT]->low, pair[TN_RIGHT]->high) ||
                               tn_expr_same(pair[TN_LEFT]->high, pair[TN_RIGHT]->low);
    /* BETWEEN puts the floor first. */
    const tn_inequality *first = pair[pair[TN_RIGHT] < pair[TN_LEFT]];
    const tn_inequality *second = pair[pair[TN_RIGHT] > pair[TN_LEFT]];
    const bool is_between =
        first->test->kind == TN_GREATER_EQUAL && second->test->kind == TN_LESS_EQUAL;
    return 4.0 * (double)(second - first) - 2 * share_operand - is_between;
}

/* An as-of join finds about one partner for each left row, which takes no counting. */
static double share_of(const tn_join_draft *join, tn_range_sample *sample,
                       const tn_inequality *const pair[2]) {
    if (!sample) return guess_share(pair);
    return join->relation->as_of && !pair[TN_LEFT]
               ? 1 / fmax(join->relation->inputs[TN_RIGHT]->rows, 1)
               : tn_range_sample_share(sample, pair);
}

static tn_status find_rest_beyond_bounds(tn_join_draft *join) {
    tn_context *ctx = join->planner->ctx;
    tn_exprs kept = {0};
    for (size_t i = 0; i < join->rest.count; i++) {
        const tn_expr *test = join->rest.items[i];
        if (test != join->bounds[TN_LEFT].test && test != join->bounds[TN_RIGHT].test)
            TN_TRY(tn_exprs_add(ctx, &kept, test));
    }
    return tn_conjoin(ctx, kept, &join->spec.beyond_bounds);
}

static void set_estimate(tn_join_draft *join, double share) {
    const bool is_sampled = join->bounds_are_sampled;
    tn_relation *relation = join->relation;
    const double left = relation->inputs[TN_LEFT]->rows, right = relation->inputs[TN_RIGHT]->rows;
    const bool has_both = join->bounds[TN_LEFT].test && join->bounds[TN_RIGHT].test;
    join->bounded_share = is_sampled ? share : has_both ? 0 : TN_UNKNOWN_SELECTIVITY;
    if (join->spec.beyond_bounds) share *= TN_UNKNOWN_SELECTIVITY;
    if (is_sampled) relation->pairs = fmin(left * right * share, 1e18);
    if (relation->as_of) relation->pairs = fmin(relation->pairs, left);
    relation->rows = tn_join_rows(relation->join_kind, left, right, relation->pairs);
    join->spec.pairs = relation->pairs;
}

/* Without a sample, the join finds out soon enough if the bounds do not rise. */
static tn_bounds_seen see_bounds(const tn_range_sample *sample, const tn_inequality *const pair[2],
                                 tn_side side) {
    const tn_inequality *low = pair[side], *high = pair[tn_other(side)], *one = high ? high : low;
    assert(one);
    const size_t columns = 1 + (low && high && !tn_expr_same(low->low, high->high));
    if (!sample) return (tn_bounds_seen){columns, USUAL_BOUND_SIZE, .rise = true};
    return (tn_bounds_seen){columns, tn_range_sample_size(sample, one, side) + one->is_strict,
                            tn_range_sample_rises(sample, one, side),
                            tn_range_sample_keys(sample, side)};
}

tn_status tn_choose_bounds(tn_join_draft *join) {
    tn_context *ctx = join->planner->ctx;
    inequality_list list = {0};
    if (join->relation->as_of) add_option(join, join->relation->as_of, &list);
    for (size_t i = 0; i < join->rest.count; i++) add_option(join, join->rest.items[i], &list);
    tn_exprs implied = {0};
    TN_TRY(tn_add_implied_inequalities(ctx, join->rest, &implied));
    for (size_t i = 0; i < implied.count; i++) add_option(join, implied.items[i], &list);
    if (!list.count) return TN_OK;

    const tn_relation *scans[2] = {tn_scan_under(join, TN_LEFT), tn_scan_under(join, TN_RIGHT)};
    tn_range_sample *sample =
        scans[TN_LEFT] && scans[TN_RIGHT]
            ? tn_range_sample_new(ctx, scans, join->keys, list.items, list.count)
            : NULL;
    double least = INFINITY;
    for (size_t i = 0; i < tn_max(list.option_counts[TN_LEFT], 1); i++) {
        for (size_t k = 0; k < tn_max(list.option_counts[TN_RIGHT], 1); k++) {
            const tn_inequality *pair[2] = {list.options[TN_LEFT][i], list.options[TN_RIGHT][k]};
            const double share = share_of(join, sample, pair);
            if (share >= least) continue;
            least = share;
            for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
                if (pair[side]) join->bounds[side] = *pair[side];
                join->bounds_seen[side] = see_bounds(sample, pair, side);
            }
        }
    }
    join->bounds_are_sampled = sample != NULL;
    tn_range_sample_free(sample);
    for (const tn_inequality *one = list.items; one < list.items + list.count; one++)
        if (one->test == join->bounds[one->low_side].test)
            TN_TRY(tn_exprs_add(ctx, &join->inequalities, one->test));
    TN_TRY(find_rest_beyond_bounds(join));
    set_estimate(join, least);
    return TN_OK;
}

/* A strict inequality moves one of its operands, sparing one that both inequalities share. */
static tn_nudge nudge_for(const tn_join_draft *join, tn_inequality one, tn_side side) {
    const tn_inequality other = join->bounds[tn_other(one.low_side)];
    if (!one.is_strict) return other.is_strict ? TN_EXACTLY_AT : TN_NO_NUDGE;
    const bool moves_high = other.test && tn_expr_same(one.low, other.high);
    if (side == one.low_side) return moves_high ? TN_EXACTLY_AT : TN_JUST_ABOVE;
    return moves_high ? TN_JUST_BELOW : TN_EXACTLY_AT;
}

/* Makes a bound NULL in the rows that a test of their side alone leaves without a partner. An outer
 * join keeps such tests in its condition, where they would meet each candidate in turn. */
static const tn_expr *guarded(const tn_join_draft *join, tn_side side, const tn_expr *bound) {
    tn_context *ctx = join->planner->ctx;
    const tn_expr *yes = tn_expr_integer(ctx, TN_SQL_BOOLEAN, true);
    tn_exprs guards = {0};
    for (size_t i = 0; i < join->rest.count; i++)
        if (tn_uses_only(join->rest.items[i], join->sides[side]) &&
            tn_exprs_add(ctx, &guards, tn_expr_attempt(ctx, join->rest.items[i], yes)) != TN_OK)
            return NULL;
    const tn_expr *guard;
    if (tn_conjoin(ctx, guards, &guard) != TN_OK) return NULL;
    return guard ? tn_expr_only_if(ctx, guard, bound) : bound;
}

/* The columns of an as-of join put its rows in order, so their cells must be readable. */
static const tn_expr *bound_of(const tn_join_draft *join, tn_inequality one, tn_side side) {
    tn_context *ctx = join->planner->ctx;
    if (join->bare_times.count) return tn_operand_from(one, side);
    const tn_expr *bound =
        tn_expr_bound(ctx, tn_operand_from(one, side), nudge_for(join, one, side));
    if (one.test != join->relation->as_of)
        bound = tn_expr_attempt(ctx, bound, tn_expr_unreadable_bound(ctx));
    if (one.passes_null) bound = TN_EXPR(ctx, TN_COALESCE, bound, tn_expr_unreadable_bound(ctx));
    return guarded(join, side, bound);
}

tn_status tn_add_bounds(tn_join_draft *join, tn_side side, tn_exprs *wanted) {
    tn_context *ctx = join->planner->ctx;
    size_t *low = &join->spec.lows[side], *high = &join->spec.highs[side];
    *low = *high = TN_NO_COLUMN;
    if (join->bounds[side].test) {
        *low = wanted->count;
        TN_TRY(tn_exprs_add(ctx, wanted, bound_of(join, join->bounds[side], side)));
    }
    if (!join->bounds[tn_other(side)].test) return TN_OK;
    const tn_expr *bound = bound_of(join, join->bounds[tn_other(side)], side);
    const bool is_point = bound && *low != TN_NO_COLUMN && tn_expr_same(wanted->items[*low], bound);
    *high = is_point ? *low : wanted->count;
    return is_point ? TN_OK : tn_exprs_add(ctx, wanted, bound);
}
