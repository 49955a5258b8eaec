/* What EXPLAIN says of a join. */
#include "base/text.h"
#include "expr/inspect.h"
#include "plan/cost/cost.h"
#include "plan/explain/explainer.h"

#include <inttypes.h>
#include <math.h>

const tn_join_spec *tn_spec_of(const tn_plan *plan) {
    return plan->join ? &plan->join->spec : plan->sweep ? &plan->sweep->spec : NULL;
}

static tn_side outer_of(const tn_plan *plan) {
    return plan->join ? tn_other(plan->join->build_side) : plan->sweep->outer;
}

static tn_algorithm algorithm_of(const tn_plan *plan) {
    return plan->choice->candidates->algorithm;
}

/* "Left" and "Right" say, as in PostgreSQL, whether the outer or the inner side is kept whole. */
const char *tn_join_type(const tn_plan *plan) {
    static const char *const names[] = {"Inner", "Left", "Right", "Full", "Semi", "Anti"};
    tn_join_kind kind = tn_spec_of(plan)->kind;
    bool is_mirrored =
        outer_of(plan) == TN_RIGHT && (kind == TN_LEFT_JOIN || kind == TN_RIGHT_JOIN);
    return names[is_mirrored ? TN_LEFT_JOIN + TN_RIGHT_JOIN - kind : kind];
}

const char *tn_join_method(const tn_plan *plan) {
    if (plan->join && plan->join->spec.key_count) return "Hash";
    return algorithm_of(plan) == TN_MERGE_ALGORITHM || algorithm_of(plan) == TN_RANGE_ALGORITHM
               ? "Merge"
               : "Nested Loop";
}

static void explain_condition(tn_explainer *self, const tn_plan *plan) {
    const tn_join_spec *spec = tn_spec_of(plan);
    size_t count = spec->key_count ? plan->keys[TN_LEFT].count : 0;
    for (size_t i = 0; i < count; i++) {
        TN_SPELL("%s(", i ? " AND " : count > 1 ? "(" : "");
        tn_expr_print(self->report.value, plan->keys[outer_of(plan)].items[i], true);
        TN_SPELL(plan->nulls_equal[i] ? " IS NOT DISTINCT FROM " : " = ");
        tn_expr_print(self->report.value, plan->keys[tn_other(outer_of(plan))].items[i], true);
        TN_SPELL(")%s%s", count > 1 && i + 1 == count ? ")" : "",
                 spec->null_aware ? " IS NOT FALSE" : "");
    }
    if (count)
        tn_report_text(&self->report,
                       plan->join                                 ? "Hash Cond"
                       : algorithm_of(plan) == TN_INDEX_ALGORITHM ? "Index Cond"
                                                                  : "Merge Cond",
                       NULL);
    if (plan->range)
        tn_explain_expr(self, spec->as_of ? "As-Of Cond" : "Range Cond", plan->range, true);
    if (plan->residual) tn_explain_expr(self, "Join Filter", plan->residual, true);
    if (spec->takes_first) tn_explain_word(self, "Matches", NULL, "only the first of each row");
    if (plan->diverts) tn_explain_word(self, "Unmatched Rows", NULL, "written to a second output");
}

static void explain_choice(tn_explainer *self, const tn_plan *plan) {
    const tn_choice *choice = plan->choice;
    if (algorithm_of(plan) != TN_HASH_ALGORITHM)
        tn_explain_word(self, "Algorithm", NULL, tn_algorithm_name(algorithm_of(plan)));
    if (plan->join && plan->join->stats->gave_way)
        tn_explain_word(self, "Fell Back", NULL, "to merging, as the right input did not fit");
    if (plan->sweep && plan->sweep->stats->fell_back)
        tn_explain_word(self, "Fell Back", NULL,
                        plan->sweep->stats->hashing
                            ? "to hashing, as an input's order or its index proved bad"
                            : "an input's order or its index proved bad");
    for (size_t i = 0; self->options.alternatives && i < choice->count; i++) {
        tn_candidate one = choice->candidates[i];
        TN_SPELL("%s pages=%.0f cost=%.2f", tn_algorithm_name(one.algorithm), ceil(one.pages),
                 one.cost);
        if (self->options.json)
            tn_report_item(&self->report, "Alternatives", i, choice->count);
        else
            tn_report_text(&self->report, "Alternative", NULL);
    }
    if (self->options.alternatives) tn_explain_word(self, "Chosen Because", NULL, choice->reason);
    if (!self->times.ended) return;
    TN_SPELL("predicted=%.0f counted=%" PRIu64, ceil(choice->candidates->pages),
             (tn_counted_bytes(plan) + TN_PAGE_BYTES - 1) / TN_PAGE_BYTES);
    tn_report_text(&self->report, "Pages", NULL);
}

static void explain_row_order(tn_explainer *self, const tn_plan *plan) {
    assert(plan->join || plan->sweep);
    const tn_hash_stats *hashing = plan->join ? plan->join->stats : plan->sweep->stats->hashing;
    const tn_sort_stats *sort = hashing ? &hashing->sort : &plan->sweep->stats->order;
    bool ordered = tn_spec_of(plan)->ordered;
    if (!self->options.row_order || (plan->sweep && ordered && !self->times.ended)) return;
    bool sorts = self->times.ended ? sort->rows > 0
                                   : ordered && (outer_of(plan) == TN_RIGHT || plan->join->grace);
    TN_SPELL("%s", !ordered ? "not kept" : sorts ? "restored by sorting" : "kept as probed");
    if (hashing && hashing->probe_was_read_twice)
        TN_SPELL("; the right input is read again for its unmatched rows");
    tn_report_text(&self->report, "Row Order", NULL);
    if (sort->rows) tn_explain_sorting(self, sort);
}

static void advise(tn_explainer *self, const tn_hash_join *join, const char *key, bool one_pass) {
    tn_resources had = join->op.ctx->limits.asked,
                 needed = tn_resources_for(join->op.ctx, &join->stats->sizes, one_pass);
    bool work_mem = needed.work_mem != had.work_mem, memory = needed.memory != had.memory;
    if (work_mem)
        TN_SPELL("--work-mem %s%s", tn_size_text(needed.work_mem).text, memory ? " " : "");
    if (memory) TN_SPELL("--memory %s", tn_size_text(needed.memory).text);
    tn_report_text(&self->report, key, NULL);
}

static void explain_hashing(tn_explainer *self, const tn_hash_join *join) {
    const tn_hash_stats *stats = join->stats;
    tn_explain_number(self, "Hash Buckets", "Buckets", stats->buckets, "");
    tn_explain_number(self, "Hash Batches", "  Batches: ", tn_max(stats->batches, 1), "");
    tn_explain_number(self, "Peak Memory Usage",
                      "  Memory Usage: ", tn_kilobytes(stats->peak_memory), "kB");
    tn_explain_word(self, "Mode", NULL, tn_hash_mode_name(stats->mode));
    if (stats->mode == TN_OPTIMAL) return;
    tn_explain_number(self, "Spilled", NULL, tn_kilobytes(stats->traffic.written), "kB");
    tn_explain_number(self, "Role Reversals", "  Role Reversals: ", stats->role_reversals, "");
    tn_explain_number(self, "Repartitions", "  Repartitions: ", stats->repartitions, "");
    tn_explain_number(self, "Extra Passes", "  Extra Passes: ", stats->extra_passes, "");
    tn_explain_number(self, "Rows Removed by Bloom Filter", NULL, stats->filter_rejected, "");
    tn_explain_number(self, "Rows Tested by Bloom Filter", " of ", stats->filter_tested,
                      stats->filter_untested ? " tested (switched off: it removed too few)"
                                             : " tested");
    if (stats->mode == TN_MULTIPASS) advise(self, join, "Would Be One-Pass With", true);
    if (!join->grace) advise(self, join, "Would Be Optimal With", false);
}

/* PostgreSQL shows the hashing, storing or sorting of a join's input as a node of its own. */
static void begin_holder(tn_explainer *self, const tn_plan *plan, tn_side side, const char *type,
                         double cost, double ready_at) {
    const tn_plan *input = plan->inputs[side];
    bool is_outer = side == outer_of(plan);
    TN_SPELL("%s", type);
    tn_report_begin_node(&self->report, is_outer);
    tn_explain_word(self, "Node Type", TN_JSON_ONLY, type);
    tn_explain_word(self, "Parent Relationship", TN_JSON_ONLY, is_outer ? "Outer" : "Inner");
    tn_reading held = {.runs = ready_at > 0, .first_row = ready_at, .last_row = ready_at};
    if (input->reading) held.rows = input->reading->rows / tn_max(input->reading->runs, 1);
    tn_explain_figures(self, input, cost, cost, input->reading ? &held : NULL);
}

static void end_holder(tn_explainer *self, const tn_plan *input) {
    tn_explain_buffers(self, input);
    tn_explain_node(self, input, "Outer", true);
    tn_report_end_node(&self->report, true);
}

static bool sorts_input(const tn_explainer *self, const tn_plan *plan, tn_side side) {
    const tn_sweep_join *sweep = plan->sweep;
    if (!sweep ||
        (sweep->algorithm != TN_MERGE_ALGORITHM && sweep->algorithm != TN_RANGE_ALGORITHM))
        return false;
    if (self->times.ended && sweep->stats->sorts[side].rows) return true;
    return sweep->algorithm == TN_MERGE_ALGORITHM ? !sweep->seems_sorted[side]
                                                  : side != sweep->outer && !self->times.ended;
}

static void explain_join_input(tn_explainer *self, const tn_plan *plan, tn_side side) {
    const tn_plan *input = plan->inputs[side];
    bool is_outer = side == outer_of(plan);
    if (plan->join && !is_outer) {
        double cost = plan->startup_cost - plan->inputs[tn_other(side)]->startup_cost,
               built_at = plan->join->stats->built_at;
        begin_holder(self, plan, side, plan->join->spec.key_count ? "Hash" : "Materialize", cost,
                     built_at);
        if (built_at > 0) explain_hashing(self, plan->join);
        end_holder(self, input);
    } else if (sorts_input(self, plan, side)) {
        begin_holder(self, plan, side, "Sort", input->cost,
                     input->reading ? input->reading->last_row : 0);
        tn_explain_exprs(self, "Sort Key", plan->sort_keys[side]);
        if (self->times.ended) tn_explain_sorting(self, &plan->sweep->stats->sorts[side]);
        end_holder(self, input);
    } else {
        if (plan->sweep && plan->sweep->seekable[side]) self->sought = input;
        if (algorithm_of(plan) == TN_INDEX_ALGORITHM && !is_outer && input->kind == TN_SCAN_NODE) {
            self->looked_up = input;
            self->index = plan->sweep->index ? plan->sweep->index->name : "a temporary index";
        }
        tn_explain_node(self, input, is_outer ? "Outer" : "Inner", is_outer);
    }
}

void tn_explain_join(tn_explainer *self, const tn_plan *plan) {
    explain_condition(self, plan);
    explain_choice(self, plan);
    explain_row_order(self, plan);
}

void tn_explain_join_inputs(tn_explainer *self, const tn_plan *plan) {
    explain_join_input(self, plan, outer_of(plan));
    explain_join_input(self, plan, tn_other(outer_of(plan)));
}
