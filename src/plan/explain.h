/* explain.h: a plan in PostgreSQL's layout and words, as text or JSON. */
#ifndef TN_EXPLAIN_H
#define TN_EXPLAIN_H

#include "plan/plan.h"

typedef struct {
    bool verbose, costs, alternatives, buffers, timing, summary, json;
    bool row_order; /* joins say how they keep it */
} tn_explain_options;

/* By tn_now. `ended` is 0 if the plan was not run. */
typedef struct {
    double begun, planned, ended;
} tn_query_times;

/* False if memory ran out. */
TN_CHECKED bool tn_explain(FILE *out, const tn_plan *plan, tn_explain_options options,
                           tn_query_times times);

/* What a plan that has been analysed wrote to temporary files. */
uint64_t tn_spilled_bytes(const tn_plan *plan);

/* Adds the plan, as --explain and --analyze show it, to `*text`: NULL, or a string to be freed. */
TN_CHECKED tn_status tn_add_plan_text(tn_context *ctx, const tn_plan *plan, tn_query_times times,
                                      char **text);

#endif
