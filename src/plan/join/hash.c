/* hash.c: the plan of a hash join: the side to hash, key filters, and late fetches. */
#include "exec/fetch.h"
#include "expr/inspect.h"
#include "plan/cost/cost.h"
#include "plan/join/draft.h"
#include "plan/sieves.h"

/* Hashing so little is never much slower than the alternative, which may be. */
#define SMALL_BUILD (32.0 * TN_MIB)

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
    if (tn_lay_out_join(join, carried) != TN_OK || tn_plan_join_input(join, side) != TN_OK)
        return NULL;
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

tn_plan *tn_plan_hash_join(tn_join_draft *join, tn_exprs columns) {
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
