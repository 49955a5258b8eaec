/* The plan of a join: what its inputs give, and its operator. */
#include "exec/fetch.h"
#include "expr/inspect.h"
#include "plan/conjuncts.h"
#include "plan/cost.h"
#include "plan/counting.h"
#include "plan/join_draft.h"
#include "plan/sieves.h"

/* Hashing so little is never much slower than the alternative, which may be. */
#define SMALL_BUILD (32.0 * TN_MIB)

static const tn_merged_column *merged_of(const tn_relation *join, const tn_expr *column) {
    for (size_t i = 0; tn_about(column)->source == join && i < join->merged_count; i++)
        if (join->merged[i].column == column) return &join->merged[i];
    return NULL;
}

/* Lists what each side must carry for `columns` and the residual, and says where each column is. */
static tn_status lay_out(tn_join_draft *join, tn_exprs columns) {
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

static tn_status plan_input(tn_join_draft *join, tn_side side) {
    tn_planner *self = join->planner;
    tn_exprs payload = join->spec.layouts[side], keys = join->keys[side], wanted = {0};
    for (size_t i = 0; i < payload.count; i++)
        TN_TRY(tn_exprs_add(self->ctx, &wanted, tn_value_of_carried(join, payload.items[i])));
    TN_TRY(tn_add_bounds(join, side, &wanted));
    for (size_t i = 0; i < join->signatures[side].count; i++)
        TN_TRY(tn_exprs_add(self->ctx, &wanted, join->signatures[side].items[i]));
    for (size_t i = 0; i < join->key_checks[side].count; i++)
        TN_TRY(tn_exprs_add(self->ctx, &wanted, join->key_checks[side].items[i]));
    for (size_t i = 0; i < keys.count; i++) TN_TRY(tn_exprs_add(self->ctx, &wanted, keys.items[i]));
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

/* Whether a side's rows are wide, too many for memory, and can be read again when they match. */
static bool could_fetch_late(const tn_join_draft *join, tn_side side) {
    const tn_join_spec *spec = &join->spec;
    const tn_relation *scan = tn_scan_under(join, side);
    tn_hints hints = join->relation->hints;
    tn_schema payload = tn_join_payload(spec, side);
    if (spec->gives_weight || spec->gives_sides || (spec->takes_first && side == TN_LEFT))
        return false;
    return scan && scan->table->open_fetcher && tn_row_layout_of(payload, false).all_raw &&
           tn_rules_of(spec->kind).alone[side] != TN_UNMATCHED_ALONE &&
           !join->relation->merged_count && hints.algorithm != TN_GRACE_ALGORITHM &&
           (!hints.has_build_side || hints.build_side == side) &&
           tn_schema_width(payload) >= TN_WIDE_ROW && !tn_hash_join_fits(spec, side);
}

static tn_side cheaper_side(const tn_join_spec *spec) {
    tn_join_cost left = tn_hash_join_cost(spec, TN_LEFT), right = tn_hash_join_cost(spec, TN_RIGHT);
    return left.build + left.rest < right.build + right.rest ? TN_LEFT : TN_RIGHT;
}

/* Hashing the side that folds is proof against hot keys, which samples may miss. So it is done
 * unless the other is far cheaper. */
static bool should_fold(const tn_join_spec *spec, tn_side side) {
    if (!tn_join_can_fold(spec, side) || tn_join_can_fold(spec, tn_other(side))) return false;
    tn_load own = tn_expected_load(spec, side), other = tn_expected_load(spec, tn_other(side));
    return tn_load_footprint(own) < SMALL_BUILD + 2 * tn_load_footprint(other) ||
           spec->pairs > 2 * (own.rows + other.rows);
}

static tn_side choose_build_side(tn_join_draft *join) {
    tn_join_spec *spec = &join->spec, without_pairs = *spec;
    without_pairs.pairs = 0;
    if (spec->takes_first) return TN_RIGHT;
    tn_hints hints = join->relation->hints;
    bool may_sort =
        spec->ordered && !hints.has_build_side && cheaper_side(&without_pairs) == TN_LEFT;
    bool is_sampled =
        (may_sort || could_fetch_late(join, TN_LEFT) || could_fetch_late(join, TN_RIGHT)) &&
        tn_sample_join(join);
    if (spec->null_aware) return TN_RIGHT;
    if (hints.has_build_side) return hints.build_side;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        if (should_fold(spec, side)) return side;
    if (tn_hash_join_fits(spec, TN_RIGHT)) {
        /* A stream of unknown length is not stored if it can be let through. */
        if (spec->inputs[TN_LEFT]->estimate.is_guess) return TN_RIGHT;
        if (may_sort && !is_sampled &&
            tn_load_footprint(tn_expected_load(spec, TN_RIGHT)) < SMALL_BUILD)
            return TN_RIGHT;
    }
    return cheaper_side(spec);
}

/* The scan, below any further joins, that has all of the keys' columns, if there is one. */
static tn_plan *scan_to_filter(tn_context *ctx, tn_plan *plan, tn_exprs keys) {
    for (size_t i = 0; plan->join && !plan->is_watched && i < plan->input_count; i++) {
        if (i == TN_RIGHT && plan->join->spec.takes_first) break; /* another row would be first */
        tn_plan *found = scan_to_filter(ctx, plan->inputs[i], keys);
        if (found) return found;
    }
    if (plan->kind != TN_SCAN_NODE) return NULL;
    for (size_t i = 0; i < keys.count; i++)
        if (tn_only_scan_of(keys.items[i]) != plan->relation) return NULL;
    tn_column_set own = tn_column_set_of(ctx, plan->relation->columns);
    for (size_t i = 0; i < keys.count; i++) /* a row that is padded instead must not match either */
        if (!own.words || !tn_expr_is_strict(keys.items[i], tn_set_has, &own) ||
            tn_expr_can_fail(keys.items[i]))
            return NULL;
    return plan;
}

static tn_status add_key_filter(tn_join_draft *join, tn_side probe_side) {
    tn_planner *self = join->planner;
    tn_join_spec *spec = &join->spec;
    if (!spec->key_count || memchr(spec->nulls_equal, true, spec->key_count) ||
        tn_rules_of(spec->kind).alone[probe_side] == TN_UNMATCHED_ALONE)
        return TN_OK;
    const tn_exprs keys = join->keys[probe_side];
    tn_plan *scan = scan_to_filter(self->ctx, join->inputs[probe_side], keys);
    if (!scan) return tn_failed(self->ctx) ? TN_FAILED : TN_OK;
    const bool is_below_join = scan != join->inputs[probe_side];
    const bool sieves =
        tn_can_sieve_by_keys(scan, keys, spec->inputs[tn_other(probe_side)]->estimate.rows);
    if (!is_below_join && !sieves) return TN_OK;
    if (!(spec->key_filter = tn_key_filter_new(self->ctx, keys))) return TN_FAILED;
    if (sieves) tn_sieve_by_keys(scan->scan, spec->key_filter);
    if (!is_below_join) return TN_OK; /* the join itself drops rows as quickly */
    const tn_key_filter **filters = TN_PLANNED(const tn_key_filter *, scan->key_filter_count + 1);
    if (!filters) return TN_FAILED;
    for (size_t i = 0; i < scan->key_filter_count; i++) filters[i] = scan->key_filters[i];
    filters[scan->key_filter_count++] = spec->key_filter;
    scan->key_filters = filters;
    *scan->scanned = tn_key_filter_apply(spec->key_filter, *scan->scanned, scan->scanned_layout);
    return *scan->scanned ? TN_OK : TN_FAILED;
}

/* A key's rows that are met in pieces cannot tell which of them a left row took. */
static tn_status merge_instead(const tn_hash_join *hash, tn_sink *sink) {
    const tn_sweep_join *merge = tn_sweep_join_new(&hash->spec, TN_MERGE_ALGORITHM, TN_LEFT);
    return merge ? merge->op.run(&merge->op, sink) : TN_FAILED;
}

static tn_plan *finish(tn_join_draft *join, tn_side build_side, tn_exprs columns) {
    tn_planner *self = join->planner;
    if (add_key_filter(join, tn_other(build_side)) != TN_OK) return NULL;
    tn_hash_join *hash = tn_hash_join_new(
        &join->spec, build_side, join->choice->candidates->algorithm == TN_GRACE_ALGORITHM);
    double need = join->spec.ordered ? (double)SIZE_MAX
                                     : tn_load_footprint(tn_expected_load(&join->spec, build_side));
    if (!hash || tn_claim_memory(self, &hash->spec.memory, need) != TN_OK) return NULL;
    if (tn_keeps_untaken_rows(&join->spec)) hash->give_way = merge_instead;
    if (join->spec.pairs == join->relation->pairs) hash->op.estimate.rows = join->relation->rows;
    tn_join_setting setting = {.algorithm = join->choice->candidates->algorithm,
                               .outer = tn_other(build_side)};
    join->choice->candidates->pages = tn_cost_candidate(&join->spec, setting).pages;
    tn_join_cost cost = tn_hash_join_cost(&join->spec, build_side);
    tn_plan node = {.kind = TN_JOIN_NODE,
                    .relation = join->relation,
                    .op = &hash->op,
                    .layout = columns,
                    .join = hash,
                    .choice = join->choice,
                    .keys = {join->compared[TN_LEFT], join->compared[TN_RIGHT]},
                    .nulls_equal = join->spec.nulls_equal,
                    .residual =
                        join->hoisted.count ? join->relation->condition : join->spec.residual,
                    .startup_cost = join->inputs[build_side]->cost + cost.build +
                                    join->inputs[tn_other(build_side)]->startup_cost,
                    .cost = cost.build + cost.rest};
    return tn_plan_node(self, node, join->inputs, 2);
}

/* A join that hashes only the keys and places of one side's rows, under a fetch of the rest. */
static tn_plan *finish_with_fetch(tn_join_draft *join, tn_side side, tn_exprs columns) {
    tn_planner *self = join->planner;
    const tn_relation *scan = tn_scan_under(join, side);
    tn_scan *late = tn_scan_of(self->ctx, scan, join->spec.layouts[side]);
    tn_fetch_column *sources = TN_PLANNED(tn_fetch_column, columns.count);
    if (!late || !sources) return NULL;
    tn_exprs carried = {0};
    for (size_t i = 0; i < columns.count; i++) {
        bool is_fetched = join->spec.columns[i].side == side;
        sources[i] = (tn_fetch_column){is_fetched,
                                       is_fetched ? join->spec.columns[i].column : carried.count};
        if (!is_fetched && tn_exprs_add(self->ctx, &carried, columns.items[i]) != TN_OK)
            return NULL;
    }
    for (tn_form form = TN_AS_OFFSET; form <= TN_AS_SIZE; form++) {
        tn_plan_column *place = tn_column_in_form(self->ctx, *join->spec.layouts[side].items, form);
        if (!place || tn_exprs_add(self->ctx, &carried, &place->expr) != TN_OK) return NULL;
    }
    if (lay_out(join, carried) != TN_OK || plan_input(join, side) != TN_OK) return NULL;
    tn_plan *narrow = finish(join, side, carried);
    if (!narrow) return NULL;
    tn_plan node = {.kind = TN_FETCH_NODE,
                    .relation = scan,
                    .op = tn_fetch_new(narrow->op, late, sources, columns.count),
                    .layout = columns,
                    .startup_cost = narrow->startup_cost,
                    .cost = tn_fetch_cost(&late->op, join->spec.pairs)};
    return tn_plan_node(self, node, &narrow, 1);
}

static tn_plan *plan_hash_join(tn_join_draft *join, tn_exprs columns) {
    tn_side build_side = choose_build_side(join);
    bool spills = !tn_hash_join_fits(&join->spec, build_side);
    for (tn_side side = TN_LEFT; spills && side <= TN_RIGHT; side++)
        /* Reads at random are cheap only while the file is cached, so they must be few. */
        if (could_fetch_late(join, side) &&
            join->spec.pairs <= join->spec.inputs[side]->estimate.rows / 4 &&
            (!join->spec.null_aware || side == TN_RIGHT))
            return finish_with_fetch(join, side, columns);
    return finish(join, build_side, columns);
}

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
    for (size_t i = 0; i < join->spec.key_count; i++)
        TN_TRY(tn_exprs_add(ctx, keys, join->compared[side].items[i]));
    const tn_expr *bound =
        join->bounds[side].test ? join->bounds[side].low : join->bounds[tn_other(side)].high;
    return bound ? tn_exprs_add(ctx, keys, bound) : TN_OK;
}

static tn_plan *plan_sweep_join(tn_join_draft *join, tn_exprs columns) {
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

/* Leaves of the condition's parts only those that the algorithm uses. */
static tn_status adapt_condition(tn_join_draft *join, tn_candidate chosen) {
    if (chosen.algorithm == TN_RANGE_ALGORITHM) return TN_OK;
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
        lay_out(&join, columns) != TN_OK || tn_choose_algorithm(&join) != TN_OK)
        return NULL;
    tn_candidate chosen = *join.choice->candidates;
    const tn_expr *residual = join.spec.residual;
    if (adapt_condition(&join, chosen) != TN_OK ||
        (join.spec.residual != residual && lay_out(&join, columns) != TN_OK) ||
        plan_input(&join, TN_LEFT) != TN_OK || plan_input(&join, TN_RIGHT) != TN_OK)
        return NULL;
    return chosen.algorithm <= TN_GRACE_ALGORITHM ? plan_hash_join(&join, columns)
                                                  : plan_sweep_join(&join, columns);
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
