/* The plan of a join: its keys, the side that is hashed, and what that side holds. */
#include "exec/fetch.h"
#include "expr/inspect.h"
#include "plan/conjuncts.h"
#include "plan/cost.h"
#include "plan/planner.h"
#include "plan/sample.h"

/* Hashing so little is never much slower than the alternative, which may be. */
#define SMALL_BUILD (32.0 * TN_MIB)

typedef struct {
    tn_planner *planner;
    tn_relation *relation;
    tn_column_set sides[2];
    tn_exprs compared[2], keys[2]; /* the operands of the equalities, and what is hashed of them */
    tn_join_spec spec;
    tn_plan *inputs[2];
} draft;

static const tn_expr *equality_of_not_in(const tn_relation *join, tn_exprs conjuncts) {
    if (join->join_kind != TN_ANTI_JOIN || conjuncts.count != 1 ||
        (*conjuncts.items)->kind != TN_NOT)
        return NULL;
    const tn_expr *test = *(*conjuncts.items)->operands.items;
    return test->kind == TN_IS_FALSE && (*test->operands.items)->kind == TN_EQUAL
               ? *test->operands.items
               : NULL;
}

static tn_status split_condition(draft *join) {
    tn_planner *self = join->planner;
    tn_exprs conjuncts = {0}, rest = {0};
    TN_TRY(tn_add_conjuncts(self->ctx, &conjuncts, join->relation->condition));
    bool *nulls_equal = TN_PLANNED(bool, conjuncts.count);
    if (!nulls_equal) return TN_FAILED;
    const tn_expr *not_in = equality_of_not_in(join->relation, conjuncts);
    for (size_t i = 0; i < conjuncts.count; i++) {
        const tn_expr *one = not_in ? not_in : conjuncts.items[i], *operands[2];
        if (!tn_is_key(one, join->sides, operands)) {
            TN_TRY(tn_exprs_add(self->ctx, &rest, conjuncts.items[i]));
            continue;
        }
        join->spec.null_aware = not_in != NULL;
        nulls_equal[join->spec.key_count++] = one->kind == TN_NOT_DISTINCT;
        for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
            TN_TRY(tn_exprs_add(self->ctx, &join->compared[side], operands[side]));
            TN_TRY(tn_exprs_add(self->ctx, &join->keys[side],
                                tn_expr_equality_key(self->ctx, operands[side])));
        }
    }
    join->spec.nulls_equal = nulls_equal;
    return tn_conjoin(self->ctx, rest, &join->spec.residual);
}

static const tn_merged_column *merged_of(const tn_relation *join, const tn_expr *column) {
    for (size_t i = 0; tn_about(column)->source == join && i < join->merged_count; i++)
        if (join->merged[i].column == column) return &join->merged[i];
    return NULL;
}

/* Lists what each side must carry for `columns` and the residual, and says where each column is. */
static tn_status lay_out(draft *join, tn_exprs columns) {
    tn_planner *self = join->planner;
    tn_column_list used = {.ctx = self->ctx}, payloads[2] = {used, used};
    for (size_t i = 0; i < columns.count; i++) {
        const tn_merged_column *merged = merged_of(join->relation, columns.items[i]);
        TN_TRY(tn_list_columns_of(&used, merged ? merged->sides[TN_LEFT] : columns.items[i]));
        if (merged) TN_TRY(tn_list_columns_of(&used, merged->sides[TN_RIGHT]));
    }
    TN_TRY(tn_list_columns_of(&used, join->spec.residual));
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

static tn_status plan_input(draft *join, tn_side side) {
    tn_planner *self = join->planner;
    tn_exprs payload = join->spec.layouts[side], keys = join->keys[side];
    tn_exprs wanted = {TN_PLANNED(const tn_expr *, payload.count + keys.count),
                       payload.count + keys.count};
    if (!wanted.items) return TN_FAILED;
    for (size_t i = 0; i < wanted.count; i++)
        wanted.items[i] = i < payload.count ? payload.items[i] : keys.items[i - payload.count];
    tn_plan *input = join->inputs[side] =
        tn_plan_values(self, join->relation->inputs[side], wanted);
    if (!input) return TN_FAILED;
    join->spec.inputs[side] = input->op;
    tn_column_list shown = {.ctx = self->ctx};
    TN_TRY(tn_list_columns_of_all(&shown, wanted));
    input->outputs = shown.columns;
    return TN_OK;
}

static const tn_relation *scan_under(const draft *join, tn_side side) {
    const tn_relation *input = join->relation->inputs[side];
    if (input->kind == TN_FILTER_RELATION) input = input->inputs[0];
    return input->kind == TN_SCAN_RELATION ? input : NULL;
}

/* Whether a side's rows are wide, too many for memory, and can be read again when they match. */
static bool could_fetch_late(const draft *join, tn_side side) {
    const tn_join_spec *spec = &join->spec;
    const tn_relation *scan = scan_under(join, side);
    tn_hints hints = join->relation->hints;
    tn_schema payload = tn_join_payload(spec, side);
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

/* Sharpens the estimate of pairs where much hangs on it. Returns whether it could. */
static bool sample_pairs(draft *join) {
    const tn_relation *scans[2] = {scan_under(join, TN_LEFT), scan_under(join, TN_RIGHT)};
    if (!scans[TN_LEFT] || !scans[TN_RIGHT] || !join->spec.key_count ||
        !tn_sample_pairs(join->planner->ctx, scans, join->keys, &join->spec.pairs))
        return false;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        join->spec.pairs *= join->relation->inputs[side]->rows / scans[side]->rows;
    return true;
}

static tn_side choose_build_side(draft *join) {
    tn_join_spec *spec = &join->spec, without_pairs = *spec;
    without_pairs.pairs = 0;
    tn_hints hints = join->relation->hints;
    bool may_sort =
        spec->ordered && !hints.has_build_side && cheaper_side(&without_pairs) == TN_LEFT;
    bool is_sampled =
        (may_sort || could_fetch_late(join, TN_LEFT) || could_fetch_late(join, TN_RIGHT)) &&
        sample_pairs(join);
    if (spec->null_aware) return TN_RIGHT;
    if (hints.has_build_side) return hints.build_side;
    if (tn_hash_join_fits(spec, TN_RIGHT)) {
        /* A stream of unknown length is not stored if it can be let through. */
        if (spec->inputs[TN_LEFT]->estimate.is_guess) return TN_RIGHT;
        if (may_sort && !is_sampled &&
            tn_load_footprint(tn_expected_load(spec, TN_RIGHT)) < SMALL_BUILD)
            return TN_RIGHT;
    }
    return cheaper_side(spec);
}

/* The scan below a further join that has all of the keys' columns, if there is one. */
static tn_plan *scan_to_filter(tn_context *ctx, tn_plan *plan, tn_exprs keys, bool is_below_join) {
    for (size_t i = 0; plan->kind == TN_JOIN_NODE && i < plan->input_count; i++) {
        tn_plan *found = scan_to_filter(ctx, plan->inputs[i], keys, true);
        if (found) return found;
    }
    if (plan->kind != TN_SCAN_NODE || !is_below_join) return NULL;
    for (size_t i = 0; i < keys.count; i++)
        if (tn_only_scan_of(keys.items[i]) != plan->relation) return NULL;
    tn_column_set own = tn_column_set_of(ctx, plan->relation->columns);
    for (size_t i = 0; i < keys.count; i++) /* a row that is padded instead must not match either */
        if (!own.words || !tn_expr_is_strict(keys.items[i], tn_set_has, &own) ||
            tn_expr_can_fail(keys.items[i]))
            return NULL;
    return plan;
}

static tn_status add_key_filter(draft *join, tn_side probe_side) {
    tn_planner *self = join->planner;
    tn_join_spec *spec = &join->spec;
    if (!spec->key_count || memchr(spec->nulls_equal, true, spec->key_count) ||
        tn_rules_of(spec->kind).alone[probe_side] == TN_UNMATCHED_ALONE)
        return TN_OK;
    tn_plan *scan =
        scan_to_filter(self->ctx, join->inputs[probe_side], join->keys[probe_side], false);
    if (!scan) return tn_failed(self->ctx) ? TN_FAILED : TN_OK;
    const tn_key_filter **filters = TN_PLANNED(const tn_key_filter *, scan->key_filter_count + 1);
    if (!filters || !(spec->key_filter = tn_key_filter_new(self->ctx, join->keys[probe_side])))
        return TN_FAILED;
    for (size_t i = 0; i < scan->key_filter_count; i++) filters[i] = scan->key_filters[i];
    filters[scan->key_filter_count++] = spec->key_filter;
    scan->key_filters = filters;
    *scan->scanned = tn_key_filter_apply(spec->key_filter, *scan->scanned, scan->scanned_layout);
    return *scan->scanned ? TN_OK : TN_FAILED;
}

static tn_plan *finish(draft *join, tn_side build_side, tn_exprs columns) {
    tn_planner *self = join->planner;
    if (add_key_filter(join, tn_other(build_side)) != TN_OK) return NULL;
    tn_hash_join *hash = tn_hash_join_new(&join->spec, build_side,
                                          join->relation->hints.algorithm == TN_GRACE_ALGORITHM);
    double need = join->spec.ordered ? (double)SIZE_MAX
                                     : tn_load_footprint(tn_expected_load(&join->spec, build_side));
    if (!hash || tn_claim_memory(self, &hash->spec.memory, need) != TN_OK) return NULL;
    if (join->spec.pairs == join->relation->pairs) hash->op.estimate.rows = join->relation->rows;
    tn_join_cost cost = tn_hash_join_cost(&join->spec, build_side);
    tn_plan node = {.kind = TN_JOIN_NODE,
                    .relation = join->relation,
                    .op = &hash->op,
                    .layout = columns,
                    .join = hash,
                    .keys = {join->compared[TN_LEFT], join->compared[TN_RIGHT]},
                    .residual = join->spec.residual,
                    .startup_cost = join->inputs[build_side]->cost + cost.build +
                                    join->inputs[tn_other(build_side)]->startup_cost,
                    .cost = cost.build + cost.rest};
    return tn_plan_node(self, node, join->inputs, 2);
}

/* A join that hashes only the keys and places of one side's rows, under a fetch of the rest. */
static tn_plan *finish_with_fetch(draft *join, tn_side side, tn_exprs columns) {
    tn_planner *self = join->planner;
    const tn_relation *scan = scan_under(join, side);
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

tn_plan *tn_plan_join(tn_planner *self, tn_relation *relation, tn_exprs columns) {
    draft join = {.planner = self,
                  .relation = relation,
                  .spec = {.kind = relation->join_kind,
                           .ordered = self->options.ordered,
                           .pairs = relation->pairs,
                           .memory = self->equal_share}};
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        if (!(join.sides[side] = tn_column_set_of(self->ctx, relation->inputs[side]->columns))
                 .words)
            return NULL;
    if (split_condition(&join) != TN_OK || lay_out(&join, columns) != TN_OK ||
        plan_input(&join, TN_LEFT) != TN_OK || plan_input(&join, TN_RIGHT) != TN_OK)
        return NULL;
    tn_side build_side = choose_build_side(&join);
    bool spills = !tn_hash_join_fits(&join.spec, build_side);
    for (tn_side side = TN_LEFT; spills && side <= TN_RIGHT; side++)
        /* Reads at random are cheap only while the file is cached, so they must be few. */
        if (could_fetch_late(&join, side) &&
            join.spec.pairs <= join.spec.inputs[side]->estimate.rows / 4 &&
            (!join.spec.null_aware || side == TN_RIGHT))
            return finish_with_fetch(&join, side, columns);
    return finish(&join, build_side, columns);
}
