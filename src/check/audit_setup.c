/* Which samples, censuses and checks a step gets. */
#include "check/audit_state.h"
#include "check/key_text.h"
#include "expr/declared.h"
#include "expr/inspect.h"
#include "expr/matching.h"
#include "expr/spell.h"
#include "plan/logical/columns.h"

#define SAMPLE_SHARE 32 /* of the spare memory */

/* Where a join's input stands, below any projections that give its keys another type. */
static tn_relation **input_of(const tn_relation *join, tn_side side) {
    tn_relation **input = &join->inputs[side];
    while ((*input)->kind == TN_PROJECT_RELATION) input = (*input)->inputs;
    return input;
}

static tn_status add_census(tn_audit *self, tn_census_settings settings, tn_census **census) {
    if (!(*census = tn_census_new(self->ctx, &settings))) return TN_FAILED;
    self->censuses[self->census_count++] = *census;
    return TN_OK;
}

static void add_check(tn_audit *self, tn_census *census, bool may_wait) {
    const bool is_early = tn_census_can_read(census) && !may_wait;
    self->checks[self->check_count++] =
        (tn_check){&self->steps[self->step_count - 1], census, .is_early = is_early};
}

/* Integers are shown as they are; so is text, as it was before --match. A typed key is shown
 * as it was before it was made comparable, and an opaque one as its bytes. */
static const tn_expr *shown_form(tn_context *ctx, const tn_expr *key) {
    unsigned matching;
    key = tn_declared_key(tn_expr_unmatched(key, &matching));
    if (tn_is_opaque(key->type)) return tn_cast_to_text(ctx, key);
    return tn_is_integer_kind(key->type.kind) ? key : tn_expr_as_text(ctx, key);
}

static tn_status list_keys(tn_context *ctx, tn_exprs equalities, tn_side side,
                           tn_keyed_rows *rows) {
    for (size_t i = 0; i < equalities.count; i++) {
        const tn_expr *key = equalities.items[i]->operands.items[side];
        TN_TRY(tn_exprs_add(ctx, &rows->keys, tn_expr_equality_key(ctx, key)));
        TN_TRY(tn_exprs_add(ctx, &rows->shown, shown_form(ctx, key)));
    }
    return TN_OK;
}

/* The table's column that a key is as text, or else NULL. Of merged columns it is the first. */
static const tn_expr *text_column_of(const tn_expr *key, bool *is_merged) {
    unsigned matching;
    bool by_value;
    const tn_expr *column = tn_column_of_key(tn_expr_unmatched(key, &matching), &by_value);
    if (!column || by_value || key->type.kind != TN_SQL_TEXT) return NULL;
    for (const tn_merged_column *merged; (merged = tn_merged_of(column)); *is_merged = true)
        column = merged->sides[TN_LEFT];
    const bool is_text = column->type.kind == TN_SQL_TEXT || column->type.kind == TN_SQL_CELL;
    return is_text && tn_only_scan_of(column) ? column : NULL;
}

static tn_status search_near_misses(tn_audit *self, tn_audited_step *step,
                                    const tn_keyed_rows sides[2]) {
    tn_context *ctx = self->ctx;
    tn_near_miss_settings settings = {
        .matching = self->settings.matching,
        .is_missed = {true, step->kind == TN_INNER_JOIN ||
                                tn_rules_of(step->kind).alone[TN_RIGHT] != TN_NONE_ALONE},
        .memory = tn_spare_memory(&ctx->limits) / SAMPLE_SHARE / self->planned_steps,
    };
    if (!step->has_keys || sides->keys.count > TN_PARTS_SHOWN) return TN_OK;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        for (size_t i = 0; i < sides[side].keys.count; i++) {
            const tn_expr *column =
                text_column_of(sides[side].keys.items[i], &settings.left_has_more);
            if (!column || (i && tn_about(column)->source != settings.scans[side])) return TN_OK;
            settings.scans[side] = tn_about(column)->source;
            TN_TRY(tn_exprs_add(ctx, &settings.columns[side], column));
        }
    return (step->near_miss = tn_near_miss_new(ctx, &settings)) ? TN_OK : TN_FAILED;
}

/* Without the rows' places, no one spelling can stand for a key that has several. */
static tn_status show_matched_forms(tn_context *ctx, tn_keyed_rows *rows) {
    tn_exprs shown = {0};
    for (size_t i = 0; i < rows->keys.count; i++) {
        unsigned matching;
        tn_expr_unmatched(rows->keys.items[i], &matching);
        TN_TRY(tn_exprs_add(ctx, &shown, (matching ? rows->keys : rows->shown).items[i]));
    }
    rows->shown = shown;
    return TN_OK;
}

static tn_status count_by_key(tn_audit *self, tn_audited_step *step, const tn_keyed_rows sides[2],
                              bool summarises) {
    const tn_audit_settings *asked = &self->settings;
    const bool checks = asked->requires_match && !step->has_condition;
    if (!asked->requires_match && !asked->summarises) return TN_OK;
    const bool has_left = sides[TN_LEFT].rows != NULL;
    tn_census_settings settings = {.nulls_equal = asked->nulls_equal,
                                   .is_placed = checks,
                                   .only_totals = !checks && (!summarises || step->has_condition),
                                   .is_incidental = !checks};
    for (tn_side side = !has_left; side <= TN_RIGHT; side++) {
        tn_keyed_rows *rows = memcpy(&settings.sides[side - !has_left], &sides[side], sizeof *rows);
        if (!checks) TN_TRY(show_matched_forms(self->ctx, rows));
    }
    TN_TRY(add_census(self, settings, &step->by_key));
    for (tn_side side = !has_left; side <= TN_RIGHT; side++)
        step->totals[side] = &step->by_key->sides[side - !has_left];
    if (checks) add_check(self, step->by_key, asked->hides_result);
    return TN_OK;
}

static tn_status list_one(tn_context *ctx, const tn_expr *value, tn_exprs *list) {
    *list = (tn_exprs){0};
    return tn_exprs_add(ctx, list, value);
}

static const tn_expr *offset_of(tn_context *ctx, const tn_relation *scan) {
    tn_plan_column *offset = tn_column_in_form(ctx, *scan->columns.items, TN_AS_OFFSET);
    return offset ? &offset->expr : NULL;
}

/* `offset`, or NULL in a row that has no `partner`. */
static const tn_expr *if_paired(tn_context *ctx, const tn_expr *offset, const tn_expr *partner) {
    return TN_EXPR(ctx, TN_CASE, TN_EXPR(ctx, TN_IS_NULL, partner),
                   tn_expr_constant(ctx, offset->type, NULL), offset);
}

/* It cannot name a row without partner, and names the busiest by reading the left again. */
static bool can_count_pairs(const tn_audit *self, const tn_audited_step *step) {
    return self->settings.is_ordered && !self->settings.requires_match &&
           (!tn_may_multiply(step) || step->tables[TN_LEFT]->seekable);
}

/* The key by which a side's rows are counted in the join's result. */
static tn_status list_paired(tn_context *ctx, const tn_audited_step *step,
                             const tn_expr *const offsets[2], tn_side side, tn_exprs *keys) {
    const tn_join_rules rules = tn_rules_of(step->kind);
    const bool comes_alone = rules.pairs && rules.alone[side] != TN_NONE_ALONE;
    return list_one(
        ctx, comes_alone ? if_paired(ctx, offsets[side], offsets[tn_other(side)]) : offsets[side],
        keys);
}

static tn_status count_left_rows(tn_audit *self, tn_audited_step *step, const tn_keyed_rows *left,
                                 tn_relation *pairs, const tn_expr *const offsets[2]) {
    tn_census_settings settings = {{*left, {.rows = pairs}},
                                   .is_placed = true,
                                   .is_incidental = !self->settings.requires_match};
    TN_TRY(list_one(self->ctx, offsets[TN_LEFT], &settings.sides[0].keys));
    TN_TRY(list_paired(self->ctx, step, offsets, TN_LEFT, &settings.sides[1].keys));
    TN_TRY(add_census(self, settings, &step->left_rows));
    if (self->settings.requires_match) add_check(self, step->left_rows, true);
    return TN_OK;
}

/* A condition comes only with two inputs, which are both scans. */
static tn_status count_by_row(tn_audit *self, tn_audited_step *step, const tn_keyed_rows sides[2],
                              tn_relation **join, bool summarises) {
    tn_context *ctx = self->ctx;
    const tn_expr *offsets[] = {offset_of(ctx, *input_of(*join, TN_LEFT)),
                                offset_of(ctx, *input_of(*join, TN_RIGHT))};
    if (!offsets[TN_LEFT] || !offsets[TN_RIGHT] || !(*join = tn_relation_watch(ctx, *join)))
        return TN_FAILED;
    const bool has_pairs = tn_rules_of(step->kind).pairs;
    tn_pair_count_settings counted = {*join, {offsets, 1 + has_pairs}, NULL};
    if (can_count_pairs(self, step)) {
        const size_t memory = tn_spare_memory(&ctx->limits) / TN_CENSUS_SHARE;
        if (has_pairs && tn_pair_count_memory(step->tables[TN_RIGHT]) <= memory)
            counted.right = step->tables[TN_RIGHT];
        if (!(step->pair_count = tn_pair_count_new(ctx, &counted))) return TN_FAILED;
    } else {
        TN_TRY(count_left_rows(self, step, &sides[TN_LEFT], *join, offsets));
    }
    if (!summarises || !has_pairs || counted.right) return TN_OK;
    tn_census_settings settings = {{{.rows = *join}}, .is_incidental = true};
    TN_TRY(list_paired(ctx, step, offsets, TN_RIGHT, &settings.sides->keys));
    return add_census(self, settings, &step->right_rows);
}

static tn_status check_unique(tn_audit *self, tn_audited_step *step, const tn_keyed_rows sides[2],
                              tn_side side) {
    if (!self->settings.is_unique[side]) return TN_OK;
    const tn_census_settings settings = {
        {sides[side]}, self->settings.nulls_equal, .is_placed = true};
    TN_TRY(add_census(self, settings, &step->unique[side]));
    add_check(self, step->unique[side], false);
    return TN_OK;
}

/* Whether the summary can have each step's matches counted. */
static bool affords_summary(const tn_audit *self) {
    return self->planned_steps * 2 * (tn_census_scratch(self->ctx) + TN_MIN_WORK_MEM) <
           tn_spare_memory(&self->ctx->limits) / TN_CENSUS_SHARE;
}

static tn_status describe_step(tn_audit *self, tn_audited_step *step, const tn_relation *join,
                               const tn_keyed_rows *left) {
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        step->tables[side] = (*input_of(join, side))->table;
        step->names[side] = step->tables[side]
                                ? step->tables[side]->name
                                : tn_arena_printf(self->ctx, &self->ctx->arena, "the join up to %s",
                                                  step[-1].names[TN_RIGHT]);
    }
    tn_exprs columns = {0};
    bool is_merged = false;
    for (size_t i = 0; i < left->keys.count; i++) {
        const tn_expr *column = text_column_of(left->keys.items[i], &is_merged);
        if (column) TN_TRY(tn_exprs_add(self->ctx, &columns, column));
    }
    if (!is_merged && columns.count == left->keys.count) step->left_columns = columns;
    return step->names[TN_LEFT] ? TN_OK : TN_FAILED;
}

tn_status tn_audit_add_step(tn_audit *self, tn_relation **join, tn_exprs equalities,
                            bool has_condition) {
    const tn_audit_settings *asked = &self->settings;
    tn_audited_step *step = &self->steps[self->step_count++];
    *step = (tn_audited_step){.kind = (*join)->join_kind,
                              .has_keys = equalities.count > 0,
                              .has_condition = has_condition,
                              .takes_one = tn_takes_one_match(*join),
                              .nulls_equal = asked->nulls_equal,
                              .join = *join};
    tn_relation **left = input_of(*join, TN_LEFT);
    tn_keyed_rows sides[2] = {{.rows = *left}, {.rows = *input_of(*join, TN_RIGHT)}};
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        TN_TRY(list_keys(self->ctx, equalities, side, &sides[side]));
    TN_TRY(describe_step(self, step, *join, &sides[TN_LEFT]));
    if (asked->finds_near_misses) TN_TRY(search_near_misses(self, step, sides));

    const bool needs_watch = has_condition || !step->tables[TN_LEFT];
    const bool summarises =
        asked->summarises && affords_summary(self) && !(needs_watch && asked->spares_rows);
    if (!step->tables[TN_LEFT]) {
        sides[TN_LEFT].rows = NULL;
        if (summarises || asked->requires_match || asked->is_unique[TN_LEFT]) {
            sides[TN_LEFT].rows = *left = tn_relation_watch(self->ctx, *left);
            if (!*left) return TN_FAILED;
        }
    }
    TN_TRY(check_unique(self, step, sides, TN_RIGHT));
    TN_TRY(check_unique(self, step, sides, TN_LEFT));
    TN_TRY(count_by_key(self, step, sides, summarises));
    (*join)->hints.counts_keys = summarises && !has_condition && !asked->requires_match;
    return has_condition && (summarises || asked->requires_match)
               ? count_by_row(self, step, sides, join, summarises)
               : TN_OK;
}
