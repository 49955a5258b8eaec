/* explainer.h: what the parts of EXPLAIN share. */
#ifndef TN_EXPLAINER_H
#define TN_EXPLAINER_H

#include "plan/explain.h"
#include "plan/explain/report.h"

#define TN_JSON_ONLY "" /* as a label */

typedef struct {
    tn_report report;
    tn_explain_options options;
    tn_query_times times;
    bool qualified;           /* columns are written with their tables */
    const tn_plan *looked_up; /* the scan that is read through `index` */
    const char *index;
    const tn_plan *sought; /* a scan that its join may read by itself, unmetered */
} tn_explainer;

#define TN_SPELL(...) fprintf(self->report.value, __VA_ARGS__)

static inline uint64_t tn_kilobytes(uint64_t bytes) { return (bytes + TN_KIB - 1) / TN_KIB; }

/* One property each. Keys and labels are as for a report. */
void tn_explain_word(tn_explainer *self, const char *key, const char *label, const char *value);
void tn_explain_number(tn_explainer *self, const char *key, const char *label, uint64_t value,
                       const char *unit);
void tn_explain_real(tn_explainer *self, const char *key, const char *label, int places,
                     double value, const char *unit);
void tn_explain_expr(tn_explainer *self, const char *key, const tn_expr *expr, bool qualified);
void tn_explain_exprs(tn_explainer *self, const char *key, tn_exprs exprs);

/* Several properties, or whole nodes. */
void tn_explain_figures(tn_explainer *self, const tn_plan *plan, double startup_cost, double cost,
                        const tn_reading *reading);
void tn_explain_sorting(tn_explainer *self, const tn_sort_stats *stats);
void tn_explain_buffers(tn_explainer *self, const tn_plan *plan);
void tn_explain_node(tn_explainer *self, const tn_plan *plan, const char *relationship,
                     bool is_first);
void tn_explain_join(tn_explainer *self, const tn_plan *plan);
void tn_explain_join_inputs(tn_explainer *self, const tn_plan *plan);

/* Of a join. The first is NULL for any other node. */
const tn_join_spec *tn_spec_of(const tn_plan *plan);
const char *tn_join_type(const tn_plan *plan);
const char *tn_join_method(const tn_plan *plan);
uint64_t tn_counted_bytes(const tn_plan *plan);

#endif
