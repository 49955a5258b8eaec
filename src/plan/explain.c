#include "plan/explain.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>

#define PAGE_BYTES 8192
#define INDENT 6

typedef struct {
    FILE *out;
    tn_query_times times;
} explainer;

static TN_PRINTF(3, 4) void detail(const explainer *self, int depth, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(self->out, "%*s", depth * INDENT + 2, "");
    vfprintf(self->out, format, arguments);
    fputc('\n', self->out);
    va_end(arguments);
}

static void begin_node(const explainer *self, int depth, const char *name) {
    fprintf(self->out, "%*s%s", depth * INDENT, depth ? "->  " : "", name);
}

static double milliseconds(double from, double to) { return (to - from) * 1000; }

static void end_node(const explainer *self, const tn_plan *plan, double startup_cost, double cost,
                     const tn_reading *reading) {
    fprintf(self->out, "  (cost=%.2f..%.2f rows=%.0f width=%.0f)", startup_cost, cost,
            plan->op->estimate.rows, tn_schema_width(plan->op->schema));
    if (reading && reading->runs)
        fprintf(self->out, " (actual time=%.3f..%.3f rows=%" PRIu64 " loops=%u)",
                milliseconds(self->times.planned, reading->first_row),
                milliseconds(self->times.planned, reading->last_row), reading->rows / reading->runs,
                reading->runs);
    fputc('\n', self->out);
}

static void name_table(const explainer *self, const tn_relation *relation) {
    fprintf(self->out, " on %s %s", tn_excerpt(tn_text_of(relation->table->name)).text,
            relation->alias);
}

static void name_column(const explainer *self, const tn_relation *relation, size_t column) {
    while (!relation->table) {
        tn_join_column source = relation->columns[column];
        relation = relation->inputs[source.side];
        column = source.column;
    }
    fprintf(self->out, "%s.%s", relation->alias,
            tn_excerpt(tn_text_of(relation->table->columns[column].name)).text);
}

static void explain_condition(const explainer *self, const tn_relation *join, tn_side first,
                              int depth) {
    bool several = join->key_count > 1;
    fprintf(self->out, "%*sHash Cond: %s", depth * INDENT + 2, "", several ? "(" : "");
    for (size_t i = 0; i < join->key_count; i++) {
        fputs(i ? " AND (" : "(", self->out);
        name_column(self, join->inputs[first], join->keys[first][i]);
        fputs(join->nulls_equal ? " IS NOT DISTINCT FROM " : " = ", self->out);
        name_column(self, join->inputs[tn_other(first)], join->keys[tn_other(first)][i]);
        fputc(')', self->out);
    }
    fputs(several ? ")\n" : "\n", self->out);
}

/* "Left" and "Right" say, as in PostgreSQL, whether the probing or the hashed side is kept whole.
 */
static const char *join_name(const tn_hash_join *join) {
    if (!join->spec.key_count) return "Nested Loop";
    bool hashes_right = join->build_side == TN_RIGHT;
    switch (join->spec.kind) {
    case TN_LEFT_JOIN: return hashes_right ? "Hash Left Join" : "Hash Right Join";
    case TN_RIGHT_JOIN: return hashes_right ? "Hash Right Join" : "Hash Left Join";
    case TN_FULL_JOIN: return "Hash Full Join";
    case TN_SEMI_JOIN: return "Hash Semi Join";
    case TN_ANTI_JOIN: return "Hash Anti Join";
    default: return "Hash Join";
    }
}

static uint64_t kilobytes(uint64_t bytes) { return (bytes + TN_KIB - 1) / TN_KIB; }
static uint64_t pages(uint64_t bytes) { return (bytes + PAGE_BYTES - 1) / PAGE_BYTES; }

static void explain_order(const explainer *self, const tn_hash_join *join, int depth) {
    const tn_hash_stats *stats = join->stats;
    bool sorts =
        self->times.ended ? stats->sort.rows > 0 : join->build_side == TN_LEFT || join->grace;
    detail(self, depth, "Row Order: %s%s",
           !join->spec.ordered ? "not kept"
           : sorts             ? "restored by sorting"
                               : "kept as probed",
           stats->probe_was_read_twice ? "; the right input is read again for its unmatched rows"
                                       : "");
    if (stats->sort.traffic.written)
        detail(self, depth, "Sort Method: external distribution  Disk: %" PRIu64 "kB",
               kilobytes(stats->sort.traffic.written));
    else if (stats->sort.rows)
        detail(self, depth, "Sort Method: radix  Memory: %" PRIu64 "kB",
               kilobytes(stats->sort.peak_memory));
}

static void advise(const explainer *self, const tn_hash_join *join, int depth, const char *mode,
                   size_t memory) {
    const tn_limits *limits = &join->op.ctx->limits;
    if (memory)
        detail(self, depth, "Would Be %s With: %s %s", mode,
               limits->work_mem_is_set ? "--work-mem" : "--memory",
               tn_size_text(tn_limits_setting_for(limits, memory)).text);
}

static void explain_hashing(const explainer *self, const tn_hash_join *join, int depth) {
    const tn_hash_stats *stats = join->stats;
    detail(self, depth, "Buckets: %zu  Batches: %zu  Memory Usage: %" PRIu64 "kB", stats->buckets,
           tn_max(stats->batches, 1), kilobytes(stats->peak_memory));
    detail(self, depth, "Mode: %s", tn_hash_mode_name(stats->mode));
    if (stats->mode == TN_OPTIMAL) return;
    detail(self, depth,
           "Spilled: %" PRIu64 "kB  Role Reversals: %zu  Repartitions: %zu  Extra Passes: %zu",
           kilobytes(stats->traffic.written), stats->role_reversals, stats->repartitions,
           stats->extra_passes);
    detail(self, depth, "Rows Removed by Bloom Filter: %" PRIu64 " of %" PRIu64 " tested%s",
           stats->filter_rejected, stats->filter_tested,
           stats->filter_untested ? " (switched off: it removed too few)" : "");
    advise(self, join, depth, "One-Pass", stats->memory_for_one_pass);
    advise(self, join, depth, "Optimal", stats->memory_for_optimal);
}

static void explain_node(const explainer *self, const tn_plan *plan, int depth);

static void explain_join(const explainer *self, const tn_plan *plan, int depth) {
    const tn_hash_join *join = plan->join;
    const tn_hash_stats *stats = join->stats;
    const tn_plan *build = plan->inputs[join->build_side];
    if (join->spec.key_count)
        explain_condition(self, plan->relation, tn_other(join->build_side), depth);
    if (join->grace) detail(self, depth, "Algorithm: grace");
    explain_order(self, join, depth);
    uint64_t written = stats->traffic.written + stats->sort.traffic.written;
    if (written)
        detail(self, depth, "Buffers: temp read=%" PRIu64 " written=%" PRIu64,
               pages(stats->traffic.read + stats->sort.traffic.read), pages(written));
    explain_node(self, plan->inputs[tn_other(join->build_side)], depth + 1);

    begin_node(self, depth + 1, join->spec.key_count ? "Hash" : "Materialize");
    tn_reading built = {build->reading ? build->reading->rows : 0, 1, stats->built_at,
                        stats->built_at};
    end_node(self, build, plan->startup_cost, plan->startup_cost,
             self->times.ended ? &built : NULL);
    if (self->times.ended) explain_hashing(self, join, depth + 1);
    explain_node(self, build, depth + 2);
}

static void explain_node(const explainer *self, const tn_plan *plan, int depth) {
    begin_node(self, depth,
               plan->kind == TN_JOIN_NODE   ? join_name(plan->join)
               : plan->kind == TN_SCAN_NODE ? "Seq Scan"
                                            : "Fetch");
    if (plan->kind != TN_JOIN_NODE) name_table(self, plan->relation);
    end_node(self, plan, plan->startup_cost, plan->cost, plan->reading);
    if (plan->kind == TN_JOIN_NODE) explain_join(self, plan, depth);
    if (plan->kind == TN_FETCH_NODE) explain_node(self, plan->inputs[0], depth + 1);
}

void tn_explain(FILE *out, const tn_plan *plan, tn_query_times times) {
    explain_node(&(explainer){out, times}, plan, 0);
    if (!times.ended) return;
    fprintf(out, "Planning Time: %.3f ms\n", milliseconds(times.begun, times.planned));
    fprintf(out, "Execution Time: %.3f ms\n", milliseconds(times.planned, times.ended));
}
