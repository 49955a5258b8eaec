#include "plan/logical/pushdown.h"

#include "expr/inspect.h"
#include "plan/logical/conjuncts.h"

#define MOST_COPIED_PARTS 65536 /* of conditions, for all the arms of a union together */

/* Conjuncts that stay further up. A row that fails one there need not be made at all. */
typedef struct later_tests later_tests;
struct later_tests {
    tn_exprs conjuncts;
    const later_tests *next;
};

/* Puts `*at`, with `conjuncts` applied to it, in its place. `later` may be NULL. */
static tn_status push(tn_context *ctx, tn_relation **at, tn_exprs conjuncts,
                      const later_tests *later);

static tn_status filter(tn_context *ctx, tn_relation **at, tn_exprs conjuncts) {
    const tn_expr *condition;
    TN_TRY(tn_conjoin(ctx, conjuncts, &condition));
    if (condition) *at = tn_relation_filter(ctx, *at, condition);
    return *at ? TN_OK : TN_FAILED;
}

/* The filter's own conditions stay first: they may guard the others. */
static tn_status push_filter(tn_context *ctx, tn_relation **at, tn_exprs above,
                             const later_tests *later) {
    tn_exprs all = {0};
    TN_TRY(tn_add_conjuncts(ctx, &all, (*at)->condition));
    TN_TRY(tn_exprs_add_all(ctx, &all, above));
    *at = (*at)->inputs[0];
    return push(ctx, at, all, later);
}

static const tn_expr *value_of_column(void *argument, const tn_expr *part) {
    const tn_relation *relation = argument;
    for (size_t i = 0; part->kind == TN_COLUMN && i < relation->values.count; i++)
        if (relation->columns.items[i] == part) return relation->values.items[i];
    return NULL;
}

/* Through a projection or grouping go the conditions on columns that it takes over as they are.
 * Were computed ones written out, each level of subqueries could double a condition's size. */
static tn_status push_past_values(tn_context *ctx, tn_relation **at, tn_exprs conjuncts,
                                  const later_tests *later) {
    tn_relation *relation = *at;
    tn_exprs plain = {0}, below = {0}, above = {0};
    for (size_t i = 0; i < relation->values.count; i++)
        if (relation->values.items[i]->kind == TN_COLUMN)
            TN_TRY(tn_exprs_add(ctx, &plain, relation->columns.items[i]));
    if (relation->kind == TN_PROJECT_RELATION && plain.count == relation->values.count) {
        *at = relation->inputs[0];
        return push(ctx, at, conjuncts, later);
    }
    tn_column_set passed = tn_column_set_of(ctx, plain);
    if (!passed.words) return TN_FAILED;
    for (size_t i = 0; i < conjuncts.count; i++) {
        const tn_expr *one = conjuncts.items[i];
        if (tn_is_made_of(one, passed) && !(above.count && tn_expr_can_fail(one)))
            TN_TRY(tn_exprs_add(ctx, &below, tn_expr_replace(ctx, one, value_of_column, relation)));
        else
            TN_TRY(tn_exprs_add(ctx, &above, one));
    }
    TN_TRY(push(ctx, relation->inputs, below, NULL));
    return filter(ctx, at, above);
}

static tn_status push_union(tn_context *ctx, tn_relation **at, tn_exprs conjuncts) {
    tn_relation *all = *at;
    size_t copied = 0;
    for (size_t parts = 0; copied < conjuncts.count; copied++)
        if ((parts += conjuncts.items[copied]->weight * all->input_count) > MOST_COPIED_PARTS)
            break;
    for (size_t input = 0; input < all->input_count; input++) {
        const size_t width = all->columns.count;
        tn_relation arm = {.columns = all->columns,
                           .values = {width ? all->values.items + input * width : NULL, width}};
        tn_exprs below = {0};
        for (size_t i = 0; i < copied; i++)
            TN_TRY(tn_exprs_add(ctx, &below,
                                tn_expr_replace(ctx, conjuncts.items[i], value_of_column, &arm)));
        TN_TRY(push(ctx, &all->inputs[input], below, NULL));
    }
    if (copied == conjuncts.count) return TN_OK;
    return filter(ctx, at, (tn_exprs){conjuncts.items + copied, conjuncts.count - copied});
}

static bool rejects_padding(const later_tests *tests, tn_column_set padded) {
    for (; tests; tests = tests->next)
        for (size_t i = 0; i < tests->conjuncts.count; i++)
            if (tn_rejects_nulls(tests->conjuncts.items[i], padded)) return true;
    return false;
}

static tn_join_kind simplest_kind(tn_join_kind kind, const later_tests *above,
                                  const tn_column_set sides[2]) {
    tn_join_rules rules = tn_rules_of(kind);
    if (!rules.pairs) return kind;
    bool kept[2];
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        kept[side] =
            rules.alone[side] != TN_NONE_ALONE && !rejects_padding(above, sides[tn_other(side)]);
    if (kept[TN_LEFT]) return kept[TN_RIGHT] ? TN_FULL_JOIN : TN_LEFT_JOIN;
    return kept[TN_RIGHT] ? TN_RIGHT_JOIN : TN_INNER_JOIN;
}

typedef struct {
    tn_context *ctx;
    tn_column_set sides[2];
    tn_exprs below[2];
} distribution;

/* Hands a condition to a side that `may` filter by it, or else adds it to `rest`. */
static tn_status distribute(distribution *self, const tn_expr *condition, const bool may[2],
                            tn_exprs *rest) {
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        if (may[side] && tn_uses_only(condition, self->sides[side]))
            return tn_exprs_add(self->ctx, &self->below[side], condition);
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        if (may[side])
            TN_TRY(tn_add_implied(self->ctx, &self->below[side], condition, self->sides[side]));
    return tn_exprs_add(self->ctx, rest, condition);
}

/* Keys are computed before the rest of a condition is tested. So one that can fail is computed only
 * where the conjuncts before it that are about its side, yet cannot filter that, are true. */
static tn_status guard_keys(const distribution *self, tn_exprs on, tn_side side) {
    tn_context *ctx = self->ctx;
    tn_exprs guards = {0};
    for (size_t i = 0; i < on.count; i++) {
        const tn_expr *one = on.items[i], *keys[2], *guard;
        if (tn_uses_only(one, self->sides[side])) TN_TRY(tn_exprs_add(ctx, &guards, one));
        if (!guards.count || !tn_is_key(one, self->sides, keys) || !tn_expr_can_fail(keys[side]))
            continue;
        TN_TRY(tn_conjoin(ctx, guards, &guard));
        keys[side] = tn_expr_only_if(ctx, guard, keys[side]);
        if (!(on.items[i] = tn_expr_make(ctx, one->kind, keys, 2))) return TN_FAILED;
    }
    return TN_OK;
}

static tn_status push_join(tn_context *ctx, tn_relation **at, tn_exprs conjuncts,
                           const later_tests *later) {
    tn_relation *join = *at;
    distribution self = {.ctx = ctx};
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        if (!(self.sides[side] = tn_column_set_of(ctx, join->inputs[side]->columns)).words)
            return TN_FAILED;
    join->join_kind = simplest_kind(join->join_kind, &(later_tests){conjuncts, later}, self.sides);

    /* ON may filter a side whose unmatched rows are dropped; WHERE, one that is never padded. */
    tn_join_rules rules = tn_rules_of(join->join_kind);
    bool by_on[2] = {rules.alone[TN_LEFT] != TN_UNMATCHED_ALONE,
                     rules.alone[TN_RIGHT] != TN_UNMATCHED_ALONE};
    bool by_where[2] = {by_on[TN_RIGHT],
                        by_on[TN_LEFT] && rules.pairs && !tn_takes_one_match(join)};
    tn_exprs written = {0}, on = {0}, above = {0};
    TN_TRY(tn_add_conjuncts(ctx, &written, join->condition));
    for (size_t i = 0; i < written.count; i++)
        TN_TRY(distribute(&self, written.items[i], by_on, &on));
    /* A join that takes one match picks it first: WHERE may drop that row, but not lead to another.
     */
    bool where_is_on = join->join_kind == TN_INNER_JOIN && !join->merged_count && !join->sides &&
                       !tn_takes_one_match(join);
    for (size_t i = 0; i < conjuncts.count; i++)
        TN_TRY(distribute(&self, conjuncts.items[i], by_where, where_is_on ? &on : &above));

    later_tests after = {above, later}, at_join = {on, &after};
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        TN_TRY(push(ctx, &join->inputs[side], self.below[side], by_on[side] ? &at_join : &after));
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) TN_TRY(guard_keys(&self, on, side));
    TN_TRY(tn_conjoin(ctx, on, &join->condition));
    return filter(ctx, at, above);
}

static tn_status push(tn_context *ctx, tn_relation **at, tn_exprs conjuncts,
                      const later_tests *later) {
    tn_relation *relation = *at;
    switch (relation->kind) {
    case TN_FILTER_RELATION: return push_filter(ctx, at, conjuncts, later);
    case TN_PROJECT_RELATION:
    case TN_GROUP_RELATION: return push_past_values(ctx, at, conjuncts, later);
    case TN_JOIN_RELATION: return push_join(ctx, at, conjuncts, later);
    case TN_UNION_RELATION: return push_union(ctx, at, conjuncts);
    case TN_SORT_RELATION: return push(ctx, relation->inputs, conjuncts, later);
    default:
        for (size_t i = 0; i < relation->input_count; i++)
            TN_TRY(push(ctx, &relation->inputs[i], (tn_exprs){0}, NULL));
        return filter(ctx, at, conjuncts);
    }
}

tn_relation *tn_push_conditions_down(tn_context *ctx, tn_relation *relation) {
    return push(ctx, &relation, (tn_exprs){0}, NULL) == TN_OK ? relation : NULL;
}
