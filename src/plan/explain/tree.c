/* The tree of nodes, and what EXPLAIN says of those that are not joins. */
#include "expr/inspect.h"
#include "plan/explain/explainer.h"

static const char *node_type(const tn_explainer *self, const tn_plan *plan) {
    static const char *const scans[] = {"Seq Scan", "Function Scan", "Values Scan", "Result",
                                        "CTE Scan"};
    static const char *const others[] = {
        [TN_FETCH_NODE] = "Fetch", "Aggregate", "Sort", "Limit", "Append"};
    if (plan->kind == TN_JOIN_NODE)
        return *tn_join_method(plan) == 'H'   ? "Hash Join"
               : *tn_join_method(plan) == 'M' ? "Merge Join"
                                              : "Nested Loop";
    if (self->looked_up == plan) return "Index Scan";
    return plan->kind == TN_SCAN_NODE ? scans[plan->relation->scan_kind] : others[plan->kind];
}

static bool names_a_table(const tn_plan *plan) {
    return plan->relation->table && plan->relation->scan_kind != TN_RESULT_SCAN;
}

static void begin_node(tn_explainer *self, const tn_plan *plan, const char *relationship,
                       bool is_first) {
    const tn_relation *relation = plan->relation;
    const char *name = relation->name || !relation->table ? relation->name : relation->table->name;
    bool is_hashed = plan->kind == TN_AGGREGATE_NODE && relation->values.count;
    if (tn_spec_of(plan) && tn_spec_of(plan)->kind != TN_INNER_JOIN)
        TN_SPELL("%s %s Join", tn_join_method(plan), tn_join_type(plan));
    else
        TN_SPELL("%s%s", is_hashed ? "Hash" : "", node_type(self, plan));
    if (self->looked_up == plan) TN_SPELL(" using %s", self->index);
    if (names_a_table(plan)) TN_SPELL(" on %s", name);
    if (names_a_table(plan) && relation->alias && strcmp(relation->alias, name) != 0)
        TN_SPELL(" %s", relation->alias);
    tn_report_begin_node(&self->report, is_first);

    tn_explain_word(self, "Node Type", TN_JSON_ONLY, node_type(self, plan));
    if (plan->aggregate)
        tn_explain_word(self, "Strategy", TN_JSON_ONLY, is_hashed ? "Hashed" : "Plain");
    if (relationship) tn_explain_word(self, "Parent Relationship", TN_JSON_ONLY, relationship);
    if (tn_spec_of(plan)) tn_explain_word(self, "Join Type", TN_JSON_ONLY, tn_join_type(plan));
    if (self->looked_up == plan) tn_explain_word(self, "Index Name", TN_JSON_ONLY, self->index);
    if (!names_a_table(plan)) return;
    tn_explain_word(self,
                    relation->scan_kind == TN_FUNCTION_SCAN ? "Function Name"
                    : relation->scan_kind == TN_CTE_SCAN    ? "CTE Name"
                                                            : "Relation Name",
                    TN_JSON_ONLY, name);
    tn_explain_word(self, "Alias", TN_JSON_ONLY, relation->alias ? relation->alias : name);
}

static void explain_sort(tn_explainer *self, const tn_plan *plan) {
    for (size_t i = 0; i < plan->relation->order_count; i++) {
        tn_order_item item = plan->relation->order[i];
        tn_expr_print(self->report.value, item.value, self->qualified);
        TN_SPELL("%s%s", item.descending ? " DESC" : "",
                 item.nulls_first == item.descending ? ""
                 : item.nulls_first                  ? " NULLS FIRST"
                                                     : " NULLS LAST");
        tn_report_item(&self->report, "Sort Key", i, plan->relation->order_count);
    }
    if (self->times.ended) tn_explain_sorting(self, plan->sort->stats);
}

static void explain_grouping(tn_explainer *self, const tn_plan *plan) {
    const tn_aggregate_stats *stats = plan->aggregate->stats;
    tn_explain_exprs(self, "Group Key", plan->relation->values);
    if (!self->times.ended || !(plan->relation->values.count || stats->traffic.written)) return;
    tn_explain_number(self, "HashAgg Batches", "Batches", stats->batches, "");
    tn_explain_number(self, "Peak Memory Usage",
                      "  Memory Usage: ", tn_kilobytes(stats->peak_memory), "kB");
    tn_explain_number(self, "Disk Usage", stats->traffic.written ? "  Disk Usage: " : TN_JSON_ONLY,
                      tn_kilobytes(stats->traffic.written), "kB");
}

static uint64_t removed_by_key_filters(const tn_plan *plan) {
    uint64_t removed = 0;
    for (size_t i = 0; i < plan->key_filter_count; i++)
        removed += tn_key_filter_removed(plan->key_filters[i]);
    return removed;
}

/* With those that the table itself left out by the filter's bounds. */
static uint64_t rows_before_filter(const tn_plan *plan) {
    const tn_reading *read = plan->before_filter;
    return plan->kind == TN_SCAN_NODE && plan->relation->table->heeds_bounds && !read->was_stopped
               ? (uint64_t)plan->relation->table->rows * read->runs
               : read->rows;
}

static void explain_filters(tn_explainer *self, const tn_plan *plan) {
    if (plan->filter)
        tn_explain_expr(self, "Filter", plan->filter,
                        plan->kind == TN_SCAN_NODE ? self->options.verbose : self->qualified);
    if (plan->before_filter && plan->reading && plan->reading->runs)
        tn_explain_number(self, "Rows Removed by Filter", NULL,
                          (rows_before_filter(plan) - plan->reading->rows) / plan->reading->runs,
                          "");
    for (size_t i = 0; i < plan->key_filter_count; i++) {
        tn_exprs keys = tn_key_filter_keys(plan->key_filters[i]);
        for (size_t k = 0; k < keys.count; k++) {
            TN_SPELL(k ? ", " : "(");
            tn_expr_print(self->report.value, keys.items[k], true);
        }
        TN_SPELL(")");
        tn_report_item(&self->report, "Bloom Filter", i, plan->key_filter_count);
    }
    if (plan->key_filter_count && self->times.ended)
        tn_explain_number(self, "Rows Removed by Bloom Filter", NULL, removed_by_key_filters(plan),
                          "");
}

void tn_explain_node(tn_explainer *self, const tn_plan *plan, const char *relationship,
                     bool is_first) {
    begin_node(self, plan, relationship, is_first);
    tn_reading passed_on = plan->reading ? *plan->reading : (tn_reading){0};
    passed_on.rows -= removed_by_key_filters(plan);
    tn_explain_figures(self, plan, plan->startup_cost, plan->cost,
                       plan->reading ? &passed_on : NULL);
    if (tn_spec_of(plan)) tn_explain_join(self, plan);
    if (plan->aggregate) explain_grouping(self, plan);
    if (plan->sort) explain_sort(self, plan);
    explain_filters(self, plan);
    tn_explain_buffers(self, plan);
    if (tn_spec_of(plan)) tn_explain_join_inputs(self, plan);
    for (size_t i = 0; !tn_spec_of(plan) && i < plan->input_count; i++)
        tn_explain_node(self, plan->inputs[i], plan->kind == TN_APPEND_NODE ? "Member" : "Outer",
                        i == 0);
    tn_report_end_node(&self->report, plan->input_count > 0);
}

static bool has_several_tables(const tn_plan *plan) {
    return plan->input_count > 1 || (plan->input_count == 1 && has_several_tables(*plan->inputs));
}

bool tn_explain(FILE *out, const tn_plan *plan, tn_explain_options options, tn_query_times times) {
    tn_explainer state = {.options = options,
                          .times = times,
                          .qualified = options.verbose || has_several_tables(plan)},
                 *self = &state;
    if (!tn_report_open(&self->report, out, options.json)) return false;
    tn_explain_node(self, plan, NULL, true);
    if (options.summary)
        tn_explain_real(self, "Planning Time", NULL, 3, (times.planned - times.begun) * 1000,
                        " ms");
    if (options.summary && times.ended)
        tn_explain_real(self, "Execution Time", NULL, 3, (times.ended - times.planned) * 1000,
                        " ms");
    tn_report_close(&self->report);
    return true;
}
