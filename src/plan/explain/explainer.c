#include "plan/explain/explainer.h"

#include "expr/inspect.h"
#include "plan/logical/columns.h"

#include <inttypes.h>

void tn_explain_word(tn_explainer *self, const char *key, const char *label, const char *value) {
    TN_SPELL("%s", value);
    tn_report_text(&self->report, key, label);
}

void tn_explain_number(tn_explainer *self, const char *key, const char *label, uint64_t value,
                       const char *unit) {
    TN_SPELL("%" PRIu64, value);
    tn_report_number(&self->report, key, label, unit);
}

void tn_explain_real(tn_explainer *self, const char *key, const char *label, int places,
                     double value, const char *unit) {
    TN_SPELL("%.*f", places, value);
    tn_report_number(&self->report, key, label, unit);
}

void tn_explain_expr(tn_explainer *self, const char *key, const tn_expr *expr, bool qualified) {
    tn_expr_print(self->report.value, expr, qualified);
    tn_report_text(&self->report, key, NULL);
}

/* A raw column stands for several of its table's. */
void tn_explain_exprs(tn_explainer *self, const char *key, tn_exprs exprs) {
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

void tn_explain_figures(tn_explainer *self, const tn_plan *plan, double startup_cost, double cost,
                        const tn_reading *reading) {
    if (self->options.costs) {
        tn_explain_real(self, "Startup Cost", "  (cost=", 2, startup_cost, "..");
        TN_SPELL("%.2f", cost);
        tn_report_number(&self->report, "Total Cost", TN_ADJOINING, "");
        tn_explain_real(self, "Plan Rows", " rows=", 0, plan->op->estimate.rows, "");
        tn_explain_real(self, "Plan Width", " width=", 0, tn_schema_width(plan->op->schema), ")");
    }
    if (reading && !reading->runs && self->sought == plan) reading = NULL;
    if (reading && !reading->runs && !self->options.json) {
        tn_explain_word(self, NULL, " (", "never executed)");
    } else if (reading) {
        if (self->options.timing) {
            tn_explain_real(self, "Actual Startup Time", " (actual time=", 3,
                            reading->runs ? (reading->first_row - self->times.planned) * 1000 : 0,
                            "..");
            tn_explain_real(self, "Actual Total Time", TN_ADJOINING, 3,
                            reading->runs ? (reading->last_row - self->times.planned) * 1000 : 0,
                            "");
        }
        tn_explain_number(self, "Actual Rows", self->options.timing ? " rows=" : " (actual rows=",
                          reading->rows / tn_max(reading->runs, 1), "");
        tn_explain_number(self, "Actual Loops", " loops=", reading->runs, ")");
    }
    if (self->options.verbose) tn_explain_exprs(self, "Output", plan->outputs);
}

void tn_explain_sorting(tn_explainer *self, const tn_sort_stats *stats) {
    bool on_disk = stats->traffic.written > 0;
    tn_explain_word(self, "Sort Method", NULL,
                    on_disk        ? "external distribution"
                    : stats->top_n ? "top-N radix"
                                   : "radix");
    tn_explain_number(self, "Sort Space Used", on_disk ? "  Disk: " : "  Memory: ",
                      tn_kilobytes(on_disk ? stats->traffic.written : stats->peak_memory), "kB");
    tn_explain_word(self, "Sort Space Type", TN_JSON_ONLY, on_disk ? "Disk" : "Memory");
}
