/* The plan of a join: what its inputs give, and which algorithm does it. */
#include "plan/join/draft.h"
#include "plan/logical/counting.h"

static const tn_merged_column *merged_of(const tn_relation *join, const tn_expr *column) {
    return tn_about(column)->source == join ? tn_merged_of(column) : NULL;
}

tn_status tn_lay_out_join(tn_join_draft *join, tn_exprs columns) {
    tn_planner *self = join->planner;
    tn_column_list used = {.ctx = self->ctx}, payloads[2] = {used, used};
    for (size_t i = 0; i < columns.count; i++) {
        const tn_merged_column *merged = merged_of(join->relation, columns.items[i]);
        TN_TRY(tn_list_columns_of(&used, merged ? merged->sides[TN_LEFT] : columns.items[i]));
        if (merged) TN_TRY(tn_list_columns_of(&used, merged->sides[TN_RIGHT]));
    }
    TN_TRY(tn_list_columns_of(&used, join->spec.residual));
    for (tn_side side = TN_LEFT; join->spec.gives_weight && side <= TN_RIGHT; side++) {
        const tn_expr *weight = tn_weight_of(join->relation->inputs[side]);
        join->spec.is_weighted[side] = weight != NULL;
        TN_TRY(tn_list_columns_of(&payloads[side], weight));
    }
    for (size_t i = 0; i < used.columns.count; i++)
        TN_TRY(
            tn_list_columns_of(&payloads[!tn_set_has(&join->sides[TN_LEFT], used.columns.items[i])],
                               used.columns.items[i]));

    tn_join_column *sources = TN_PLANNED(tn_join_column, columns.count);
    if (!sources) return TN_FAILED;
    for (size_t i = 0; i < columns.count; i++) {
        const tn_merged_column *merged = merged_of(join->relation, columns.items[i]);
        const tn_expr *column = merged ? merged->sides[TN_LEFT] : columns.items[i];
        sources[i] = (tn_join_column){
            tn_set_has(&join->sides[TN_LEFT], column) ? TN_LEFT : TN_RIGHT, tn_about(column)->place,
            merged ? tn_about(merged->sides[TN_RIGHT])->place : TN_NO_COLUMN};
    }
    join->spec.columns = sources;
    join->spec.column_count = columns.count;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        join->spec.layouts[side] = payloads[side].columns;
    return TN_OK;
}

tn_status tn_plan_join_input(tn_join_draft *join, tn_side side) {
    tn_planner *self = join->planner;
    tn_exprs payload = join->spec.layouts[side], wanted = {0};
    for (size_t i = 0; i < payload.count; i++)
        TN_TRY(tn_exprs_add(self->ctx, &wanted, tn_value_of_carried(join, payload.items[i])));
    TN_TRY(tn_add_bounds(join, side, &wanted));
    TN_TRY(tn_exprs_add_all(self->ctx, &wanted, join->signatures[side]));
    TN_TRY(tn_exprs_add_all(self->ctx, &wanted, join->key_checks[side]));
    TN_TRY(tn_exprs_add_all(self->ctx, &wanted, join->keys[side]));
    join->wanted[side] = wanted;
    tn_plan *input = join->inputs[side] =
        tn_plan_values(self, join->relation->inputs[side], wanted);
    if (!input) return TN_FAILED;
    join->spec.inputs[side] = input->op;
    tn_column_list shown = {.ctx = self->ctx};
    TN_TRY(tn_list_columns_of_all(&shown, wanted));
    input->outputs = shown.columns;
    return TN_OK;
}

/* Leaves of the condition's parts only those that the algorithm uses. */
static tn_status adapt_condition(tn_join_draft *join, tn_candidate chosen) {
    if (chosen.algorithm == TN_RANGE_ALGORITHM) return tn_find_bare_times(join);
    join->inequalities.count = 0;
    join->bounds[TN_LEFT] = join->bounds[TN_RIGHT] = (tn_inequality){0};
    join->spec.beyond_bounds = NULL;
    if (chosen.algorithm == TN_ANY_KEY_ALGORITHM) TN_TRY(tn_make_signatures(join));
    if (chosen.algorithm == TN_ANY_KEY_ALGORITHM || chosen.algorithm == TN_NESTED_LOOP_ALGORITHM ||
        chosen.algorithm == TN_BLOCK_NESTED_LOOP_ALGORITHM)
        return tn_drop_keys(join);
    if (chosen.algorithm == TN_HASH_ALGORITHM && !join->spec.key_count)
        return tn_hoist_from_residual(join);
    if (!join->setting.gives_order) return TN_OK;
    join->spec.key_count = 1;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        join->keys[side] = (tn_exprs){&join->order_keys[side], 1};
    return TN_OK;
}

/* `columns` come from the inputs. After them go the join's own that `spec` asks for. */
static tn_plan *plan_join(tn_planner *self, tn_relation *relation, tn_join_spec spec,
                          tn_exprs columns) {
    tn_join_draft join = {
        .planner = self, .relation = relation, .choice = TN_PLANNED(tn_choice, 1), .spec = spec};
    if (self->options.analyze) join.spec.input_bytes = TN_PLANNED(_Atomic uint64_t, 1);
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        join.sides[side] = tn_column_set_of(self->ctx, relation->inputs[side]->columns);
    if (tn_failed(self->ctx) || tn_split_condition(&join) != TN_OK ||
        tn_lay_out_join(&join, columns) != TN_OK || tn_choose_algorithm(&join) != TN_OK)
        return NULL;
    tn_candidate chosen = *join.choice->candidates;
    const tn_expr *residual = join.spec.residual;
    if (adapt_condition(&join, chosen) != TN_OK ||
        (join.spec.residual != residual && tn_lay_out_join(&join, columns) != TN_OK) ||
        tn_plan_join_input(&join, TN_LEFT) != TN_OK || tn_plan_join_input(&join, TN_RIGHT) != TN_OK)
        return NULL;
    return chosen.algorithm <= TN_GRACE_ALGORITHM ? tn_plan_hash_join(&join, columns)
                                                  : tn_plan_sweep_join(&join, columns);
}

tn_plan *tn_plan_join(tn_planner *self, tn_relation *relation, tn_exprs columns) {
    tn_join_spec spec = {.kind = relation->join_kind,
                         .as_of = relation->as_of != NULL,
                         .takes_first = relation->takes_first,
                         .ordered = self->options.ordered,
                         .pairs = relation->pairs,
                         .memory = self->equal_share};
    assert(spec.ordered || !spec.takes_first);
    tn_exprs layout = {TN_PLANNED(const tn_expr *, columns.count), 0};
    if (!layout.items) return NULL;
    for (size_t i = 0; i < columns.count; i++) {
        const tn_expr *column = columns.items[i];
        spec.gives_weight |= column == relation->weight;
        spec.gives_sides |= column == relation->sides;
        if (column != relation->weight && column != relation->sides)
            layout.items[layout.count++] = column;
    }
    tn_plan *plan = plan_join(self, relation, spec, layout);
    if (spec.gives_weight) layout.items[layout.count++] = relation->weight;
    if (spec.gives_sides) layout.items[layout.count++] = relation->sides;
    if (plan) plan->layout = plan->outputs = layout;
    return plan;
}
