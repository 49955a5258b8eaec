/* sweep.c: the plan of a join that does not hash. */
#include "plan/cost/cost.h"
#include "plan/join/draft.h"
#include "plan/logical/conjuncts.h"

/* NULL if the input is not seekable, or on failure. */
static const tn_seekable *seekable_of(const tn_join_draft *join, tn_side side) {
    tn_planner *self = join->planner;
    const tn_relation *scan = tn_scan_under(join, side), *input = join->relation->inputs[side];
    if (!scan || !scan->table->open_fetcher) return NULL;
    const tn_expr *filter = input == scan ? NULL : input->condition;
    tn_column_list used = {.ctx = self->ctx};
    if (tn_list_columns_of_all(&used, join->wanted[side]) != TN_OK ||
        tn_list_columns_of(&used, filter) != TN_OK)
        return NULL;
    tn_seekable *seekable = TN_PLANNED(tn_seekable, 1);
    if (seekable)
        *seekable = (tn_seekable){tn_scan_of(self->ctx, scan, used.columns), used.columns, filter,
                                  join->wanted[side], join->spec.inputs[side]->schema};
    return seekable;
}

/* What EXPLAIN says that a merge's input is sorted by. */
static tn_status list_sort_keys(const tn_join_draft *join, tn_side side, tn_exprs *keys) {
    tn_context *ctx = join->planner->ctx;
    if (join->setting.gives_order) return tn_exprs_add(ctx, keys, join->shown_orders[side]);
    const tn_exprs compared = {join->compared[side].items, join->spec.key_count};
    TN_TRY(tn_exprs_add_all(ctx, keys, compared));
    const tn_expr *bound =
        join->bounds[side].test ? join->bounds[side].low : join->bounds[tn_other(side)].high;
    return bound ? tn_exprs_add(ctx, keys, bound) : TN_OK;
}

tn_plan *tn_plan_sweep_join(tn_join_draft *join, tn_exprs columns) {
    tn_planner *self = join->planner;
    tn_candidate chosen = *join->choice->candidates;
    tn_side inner = tn_other(chosen.outer);
    tn_sweep_join *sweep = tn_sweep_join_new(&join->spec, chosen.algorithm, chosen.outer);
    if (!sweep || tn_claim_memory(self, &sweep->spec.memory, (double)SIZE_MAX) != TN_OK)
        return NULL;
    const bool merges = chosen.algorithm == TN_MERGE_ALGORITHM;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        sweep->seekable[side] = seekable_of(join, side);
        sweep->seems_sorted[side] = merges
                                        ? join->seems_sorted[side]
                                        : tn_range_may_stream(&join->spec, join->bounds_seen, side);
        sweep->bound_sizes[side] = join->bounds_seen[side].size;
    }
    sweep->has_rising_times = tn_has_rising_times(join);
    sweep->bare_times = join->bare_times;
    if (join->bare_times.count) sweep->timed_table = join->relation->inputs[TN_RIGHT]->table;
    if (merges) sweep->parts_by_size = join->parts_by_size;
    static const bool nulls_differ = false;
    if ((sweep->sorts_output = join->setting.gives_order)) sweep->spec.nulls_equal = &nulls_differ;
    if (chosen.algorithm != TN_RANGE_ALGORITHM)
        join->choice->candidates->pages = tn_cost_candidate(&join->spec, join->setting).pages;
    if (chosen.algorithm == TN_INDEX_ALGORITHM && (sweep->index = join->indexes[inner])) {
        sweep->index_keys = join->index_keys[inner];
        sweep->index_key_count = sweep->index->key_count;
    }
    if ((sweep->may_hash = join->hash_in_reserve && !sweep->sorts_output))
        sweep->hashed_side = tn_other(join->hash_in_reserve->outer);
    sweep->op.estimate.rows = join->relation->rows;
    tn_plan node = {.kind = TN_JOIN_NODE,
                    .relation = join->relation,
                    .op = &sweep->op,
                    .layout = columns,
                    .sweep = sweep,
                    .choice = join->choice,
                    .keys = {join->compared[TN_LEFT], join->compared[TN_RIGHT]},
                    .nulls_equal = join->spec.nulls_equal,
                    .residual =
                        join->inequalities.count ? join->spec.beyond_bounds : join->spec.residual,
                    .is_sorted = sweep->sorts_output};
    if (tn_failed(self->ctx) || tn_conjoin(self->ctx, join->inequalities, &node.range) != TN_OK)
        return NULL;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        node.cost -= tn_scan_under(join, side) ? join->inputs[side]->cost : 0;
        if (list_sort_keys(join, side, &node.sort_keys[side]) != TN_OK) return NULL;
    }
    node.cost += chosen.cost;
    node.startup_cost = sweep->index ? 0 : join->inputs[inner]->cost;
    return tn_plan_node(self, node, join->inputs, 2);
}
