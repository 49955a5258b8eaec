#include "plan/explain.h"

#include "base/text.h"
#include "expr/inspect.h"
#include "plan/columns.h"
#include "plan/report.h"

#include <inttypes.h>

#define PAGE_BYTES 8192
#define JSON_ONLY ""

typedef struct {
    tn_report report;
    tn_explain_options options;
    tn_query_times times;
    bool qualified; /* columns are written with their tables */
} explainer;

#define SPELL(...) fprintf(self->report.value, __VA_ARGS__)

static void word(explainer *self, const char *key, const char *label, const char *value) {
    SPELL("%s", value);
    tn_report_text(&self->report, key, label);
}

static void number(explainer *self, const char *key, const char *label, uint64_t value,
                   const char *unit) {
    SPELL("%" PRIu64, value);
    tn_report_number(&self->report, key, label, unit);
}

static void real(explainer *self, const char *key, const char *label, int places, double value,
                 const char *unit) {
    SPELL("%.*f", places, value);
    tn_report_number(&self->report, key, label, unit);
}

static void condition(explainer *self, const char *key, const tn_expr *expr, bool qualified) {
    tn_expr_print(self->report.value, expr, qualified);
    tn_report_text(&self->report, key, NULL);
}

/* A raw column stands for several of its table's. */
static void list_exprs(explainer *self, const char *key, tn_exprs exprs) {
    size_t count = 0, index = 0;
    for (int writing = 0; writing < 2; writing++) {
        for (size_t i = 0; i < exprs.count; i++) {
            const tn_expr *one = exprs.items[i];
            const tn_relation *scan = one->type.kind == TN_SQL_RAW && one->kind == TN_COLUMN
                                          ? tn_only_scan_of(one)
                                          : NULL;
            size_t cells = scan ? tn_about(one)->scanned.cells : 1;
            count += writing ? 0 : cells;
            for (size_t cell = 0; writing && cell < cells; cell++) {
                tn_expr_print(self->report.value,
                              scan ? scan->columns.items[tn_about(one)->scanned.first + cell] : one,
                              self->qualified);
                tn_report_item(&self->report, key, index++, count);
            }
        }
    }
}

static uint64_t kilobytes(uint64_t bytes) { return (bytes + TN_KIB - 1) / TN_KIB; }

/* "Left" and "Right" say, as in PostgreSQL, whether the probing or the hashed side is kept whole.
 */
static const char *join_type(const tn_hash_join *join) {
    static const char *const names[] = {"Inner", "Left", "Right", "Full", "Semi", "Anti"};
    tn_join_kind kind = join->spec.kind;
    bool is_mirrored =
        join->build_side == TN_LEFT && (kind == TN_LEFT_JOIN || kind == TN_RIGHT_JOIN);
    return names[is_mirrored ? TN_LEFT_JOIN + TN_RIGHT_JOIN - kind : kind];
}

static const char *node_type(const tn_plan *plan) {
    static const char *const scans[] = {"Seq Scan", "Function Scan", "Values Scan", "Result"};
    static const char *const others[] = {
        [TN_FETCH_NODE] = "Fetch", "Aggregate", "Sort", "Limit", "Append"};
    if (plan->kind == TN_JOIN_NODE) return plan->join->spec.key_count ? "Hash Join" : "Nested Loop";
    return plan->kind == TN_SCAN_NODE ? scans[plan->relation->scan_kind] : others[plan->kind];
}

static bool names_a_table(const tn_plan *plan) {
    return plan->relation->table && plan->relation->scan_kind != TN_RESULT_SCAN;
}

static void begin_node(explainer *self, const tn_plan *plan, const char *relationship,
                       bool is_first) {
    const tn_relation *relation = plan->relation;
    const char *name = relation->name || !relation->table ? relation->name : relation->table->name;
    assert(plan->join || plan->kind != TN_JOIN_NODE);
    bool is_hashed = plan->kind == TN_AGGREGATE_NODE && relation->values.count;
    if (plan->join && plan->join->spec.kind != TN_INNER_JOIN)
        SPELL("%s %s Join", plan->join->spec.key_count ? "Hash" : "Nested Loop",
              join_type(plan->join));
    else
        SPELL("%s%s", is_hashed ? "Hash" : "", node_type(plan));
    if (names_a_table(plan)) SPELL(" on %s", name);
    if (names_a_table(plan) && name && relation->alias && strcmp(relation->alias, name) != 0)
        SPELL(" %s", relation->alias);
    tn_report_begin_node(&self->report, is_first);

    word(self, "Node Type", JSON_ONLY, node_type(plan));
    if (plan->aggregate) word(self, "Strategy", JSON_ONLY, is_hashed ? "Hashed" : "Plain");
    if (relationship) word(self, "Parent Relationship", JSON_ONLY, relationship);
    if (plan->join) word(self, "Join Type", JSON_ONLY, join_type(plan->join));
    if (!names_a_table(plan)) return;
    word(self, relation->scan_kind == TN_FUNCTION_SCAN ? "Function Name" : "Relation Name",
         JSON_ONLY, name);
    word(self, "Alias", JSON_ONLY, relation->alias ? relation->alias : name);
}

static void explain_figures(explainer *self, const tn_plan *plan, double startup_cost, double cost,
                            const tn_reading *reading) {
    if (self->options.costs) {
        real(self, "Startup Cost", "  (cost=", 2, startup_cost, "..");
        SPELL("%.2f", cost);
        tn_report_number(&self->report, "Total Cost", TN_ADJOINING, "");
        real(self, "Plan Rows", " rows=", 0, plan->op->estimate.rows, "");
        real(self, "Plan Width", " width=", 0, tn_schema_width(plan->op->schema), ")");
    }
    if (reading && !reading->runs && !self->options.json) {
        word(self, NULL, " (", "never executed)");
    } else if (reading) {
        if (self->options.timing) {
            real(self, "Actual Startup Time", " (actual time=", 3,
                 reading->runs ? (reading->first_row - self->times.planned) * 1000 : 0, "..");
            real(self, "Actual Total Time", TN_ADJOINING, 3,
                 reading->runs ? (reading->last_row - self->times.planned) * 1000 : 0, "");
        }
        number(self, "Actual Rows", self->options.timing ? " rows=" : " (actual rows=",
               reading->rows / tn_max(reading->runs, 1), "");
        number(self, "Actual Loops", " loops=", reading->runs, ")");
    }
    if (self->options.verbose) list_exprs(self, "Output", plan->outputs);
}

typedef struct {
    double hit, read; /* of tables in memory, and of files */
    uint64_t temp_read, temp_written;
} traffic;

static void add_spills(traffic *sum, const tn_spill_traffic *spills) {
    sum->temp_read += spills->read;
    sum->temp_written += spills->written;
}

/* As in PostgreSQL, a node's figures include its inputs'. */
static void add_traffic(traffic *sum, const tn_plan *plan) {
    if (plan->kind == TN_SCAN_NODE && plan->relation->scan_kind == TN_TABLE_SCAN) {
        const tn_table *table = plan->relation->table;
        const tn_reading *scanned = plan->before_filter ? plan->before_filter : plan->reading;
        bool by_rows = scanned->was_stopped || !table->size_is_known;
        *(table->padding ? &sum->read : &sum->hit) +=
            table->bytes * (by_rows ? (double)scanned->rows / (table->rows + 1) : scanned->runs);
    }
    if (plan->join)
        add_spills(sum, &plan->join->stats->traffic),
            add_spills(sum, &plan->join->stats->sort.traffic);
    if (plan->sort) add_spills(sum, &plan->sort->stats->traffic);
    if (plan->aggregate) add_spills(sum, &plan->aggregate->stats->traffic);
    for (size_t i = 0; i < plan->input_count; i++) add_traffic(sum, plan->inputs[i]);
}

static void explain_buffers(explainer *self, const tn_plan *plan) {
    static const char *const keys[] = {"Shared Hit Blocks", "Shared Read Blocks",
                                       "Temp Read Blocks", "Temp Written Blocks"};
    static const char *const labels[] = {"hit", "read", "read", "written"};
    if (!self->options.buffers || !self->times.ended) return;
    traffic sum = {0};
    add_traffic(&sum, plan);
    uint64_t pages[] = {(uint64_t)sum.hit, (uint64_t)sum.read, sum.temp_read, sum.temp_written};
    for (size_t i = 0; i < TN_COUNT(pages); i++) {
        pages[i] = (pages[i] + PAGE_BYTES - 1) / PAGE_BYTES;
        number(self, keys[i], JSON_ONLY, pages[i], "");
    }
    bool any = false;
    for (size_t i = 0; i < TN_COUNT(pages); i++) {
        if (!pages[i]) continue;
        if (i % 2 == 0 || !pages[i - 1]) SPELL("%s%s", any ? ", " : "", i < 2 ? "shared" : "temp");
        SPELL(" %s=%" PRIu64, labels[i], pages[i]);
        any = true;
    }
    if (any) tn_report_text(&self->report, NULL, "Buffers");
}

static void explain_sorting(explainer *self, const tn_sort_stats *stats) {
    bool on_disk = stats->traffic.written > 0;
    word(self, "Sort Method", NULL,
         on_disk        ? "external distribution"
         : stats->top_n ? "top-N radix"
                        : "radix");
    number(self, "Sort Space Used", on_disk ? "  Disk: " : "  Memory: ",
           kilobytes(on_disk ? stats->traffic.written : stats->peak_memory), "kB");
    word(self, "Sort Space Type", JSON_ONLY, on_disk ? "Disk" : "Memory");
}

static void explain_sort(explainer *self, const tn_plan *plan) {
    for (size_t i = 0; i < plan->relation->order_count; i++) {
        tn_order_item item = plan->relation->order[i];
        tn_expr_print(self->report.value, item.value, self->qualified);
        SPELL("%s%s", item.descending ? " DESC" : "",
              item.nulls_first == item.descending ? ""
              : item.nulls_first                  ? " NULLS FIRST"
                                                  : " NULLS LAST");
        tn_report_item(&self->report, "Sort Key", i, plan->relation->order_count);
    }
    if (self->times.ended) explain_sorting(self, plan->sort->stats);
}

static void explain_grouping(explainer *self, const tn_plan *plan) {
    const tn_aggregate_stats *stats = plan->aggregate->stats;
    list_exprs(self, "Group Key", plan->relation->values);
    if (!self->times.ended || !(plan->relation->values.count || stats->traffic.written)) return;
    number(self, "HashAgg Batches", "Batches", stats->batches, "");
    number(self, "Peak Memory Usage", "  Memory Usage: ", kilobytes(stats->peak_memory), "kB");
    number(self, "Disk Usage", stats->traffic.written ? "  Disk Usage: " : JSON_ONLY,
           kilobytes(stats->traffic.written), "kB");
}

static void explain_matching(explainer *self, const tn_plan *plan) {
    const tn_hash_join *join = plan->join;
    size_t count = join->spec.key_count;
    for (size_t i = 0; i < count; i++) {
        SPELL("%s(", i ? " AND " : count > 1 ? "(" : "");
        tn_expr_print(self->report.value, plan->keys[tn_other(join->build_side)].items[i], true);
        SPELL(join->spec.nulls_equal[i] ? " IS NOT DISTINCT FROM " : " = ");
        tn_expr_print(self->report.value, plan->keys[join->build_side].items[i], true);
        SPELL(")%s%s", count > 1 && i + 1 == count ? ")" : "",
              join->spec.null_aware ? " IS NOT FALSE" : "");
    }
    if (count) tn_report_text(&self->report, "Hash Cond", NULL);
    if (plan->residual) condition(self, "Join Filter", plan->residual, true);
    if (join->grace) word(self, "Algorithm", NULL, "grace");
    if (!self->options.row_order) return;
    bool sorts =
        self->times.ended ? join->stats->sort.rows > 0 : join->build_side == TN_LEFT || join->grace;
    SPELL("%s", !join->spec.ordered ? "not kept"
                : sorts             ? "restored by sorting"
                                    : "kept as probed");
    if (join->stats->probe_was_read_twice)
        SPELL("; the right input is read again for its unmatched rows");
    tn_report_text(&self->report, "Row Order", NULL);
    if (join->stats->sort.rows) explain_sorting(self, &join->stats->sort);
}

static void advise(explainer *self, const tn_hash_join *join, const char *key, bool one_pass) {
    tn_resources had = join->op.ctx->limits.asked,
                 needed = tn_resources_for(join->op.ctx, &join->stats->sizes, one_pass);
    bool work_mem = needed.work_mem != had.work_mem, memory = needed.memory != had.memory;
    if (work_mem) SPELL("--work-mem %s%s", tn_size_text(needed.work_mem).text, memory ? " " : "");
    if (memory) SPELL("--memory %s", tn_size_text(needed.memory).text);
    tn_report_text(&self->report, key, NULL);
}

static void explain_hashing(explainer *self, const tn_hash_join *join) {
    const tn_hash_stats *stats = join->stats;
    number(self, "Hash Buckets", "Buckets", stats->buckets, "");
    number(self, "Hash Batches", "  Batches: ", tn_max(stats->batches, 1), "");
    number(self, "Peak Memory Usage", "  Memory Usage: ", kilobytes(stats->peak_memory), "kB");
    word(self, "Mode", NULL, tn_hash_mode_name(stats->mode));
    if (stats->mode == TN_OPTIMAL) return;
    number(self, "Spilled", NULL, kilobytes(stats->traffic.written), "kB");
    number(self, "Role Reversals", "  Role Reversals: ", stats->role_reversals, "");
    number(self, "Repartitions", "  Repartitions: ", stats->repartitions, "");
    number(self, "Extra Passes", "  Extra Passes: ", stats->extra_passes, "");
    number(self, "Rows Removed by Bloom Filter", NULL, stats->filter_rejected, "");
    number(self, "Rows Tested by Bloom Filter", " of ", stats->filter_tested,
           stats->filter_untested ? " tested (switched off: it removed too few)" : " tested");
    if (stats->mode == TN_MULTIPASS) advise(self, join, "Would Be One-Pass With", true);
    if (!join->grace) advise(self, join, "Would Be Optimal With", false);
}

static uint64_t removed_by_key_filters(const tn_plan *plan) {
    uint64_t removed = 0;
    for (size_t i = 0; i < plan->key_filter_count; i++)
        removed += tn_key_filter_removed(plan->key_filters[i]);
    return removed;
}

static void explain_filters(explainer *self, const tn_plan *plan) {
    if (plan->filter)
        condition(self, "Filter", plan->filter,
                  plan->kind == TN_SCAN_NODE ? self->options.verbose : self->qualified);
    if (plan->before_filter && plan->reading && plan->reading->runs)
        number(self, "Rows Removed by Filter", NULL,
               (plan->before_filter->rows - plan->reading->rows) / plan->reading->runs, "");
    for (size_t i = 0; i < plan->key_filter_count; i++) {
        tn_exprs keys = tn_key_filter_keys(plan->key_filters[i]);
        for (size_t k = 0; k < keys.count; k++) {
            SPELL(k ? ", " : "(");
            tn_expr_print(self->report.value, keys.items[k], true);
        }
        SPELL(")");
        tn_report_item(&self->report, "Bloom Filter", i, plan->key_filter_count);
    }
    if (plan->key_filter_count && self->times.ended)
        number(self, "Rows Removed by Bloom Filter", NULL, removed_by_key_filters(plan), "");
}

static void explain_node(explainer *self, const tn_plan *plan, const char *relationship,
                         bool is_first);

/* PostgreSQL shows the storing of the inner input as a node of its own. */
static void explain_build(explainer *self, const tn_plan *plan) {
    const tn_hash_join *join = plan->join;
    const tn_plan *build = plan->inputs[join->build_side];
    const char *type = join->spec.key_count ? "Hash" : "Materialize";
    SPELL("%s", type);
    tn_report_begin_node(&self->report, false);
    word(self, "Node Type", JSON_ONLY, type);
    word(self, "Parent Relationship", JSON_ONLY, "Inner");
    tn_reading built = {.runs = join->stats->built_at > 0,
                        .first_row = join->stats->built_at,
                        .last_row = join->stats->built_at};
    if (build->reading) built.rows = build->reading->rows;
    double cost = plan->startup_cost - plan->inputs[tn_other(join->build_side)]->startup_cost;
    explain_figures(self, build, cost, cost, build->reading ? &built : NULL);
    if (built.runs) explain_hashing(self, join);
    explain_buffers(self, build);
    explain_node(self, build, "Outer", true);
    tn_report_end_node(&self->report, true);
}

static void explain_node(explainer *self, const tn_plan *plan, const char *relationship,
                         bool is_first) {
    begin_node(self, plan, relationship, is_first);
    tn_reading passed_on = plan->reading ? *plan->reading : (tn_reading){0};
    passed_on.rows -= removed_by_key_filters(plan);
    explain_figures(self, plan, plan->startup_cost, plan->cost, plan->reading ? &passed_on : NULL);
    if (plan->join) explain_matching(self, plan);
    if (plan->aggregate) explain_grouping(self, plan);
    if (plan->sort) explain_sort(self, plan);
    explain_filters(self, plan);
    explain_buffers(self, plan);
    if (plan->join) {
        explain_node(self, plan->inputs[tn_other(plan->join->build_side)], "Outer", true);
        explain_build(self, plan);
    }
    for (size_t i = 0; !plan->join && i < plan->input_count; i++)
        explain_node(self, plan->inputs[i], plan->kind == TN_APPEND_NODE ? "Member" : "Outer",
                     i == 0);
    tn_report_end_node(&self->report, plan->input_count > 0);
}

static bool has_several_tables(const tn_plan *plan) {
    return plan->input_count > 1 || (plan->input_count == 1 && has_several_tables(*plan->inputs));
}

void tn_explain(FILE *out, const tn_plan *plan, tn_explain_options options, tn_query_times times) {
    explainer state = {.options = options,
                       .times = times,
                       .qualified = options.verbose || has_several_tables(plan)},
              *self = &state;
    if (!tn_report_open(&self->report, out, options.json)) return;
    explain_node(self, plan, NULL, true);
    if (options.summary)
        real(self, "Planning Time", NULL, 3, (times.planned - times.begun) * 1000, " ms");
    if (options.summary && times.ended)
        real(self, "Execution Time", NULL, 3, (times.ended - times.planned) * 1000, " ms");
    tn_report_close(&self->report);
}
